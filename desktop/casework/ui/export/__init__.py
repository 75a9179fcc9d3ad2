"""The Export menu, and the dialog that previews and saves an export of the open case."""

from casework.ui.export.dialog import export_case, fill_export_menu

__all__ = ["export_case", "fill_export_menu"]
