"""The pages that list the rule sets, and the marks of what is harmless."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from casework.records.approvals import Confirmation
from casework.records.cases import Dismissal
from casework.records.detection import ANALYST_RULES, OWN_RULES, SIGMAHQ_RULES, RuleSetInfo
from casework.records.errors import CaseworkError, DeclinedError
from casework.records.formatting import counted, moment
from casework.ui.alerts.card_list import AlertCardList
from casework.ui.alerts.rows import AlertCommand, ButtonsRow, CardRow, FoldRow, HeadRow, TextRow
from casework.ui.alerts.state import AlertsState
from casework.ui.widgets import dialogs

_MARKS_AT_ONCE = 50


class RuleSetsPage(AlertCardList):
    """Lists, adds, updates, switches and removes the rule sets, which all cases share."""

    def __init__(self, state: AlertsState) -> None:
        super().__init__("Rule sets", state.session, self._rows)
        self._state, self._registry = state, state.session.workspace.rule_sets
        self._busy = False
        self._outcome: list[CardRow] = []
        state.changed.connect(self.rebuild_if_shown)

    def _rows(self) -> list[CardRow]:
        sets = self._state.sets
        has_sigmahq = any(each.name == SIGMAHQ_RULES for each in sets or ())
        adding = [
            self._action("Update SigmaHQ's rules…" if has_sigmahq else "Download SigmaHQ's rules…", self._download),
            self._action("Add a folder…", partial(self._add, QFileDialog.FileMode.Directory)),
            self._action("Add a ZIP or a file…", partial(self._add, QFileDialog.FileMode.ExistingFile)),
        ]
        about = "Casework runs Sigma rules. Nothing is downloaded unless you agree."
        rows: list[CardRow] = [HeadRow("Add rules", lambda: about), ButtonsRow(adding), *self._outcome]
        if sets is None:
            rows.append(TextRow("Reading the rules…", "muted"))
        for info in sets or ():
            rows += self._set_rows(info)
        return rows

    def _set_rows(self, info: RuleSetInfo) -> list[CardRow]:
        about = "  ·  ".join(filter(None, (counted(info.rules, "rule"), info.version, info.origin)))
        state = ("On", "good") if info.on else ("Switched off", "warn")
        rows: list[CardRow] = [HeadRow(info.name, lambda: about, state=state, dimmed=not info.on)]
        facts = {"Licence": info.licence, "SHA-256": info.sha256}
        rows += [TextRow(f"{name}: {value}", "muted", wrapped=False) for name, value in facts.items() if value]
        if problems := [f"{each.title or each.file}: {each.reason} ({each.file})" for each in info.problems]:
            rows += self.folded(f"problems {info.name}", f"{len(problems):,} cannot be run", problems)
        actions = [self._action("Switch off" if info.on else "Switch on", partial(self._switch, info))]
        if info.name not in (OWN_RULES, ANALYST_RULES):
            actions.append(self._action("Remove…", partial(self._remove, info)))
        return [*rows, ButtonsRow(actions)]

    def _action(self, text: str, work: Callable[[], Awaitable[str]]) -> AlertCommand:
        return AlertCommand(text, lambda: self._busy or self.session.tasks.start(self._run(work)))

    async def _run(self, work: Callable[[], Awaitable[str]]) -> None:
        self._busy = True
        try:
            outcome, tone = await work(), "good"
            await self._state.read_sets()
        except DeclinedError:
            outcome, tone = "", ""
        except (CaseworkError, OSError) as error:
            outcome, tone = str(error), "bad"
        finally:
            self._busy = False
        self._outcome = self.lines("outcome", outcome.splitlines(), tone)
        self.rebuild()

    async def _add(self, mode: QFileDialog.FileMode) -> str:
        chosen: Sequence[Path] = await dialogs.choose_files(self, "Add rules", mode)
        if not chosen:
            return ""
        with self.session.working("Reading the rules"):
            return _added(await self._registry.add(chosen[0]))

    async def _download(self) -> str:
        with self.session.working("Downloading SigmaHQ's rules"):
            return _added(await self._registry.update(partial(dialogs.confirm, self)))

    async def _switch(self, info: RuleSetInfo) -> str:
        self._registry.switch(info.name, on=not info.on)
        return ""

    async def _remove(self, info: RuleSetInfo) -> str:
        text = f"Casework's copy of the set {info.name} will be deleted, for all cases. Earlier results are kept."
        if await dialogs.confirm(self, Confirmation("Remove these rules?", text, "Remove"), risky=True):
            self._registry.remove(info.name)
        return ""


def _added(info: RuleSetInfo) -> str:
    return f"The set {info.name} has {counted(info.rules, 'rule')}. Run triage again to use it."


class HarmlessPage(AlertCardList):
    """Lists the marks of what is harmless, the newest first. Those that were made together are taken back together."""

    def __init__(self, state: AlertsState) -> None:
        super().__init__("Marked as harmless", state.session, self._rows)
        self._state = state
        state.loaded.connect(self.rebuild_if_shown)

    def _rows(self) -> list[CardRow]:
        rows: list[CardRow] = []
        marks, result = self._state.verdicts.marks, self._state.result
        titles = {each.rule_id: each.title for each in result.alerts} if result and marks else {}
        batches = [(key, list(made)) for key, made in groupby(marks, lambda x: (x.created_at, x.author, x.reason))]
        # Each has a real button, so they are shown some at a time.
        shown = batches[::-1][: _MARKS_AT_ONCE * (1 + sum(key.startswith("older") for key in self.opened))]
        for (time, author, reason), together in shown:
            first = together[0]
            scope = f"for the program {first.program}" if first.program else "everywhere in this case"
            what = counted(len(together), "alert") if first.ref else f"A rule, {scope}"
            about = partial("{}  ·  {}, {}".format, what, author, moment(time))
            lines = [f"{titles.get(x.rule_id, x.rule_id)}, {f'on {x.ref}' if x.ref else scope}" for x in together]
            take_back = AlertCommand("Take back", partial(self._take_back, together))
            rows += [HeadRow(reason, about), *self.lines(first.id, lines), ButtonsRow([take_back])]
        if older := len(batches) - len(shown):
            rows.append(FoldRow(f"{older:,} older", f"older {len(shown)}", is_open=False))
        return rows or [
            HeadRow("Nothing is marked as harmless", lambda: "Choose Harmless… on an incident or an alert.")
        ]

    def _take_back(self, marks: list[Dismissal]) -> None:
        async def work() -> None:
            if alerts := self._state.alerts:
                await alerts.take_back(marks)
                self.session.catch_up()
                await self._state.refresh()

        self.session.tasks.start(work())
