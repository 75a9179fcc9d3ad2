"""Run the playbooks on one source, and collect the results."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, BinaryIO

from msgspec import Struct

from casework.analysis.citations import Citation
from casework.documents.file_types import FileKind
from casework.documents.output import report_lines
from casework.engine.turn import Turn
from casework.records.calls import Author, Call, CallRequest
from casework.system.files import blocks
from casework.system.text import lines_from
from casework.system.threads import in_thread
from casework.workflows.triage.playbooks import Playbook, PlaybookCheck, suited_to
from casework.workflows.triage.templates import Values

_MOST_LINES = 10_000


class ResultRow(Struct, frozen=True):
    """One row of a call's output, with the citation of its lines."""

    values: Values
    citation: Citation
    # In the output of mail or a PDF, the list that it is an item of.
    of: str = ""


# Turns a call's output into rows, given the id of the call.
_RowParser = Callable[[BinaryIO, str], Iterator[ResultRow]]


class CheckResult(Struct, frozen=True):
    """The rows that one check found, and the id of the call that gave them."""

    check: PlaybookCheck
    evidence: str
    rows: list[ResultRow]

    @property
    def shown(self) -> list[ResultRow]:
        return self.rows[: self.check.most]


@dataclass
class SourceResults:
    """Everything that triage learned about one source, including what it could not check."""

    name: str
    # The rows of logs__describe: its tables and its notes.
    described: list[ResultRow] = field(default_factory=list)
    answers: list[CheckResult] = field(default_factory=list)
    # What the log has no record of, with the evidence for that.
    not_logged: dict[str, str] = field(default_factory=dict)
    # Calls that did not succeed, with what each was to find out.
    unanswered: list[tuple[str, Call]] = field(default_factory=list)
    # The files that were read, by where they came from, and whether any part of them could not be.
    paths: set[str] = field(default_factory=set)
    partial: bool = False

    @property
    def notes(self) -> list[ResultRow]:
        """Return the rows that say what was assumed or skipped in reading the source."""
        return [row for row in self.described if "note" in row.values]

    @property
    def assumed_options(self) -> list[str]:
        """Return the parse options, such as `year`, whose values had to be assumed."""
        return list(dict.fromkeys(note.values["assumed"] for note in self.notes if "assumed" in note.values))

    @property
    def was_read(self) -> bool:
        return bool(self.described or self.answers)


class PlaybookRunner(Struct, frozen=True):
    """Runs the playbooks on a source through ordinary tool calls, so that every result is evidence."""

    turn: Turn

    async def run(self, name: str, kind: FileKind) -> SourceResults:
        """Run every playbook that suits a source, and return the results."""
        source = SourceResults(name)
        await (self._log(source) if kind == "log" else self._document(source, kind))
        return source

    async def _document(self, source: SourceResults, kind: FileKind) -> None:
        [(call, rows)] = await self._call_tools(source, [("the file", f"{kind}__read", {})], _document_rows)
        for check in [check for playbook in suited_to(kind) for check in playbook.checks] if rows else []:
            fitting = (row for row in rows if all(row.values.get(name) in some for name, some in check.where.items()))
            source.answers.append(CheckResult(check, call.id, [row for row in fitting if row.of == check.rows]))

    async def _log(self, source: SourceResults) -> None:
        [(_, source.described)] = await self._call_tools(source, [("the file", "logs__describe", {})], _log_rows)
        tables = [row.values["table"] for row in source.described if "table" in row.values and row.values["records"]]
        for kind in tables:
            for playbook in suited_to(kind):
                await self._run_playbook(source, playbook, kind, "log" if len(tables) == 1 else kind)

    async def _run_playbook(self, source: SourceResults, playbook: Playbook, kind: str, table: str) -> None:
        def asking(about: str, sql: str) -> tuple[str, str, Mapping[str, Any]]:
            return about, "logs__query", {"sql": playbook.query(sql, kind, table)}

        question = asking(", ".join(playbook.counts.values()), playbook.coverage)
        [(call, coverage)] = await self._call_tools(source, [question], _log_rows)
        if not coverage:
            return
        counts = coverage[0].values
        # What one log of a folder lacks, another may have.
        where = "" if table == "log" else f" (in {kind})"
        source.not_logged |= {what + where: call.id for count, what in playbook.counts.items() if not counts[count]}
        checks = [check for check in playbook.checks if all(counts[count] for count in check.needs.split())]
        questions = [asking(check.about, check.sql) for check in checks if check.sql]
        results = iter(await self._call_tools(source, questions, _log_rows))
        for check in checks:
            asked, rows = next(results) if check.sql else (call, coverage)
            if asked.status.succeeded:
                source.answers.append(CheckResult(check, asked.id, rows))

    async def _call_tools(
        self, source: SourceResults, questions: Sequence[tuple[str, str, Mapping[str, Any]]], parse: _RowParser
    ) -> list[tuple[Call, list[ResultRow]]]:
        """Make one call for each question, and return each call with its rows.

        A question holds what it is about, a tool, and the arguments besides the path.
        """
        self.turn.check()
        requests = [
            CallRequest(tool, json.dumps({"path": source.name, **arguments}, ensure_ascii=False))
            for _, tool, arguments in questions
        ]
        calls = await self.turn.call_without_message(requests, Author.COMMAND) if requests else []
        source.paths |= {read.path for call in calls for read in call.reads}
        source.partial |= any(call.partial for call in calls)
        source.unanswered += [
            (about, call) for (about, *_), call in zip(questions, calls, strict=True) if not call.status.succeeded
        ]
        return [(call, await in_thread(self._rows, call, parse) if call.status.succeeded else []) for call in calls]

    def _rows(self, call: Call, parse: _RowParser) -> list[ResultRow]:
        with self.turn.services.case.output(call).open() as stream:
            return list(parse(stream, call.id))


def _log_rows(output: BinaryIO, evidence: str) -> Iterator[ResultRow]:
    """Yield a row for each line of a log tool's output, which is JSON Lines."""
    for line in islice(lines_from(blocks(output)), _MOST_LINES):
        with suppress(ValueError):
            yield ResultRow(json.loads(line.text), Citation(evidence, line.number, line.number))


def _document_rows(output: BinaryIO, evidence: str) -> Iterator[ResultRow]:
    """Yield a row for each list item of a mail or PDF report, and then one row with all its single values."""
    lines = list(islice(report_lines(output.read()), _MOST_LINES))
    for line in lines:
        if line.is_item:
            yield ResultRow(line.value, Citation(evidence, line.number, line.number), line.key)
    if head := [line for line in lines if not line.is_item]:
        yield ResultRow({line.key: line.value for line in head}, Citation(evidence, head[0].number, head[-1].number))
