"""Actions on a case's record: verify it, export or open a bundle, and redact a secret."""

from pathlib import Path

from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QWidget

from casework.records.approvals import Confirmation
from casework.records.formatting import counted
from casework.records.verification import INTACT_BUT_UNSIGNED, Verification
from casework.ui.evidence.lines import LineView
from casework.ui.saving import save_export
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import STRETCH, Label, button, column, line_edit, row
from casework.ui.widgets.dialogs import MARGINS, FieldsDialog, choose_files, run_dialog
from casework.workspace import OpenCase, exports

BUNDLE_ENDING = ".casework"
_REDACTION = Confirmation(
    "Redact a secret",
    "This text is removed permanently from the case's messages, evidence and sources. You will be told if it cannot be "
    "removed from a source, such as an archive. The record will show that you redacted something, and why. Bundles "
    "that you exported earlier, and model providers that received the text, still have it.",
    "Redact",
)


class VerificationDialog(QDialog):
    """Shows a coloured title above lines of text, such as the result of a verification."""

    def __init__(self, parent: QWidget, title: str, tone: str, lines: list[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle(title.lstrip("✓✗ "))
        self.resize(620, 340)
        self.details = LineView("Details")
        self.details.present(lines)
        close = button("Close", self.accept, "primary")
        close.setDefault(True)
        self.setLayout(
            column(Label(title, "title", tone), self.details, row(STRETCH, close), spacing=12, margins=MARGINS)
        )


class RecordActions:
    """Runs verification, bundle export, bundle import and redaction, and shows each result."""

    def __init__(self, window: QWidget, session: WindowSession) -> None:
        self._window = window
        self._session = session

    async def verify(self, case: OpenCase) -> None:
        found = await self._session.verify(case)
        title, tone = ("✓ The record is intact", "good") if found.ok else ("✗ The record failed verification", "bad")
        await self._report(title, tone, found)

    async def export_bundle(self, case: OpenCase) -> None:
        async def write(path: Path, force: bool) -> Verification:
            with self._session.working("Sealing the bundle"):
                return await exports.export_bundle(self._session.workspace, case, path, force=force)

        if saved := await save_export(self._window, "Export a sealed bundle", case.folder.name + BUNDLE_ENDING, write):
            path, found = saved
            title = "✓ The bundle is sealed" if found.fingerprint else "The bundle is written, but not signed"
            await self._report(title, "good" if found.fingerprint else "warn", found, str(path))

    async def open_bundle(self) -> None:
        kinds = "Casework bundles (*.casework *.zip);;All files (*)"
        for path in await choose_files(self._window, "Open a bundle", QFileDialog.FileMode.ExistingFile, kinds):
            await self.import_bundle(path)

    async def import_bundle(self, path: Path) -> None:
        with self._session.working("Verifying the bundle"):
            case = await exports.import_bundle(self._session.workspace, path)
        await self._session.refresh()
        self._session.open(case.folder)
        notice = case.notices()[-1]
        lines = [notice.text, "", f"Head (hash of the last entry): {notice.details['head']}"]
        if notice.details["fingerprint"]:
            await run_dialog(VerificationDialog(self._window, "The bundle is open as a new case", "", lines))
        else:
            warning = "The bundle is open as a new case. It is not signed, so it may have been changed."
            await run_dialog(VerificationDialog(self._window, INTACT_BUT_UNSIGNED, "warn", [warning, "", *lines]))

    async def redact(self, case: OpenCase, selected: str = "") -> None:
        secret, reason = (
            line_edit("The secret", "The secret, exactly as it appears"),
            line_edit("Reason", "The reason, which is saved in the record"),
        )
        secret.setEchoMode(QLineEdit.EchoMode.PasswordEchoOnEdit)
        secret.setText(selected)
        if await run_dialog(FieldsDialog(self._window, _REDACTION, secret, reason, risky=True)):
            texts = secret.text(), reason.text()
            with self._session.working("Redacting"):
                async with self._session.indexer.paused():
                    result = await exports.redact(self._session.workspace, case, *texts)
            await self._session.refresh()
            sign, tone = ("✓ ", "good") if result.complete else ("✗ ", "bad") if result.still_held else ("", "warn")
            lines = [line for each in result.lines for line in (each, "")]
            await run_dialog(VerificationDialog(self._window, sign + result.headline, tone, lines))

    async def _report(self, title: str, tone: str, found: Verification, *first: str) -> None:
        lines = [*first, *(f"Problem: {problem}" for problem in found.problems)]
        lines.append(f"Checked: {counted(found.entries, 'ledger entry', 'ledger entries')}")
        lines += [f"Head (hash of the last entry): {found.head.hash}"] if found.head else []
        lines += [f"Signer: {found.fingerprint}"] if found.fingerprint else []
        lines += [f"Note: {note}" for note in found.notes]
        await run_dialog(VerificationDialog(self._window, title, tone, [line for each in lines for line in (each, "")]))
