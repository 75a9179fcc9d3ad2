"""Ask the analyst for approvals and form values in the terminal."""

import sys
from collections.abc import Collection

from casework.cli.terminal import TerminalDisplay, tell
from casework.records import forms
from casework.records.approvals import Approval, ApprovalRequest, Confirmation, FormAnswer, InputForm, effects_to_show
from casework.records.calls import Call
from casework.records.errors import UsageError
from casework.records.formatting import counted, visible
from casework.records.updates import Announcement
from casework.workspace import in_thread

_ATTEMPTS = 5


class TerminalPrompter:
    """Asks in the terminal. Without a terminal, it denies each call that `--approve` does not name."""

    def __init__(self, analyst: str, approved: Collection[str], display: TerminalDisplay) -> None:
        self.name = f"{analyst} (terminal)"
        self._approved = approved
        self._display = display

    async def approve(self, request: ApprovalRequest) -> list[Approval]:
        answers, granted = list[Approval](), set[str]()
        for call in request.calls:
            grants = set(call.policy.grants if call.policy else ())
            answers.append(Approval(self.name) if grants and grants <= granted else await self._approve(call))
            if answers[-1].approver == self.name:
                granted |= grants
        return answers

    async def confirm(self, question: Confirmation) -> bool:
        """Show the question and return True. By typing the command, the analyst agreed to use and fetch its model."""
        self._display(Announcement(question.text))
        return True

    async def fill(self, form: InputForm) -> FormAnswer:
        if not _has_terminal():
            return FormAnswer()
        self._display.settle()
        _discard_typeahead()
        tell(f"The server {form.asked_by} asks: {form.message}")
        invitation = f"Visit {visible(form.url)} and then type y" if form.url else "Type y to answer"
        if (await _typed(f"{invitation}. Anything else declines: ")).lower() not in ("y", "yes"):
            return FormAnswer()
        values: dict[str, object] = {}
        for field in forms.fields(form):
            for _ in range(_ATTEMPTS):
                hint = f" ({', '.join(field.choices)})" if field.choices else ""
                hint += f" [{field.default}]" if field.default else ""
                try:
                    values |= field.value(await _typed(f"{visible(field.title + hint)}: ") or field.default)
                    break
                except UsageError as error:
                    tell(str(error))
            else:
                return FormAnswer("cancel")
        return FormAnswer("accept", values)

    async def _approve(self, call: Call) -> Approval:
        if call.tool in self._approved:
            return Approval("--approve")
        if not _has_terminal():
            return Approval(reason=f"There is no terminal to ask on, and no --approve {call.tool} was given.")
        self._display.settle()
        _discard_typeahead()
        tell(f"{call.id} {visible(call.tool)} needs your approval. {call.policy.reason if call.policy else ''}")
        tell(f"  Arguments: {visible(call.arguments_raw)}")
        effects, further = effects_to_show(call)
        for effect in effects:
            tell(f"  {visible(effect.note or effect.kind)}: {visible(effect.target)}")
        if further:
            tell(f"  It also reads {counted(further, 'more file')}.")
        always = ", or a for this host in the whole conversation" if call.grantable else ""
        answer = await _typed(
            f"Type y to approve{always}. Anything else denies, and goes to the model as your reason: "
        )
        if answer.lower() in ("y", "yes") or (always and answer.lower() == "a"):
            return Approval(self.name, for_conversation=answer.lower() == "a")
        return Approval(
            reason="The analyst said no." if answer.lower() in ("", "n", "no") else f"The analyst said: {answer}"
        )


class AskingPrompter(TerminalPrompter):
    """Also waits for a yes before a download, for a command that is useful without one."""

    async def confirm(self, question: Confirmation) -> bool:
        """Return whether the analyst typed y. Without a terminal, show the question and return True."""
        if not _has_terminal():
            return await super().confirm(question)
        self._display.settle()
        _discard_typeahead()
        tell(f"{question.title} {question.text}")
        return (await _typed("Type y to agree. Anything else declines: ")).lower() in ("y", "yes")


def _has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


async def _typed(prompt: str) -> str:
    print(prompt, end="", file=sys.stderr, flush=True)
    # Unbuffered, since a waiting thread would hold a buffer's lock at exit. On Windows this reads the console as UTF-8.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as terminal:  # noqa: ASYNC230 (it is already open)
        return (await in_thread(terminal.read, 4096)).decode(errors="replace").strip()


def _discard_typeahead() -> None:
    """Discard what was typed before the question appeared, so that it is not taken as the answer."""
    if sys.platform == "win32":
        import msvcrt

        while msvcrt.kbhit():
            msvcrt.getwch()
    else:
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)
