"""Exporting the open case: the menu of formats, and the dialog that previews and saves them."""

from casework.ui.export.dialog import export_case, fill_export_menu

__all__ = ["export_case", "fill_export_menu"]
