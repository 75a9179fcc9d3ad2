"""Running the playbooks on one source, and gathering what came back."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from msgspec import Struct

from casework.analysis.citations import Citation
from casework.documents.file_types import FileKind
from casework.engine.turn import Turn
from casework.records.calls import Author, Call, CallRequest
from casework.system.files import blocks
from casework.system.text import lines_from
from casework.system.threads import in_thread
from casework.workflows.triage.playbooks import Playbook, PlaybookCheck, suited_to
from casework.workflows.triage.templates import Values

_MOST_LINES = 10_000


class ResultRow(Struct, frozen=True):
    values: Values
    citation: Citation
    # In the output of mail or a PDF, the list that it is an item of.
    of: str = ""


class CheckResult(Struct, frozen=True):
    check: PlaybookCheck
    evidence: str
    rows: list[ResultRow]

    @property
    def shown(self) -> list[ResultRow]:
        return self.rows[: self.check.most]


@dataclass
class SourceResults:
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
        """What was assumed or passed over in reading it."""
        return [row for row in self.described if "note" in row.values]

    @property
    def assumed_options(self) -> list[str]:
        """Return the parse options, such as `year`, whose values had to be assumed."""
        return list(dict.fromkeys(note.values["assumed"] for note in self.notes if "assumed" in note.values))

    @property
    def was_read(self) -> bool:
        return bool(self.described or self.answers)


class PlaybookRunner(Struct, frozen=True):
    turn: Turn
    # Arguments for the log tools, such as the year.
    assumptions: Mapping[str, Any]

    async def survey(self, name: str, kind: FileKind) -> SourceResults:
        found = SourceResults(name)
        await (self._log(found) if kind == "log" else self._document(found, kind))
        return found

    async def _document(self, found: SourceResults, kind: FileKind) -> None:
        [(call, rows)] = await self._ask(found, [("the file", f"{kind}__read", {})])
        for check in [check for playbook in suited_to(kind) for check in playbook.checks] if rows else []:
            fitting = (row for row in rows if all(row.values.get(name) in some for name, some in check.where.items()))
            found.answers.append(CheckResult(check, call.id, [row for row in fitting if row.of == check.rows]))

    async def _log(self, found: SourceResults) -> None:
        [(_, found.described)] = await self._ask(found, [("the file", "logs__describe", self.assumptions)])
        tables = [row.values["table"] for row in found.described if row.values.get("records")]
        for kind in tables:
            for playbook in suited_to(kind):
                await self._play(found, playbook, kind, "log" if len(tables) == 1 else kind)

    async def _play(self, found: SourceResults, playbook: Playbook, kind: str, table: str) -> None:
        def asking(about: str, sql: str) -> tuple[str, str, Mapping[str, Any]]:
            return about, "logs__query", {"sql": playbook.query(sql, kind, table), **self.assumptions}

        [(call, coverage)] = await self._ask(found, [asking(", ".join(playbook.counts.values()), playbook.coverage)])
        if not coverage:
            return
        counts = coverage[0].values
        # What one log of a folder lacks, another may have.
        where = "" if table == "log" else f" (in {kind})"
        found.not_logged |= {what + where: call.id for count, what in playbook.counts.items() if not counts[count]}
        checks = [check for check in playbook.checks if all(counts[count] for count in check.needs.split())]
        results = iter(await self._ask(found, [asking(check.about, check.sql) for check in checks if check.sql]))
        for check in checks:
            asked, rows = next(results) if check.sql else (call, coverage)
            if asked.status.succeeded:
                found.answers.append(CheckResult(check, asked.id, rows))

    async def _ask(
        self, found: SourceResults, questions: Sequence[tuple[str, str, Mapping[str, Any]]]
    ) -> list[tuple[Call, list[ResultRow]]]:
        """Each question is what it is about, a tool, and the arguments besides the path."""
        self.turn.check()
        requests = [
            CallRequest(tool, json.dumps({"path": found.name, **arguments}, ensure_ascii=False))
            for _, tool, arguments in questions
        ]
        calls = await self.turn.call_aside(requests, Author.COMMAND) if requests else []
        found.paths |= {read.path for call in calls for read in call.reads}
        found.partial |= any(call.partial for call in calls)
        found.unanswered += [
            (about, call) for (about, *_), call in zip(questions, calls, strict=True) if not call.status.succeeded
        ]
        return [(call, await in_thread(list, self._rows(call)) if call.status.succeeded else []) for call in calls]

    def _rows(self, call: Call) -> Iterator[ResultRow]:
        """From the saved output, which is JSON Lines or an object with a line for each key and each item."""
        head: dict[str, Any] = {}
        listed, last = "", 1
        with self.turn.setup.case.output(call).open() as stream:
            for line in islice(lines_from(blocks(stream)), _MOST_LINES):
                text = line.text.removesuffix(",")
                if text.endswith("["):
                    listed = text.split('"')[1]
                with suppress(ValueError):
                    if text.startswith("{"):
                        yield ResultRow(json.loads(text), Citation(call.id, line.number, line.number), listed)
                    elif not listed and not text.endswith("[]"):
                        head, last = head | json.loads(f"{{{text}}}"), line.number
        if head:
            yield ResultRow(head, Citation(call.id, 2, last))
