"""The page "What could not be seen"."""

import posixpath
from collections import Counter
from collections.abc import Callable, Sequence

from msgspec import Struct
from PySide6.QtGui import QHideEvent, QShowEvent

from casework.records.browsing import EventCondition, EventFilter
from casework.records.coverage import Coverage, LogActivity, LoggedActivity, correction_hint
from casework.records.detection import SIGMAHQ_RULES, RuleStatus
from casework.records.errors import CaseworkError
from casework.records.formatting import counted
from casework.records.incidents import Topic
from casework.ui.alerts.card_list import AlertCardList
from casework.ui.alerts.rows import AlertCommand, ButtonsRow, CardRow, HeadRow, StripRow, TextRow
from casework.ui.alerts.state import AlertsState
from casework.ui.session import ConversationRef
from casework.workspace import OpenCase, in_thread
from casework.workspace.alerts import coverage_sentence, missing_logs, unlogged_kinds
from casework.workspace.logs import CaseLogs

_ABOUT_RULES = (Topic.RULES, Topic.HARMLESS, Topic.MINOR, Topic.LEFT_OUT)


class _Section(Struct, frozen=True):
    title: str
    about: str
    lines: list[str]


class UnseenPage(AlertCardList):
    """Lists what was not read, not understood, assumed, not logged and not run, and draws the gaps in each log."""

    def __init__(self, state: AlertsState, show_rules: Callable[[], object]) -> None:
        super().__init__("What could not be seen", state.session, self._rows)
        self._state, self._show_rules = state, show_rules
        self._forget()
        self.actions_for = lambda row: (
            [AlertCommand("Show events", lambda: self._show_events(row))]
            if isinstance(row, StripRow) and row.log
            else []
        )
        self.entered.connect(self._show_events)
        state.changed.connect(self.rebuild_if_shown)
        self.session.indexer.changed.connect(self._follow)
        self.session.rewritten.connect(self._forget)
        self.session.rewritten.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._follow()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self.session.tasks.replace(self, None)

    def _forget(self) -> None:
        self._sections: list[_Section] = []
        self._activity: LoggedActivity | None = None
        self._titles: dict[str, str] = {}
        # The rules that did not run, and the sets as they were then.
        self._not_run: tuple[list[RuleStatus], object] | None = None
        # The indexer makes a new dictionary whenever the case or its sources change.
        self._files = self.session.indexer.files
        self._problem, self._is_read, self._listing = "", False, False
        self.rebuild()

    def _follow(self) -> None:
        indexer, case = self.session.indexer, self.session.case
        if self._files is not indexer.files:
            self._forget()
        ready = self.isVisible() and indexer.files and not (indexer.progress or self._is_read)
        self.session.tasks.replace(self, self._read(case) if ready and case else None)
        self.rebuild_if_shown()

    async def _read(self, case: OpenCase) -> None:
        logs = CaseLogs(self.session.workspace, case)
        try:
            coverage = await logs.coverage(lambda _: None)
            self._sections = await in_thread(_sections, coverage)
            self._titles = {each.format: each.title for file in coverage.files for each in file.formats}
            self.rebuild()
            self._activity = await logs.activity(lambda _: None)
        except (CaseworkError, OSError) as error:
            self._problem = str(error)
        self._is_read = True
        self.rebuild()

    def _rows(self) -> list[CardRow]:
        rows, indexer = list[CardRow](), self.session.indexer
        if problem := self._problem or indexer.halted:
            rows += [HeadRow("Not all sources have been read", lambda: "So this page is incomplete.")]
            rows += [TextRow(problem, "bad"), ButtonsRow([AlertCommand("Read them", indexer.resume)])]
        elif self._state.is_loaded and not self._state.status.sources:
            rows.append(HeadRow("Nothing has been read", lambda: "This case has no sources. Drop logs on the window."))
        elif not self._sections:
            rows.append(HeadRow("Reading the logs…", lambda: "What was not read or not logged appears when that ends."))
        for section in self._sections:
            rows += self._card(section.title, section.about, section.lines)
        return [*rows, *self._rule_rows(), *self._gap_rows()]

    def _card(self, title: str, about: str, lines: Sequence[str]) -> list[CardRow]:
        return [HeadRow(title, lambda: about), *self.lines(title, lines)]

    def _rule_rows(self) -> list[CardRow]:
        result, sets = self._state.result, self._state.sets
        lines = [coverage_sentence(x) for x in result.report.coverage if x.topic in _ABOUT_RULES] if result else []
        lines += [f"The set {each.name} is switched off." for each in sets or () if not each.on]
        if sets and all(each.name != SIGMAHQ_RULES for each in sets):
            lines.append("SigmaHQ's rules, of which there are several thousand, are not installed.")
        about = "In the last triage. What no rule describes raises no alert." if result else "No triage has been run."
        rows, actions = self._card("Rules", about, lines), [AlertCommand("Rule sets", self._show_rules)]
        if self._not_run and self._not_run[1] == sets:
            reasons: dict[str, list[str]] = {}
            for status in self._not_run[0]:
                reasons.setdefault(status.reason, []).append(status.title or status.file)
            for reason, titles in sorted(reasons.items(), key=lambda each: -len(each[1])):
                key, count = f"reason {reason}", counted(len(titles), "rule")
                rows += self.folded(key, f"{count} did not run. {reason}", titles)
            rows += [] if reasons else [TextRow("Every rule ran.")]
        elif self._listing:
            rows.append(TextRow("Running the rules to see which have no events…", "muted"))
        elif self._state.status.sources:
            actions.insert(
                0, AlertCommand("List the rules that did not run", lambda: self.session.tasks.start(self._list()))
            )
        return [*rows, ButtonsRow(actions)]

    async def _list(self) -> None:
        if (alerts := self._state.alerts) and (case := self.session.case):
            self._listing = True
            self.rebuild()
            try:
                found = await alerts.rules_not_run(self.session.frontend(ConversationRef(case.folder, None)))
                self._not_run = (found, self._state.sets) if alerts is self._state.alerts else None
            finally:
                self._listing = False
                self.rebuild()

    def _gap_rows(self) -> list[CardRow]:
        if not (span := self._activity):
            about = "No record has a time." if self._is_read else "Looking for gaps…"
            return [HeadRow("Gaps in time", lambda: about)] if self._sections and not self._problem else []
        with_gaps = sum(bool(log.gaps) for log in span.logs)
        about = f"{with_gaps:,} of {counted(len(span.logs), 'log')} had a silence far longer than its usual pauses."
        rows: list[CardRow] = [
            HeadRow("Gaps in time", lambda: f"{about} Times in {self.session.zone}."),
            StripRow(span),
        ]
        shared = posixpath.commonprefix([log.source for log in span.logs if log.source]).rfind("/") + 1
        for log in sorted(span.logs, key=lambda each: not each.gaps):
            # A log that names no host is often in a folder that does.
            folder, _, file = (log.source or "")[shared:].rpartition("/")
            kind = file if folder else log.channel or self._titles.get(log.format, log.format)
            rows.append(
                StripRow(
                    span, log, log.host or folder or file or "Several files", kind.removeprefix("Microsoft-Windows-")
                )
            )
        return rows

    def _show_events(self, row: CardRow) -> None:
        if isinstance(row, StripRow) and row.log:
            self.session.events_wanted.emit(_filter_of(row.log), "")


