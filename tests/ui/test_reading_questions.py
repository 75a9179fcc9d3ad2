"""What the window shows when a folder has links that lead out, and when the model wants a folder."""

from PySide6.QtWidgets import QPlainTextEdit

from casework.ui.approval import ApprovalDialog
from tests.support.case_driver import posix_only
from tests.support.scripted_model import call, says


@posix_only
async def test_every_link_that_was_left_out_is_listed(hands, work, log):
    (work / "host").mkdir()
    (work / "host/a.log").write_text("x")
    for number in range(40):
        (work / f"host/link-{number:02}").symlink_to(log)

    await hands.drop(work / "host")

    await hands.sees("Left out of host, 40 entries:")
    assert any(f"link-39 (a link to {log}" in box.toPlainText() for box in hands.visible(QPlainTextEdit))


async def test_the_question_about_a_large_folder_stays_short(hands, model, work):
    for number in range(40):
        (work / f"{number}.log").write_text("x")
    model.script(call("files__search", path=work, pattern="x"), says("Done."))

    hands.ask("What happened?")

    await hands.sees("It also reads 36 more files.", dialog := await hands.finds(ApprovalDialog))
    await hands.press("Deny", dialog)
    await hands.sees("Completed")