def _filter_of(log: LogActivity) -> EventFilter:
    values = {"host": log.host, "format": log.format, "fields.Channel": log.channel}
    conditions = tuple(EventCondition(name, (value,)) for name, value in values.items() if value)
    return EventFilter(sources=(log.source,) if log.source else (), conditions=conditions)


def _sections(coverage: Coverage) -> list[_Section]:
    """Return what could not be seen in the files. The first section is always there, and says what was read."""
    unread, lost, unknown, notes = list[str](), list[str](), list[str](), dict[str, list[str]]()
    for file in coverage.files:
        if file.skipped and file.is_unread:
            unread.append(f"{file.name} is {file.skipped.text.removesuffix('.')}.")
        counts = Counter[str]()
        for each in file.formats:
            counts.update(
                unparsed=each.unparsed, untimed=each.missing_times, unknown=0 if each.understood else each.records
            )
        problems = {
            f"{counted(counts['unparsed'], 'record')} could not be parsed": counts["unparsed"],
            f"no time could be read in {counted(counts['untimed'], 'record')}": counts["untimed"],
            f"{counted(file.damaged, 'damaged part')} could not be read": file.damaged,
        }
        if found := [text for text, count in problems.items() if count]:
            lost.append(f"{file.name}: {', and '.join(found)}.")
        if counts["unknown"]:
            unknown.append(f"{file.name}: {counted(counts['unknown'], 'record')}.")
        for text in [*(x.text.replace(correction_hint(x.assumed), "") for x in file.notes), file.ambiguity]:
            notes.setdefault(text, []).append(file.name)
    assumed = [
        f"{names[0]}{f' and {len(names) - 1:,} more' if len(names) > 1 else ''}: {text}"
        for text, names in notes.items()
        if text
    ]
    kinds = {topic: [f"{x[:1].upper()}{x[1:]}" for x in found] for topic, found in unlogged_kinds(coverage).items()}
    read = f"The others hold {counted(coverage.records, 'record')}." if unread else ""
    sections = [
        _Section("Logs that may be missing", "They may have been cleared, or not collected.", missing_logs(coverage)),
        _Section(
            "Records that were not understood", "Rules see only part of these, or cannot place them in time.", lost
        ),
        _Section(
            "Formats that no rule knows", "They can be searched in Events, but few rules can match there.", unknown
        ),
        _Section("Assumptions and notes", "A source's year and zone can be corrected in the list of sources.", assumed),
        _Section(
            "Not logged", "No source records these, so they may still have happened.", kinds.get(Topic.NOT_LOGGED, [])
        ),
        _Section(
            "Not recognised",
            "No record was recognised as one of these, though one that was not understood could be.",
            kinds.get(Topic.NOT_RECOGNISED, []),
        ),
    ]
    empty = sum(file.skipped is not None for file in coverage.files)
    all_read = f"{counted(coverage.records, 'record')} in {counted(len(coverage.files) - empty, 'file')}"
    first = _Section(
        f"{counted(len(unread), 'file')} could not be read" if unread else "Every file was read",
        read or (f"{all_read}, and {counted(empty, 'empty file')}." if empty else f"{all_read}."),
        unread,
    )
    return [first, *(each for each in sections if each.lines)]
