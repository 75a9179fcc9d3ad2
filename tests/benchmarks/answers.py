"""How often the claim check warns on the right and the wrong answers of an investigation.

Usage: python -m tests.benchmarks.answers [FILE ...]. With no file, it scores those that the project keeps.

A file is one JSON object. `files` names the public samples to attach, and `question` is the analyst's. `steps` lists
the model's replies, each a list of calls with `name` and `arguments`. They are run, and become E1, E2 and so on. Each
of `answers` has a `text`, a `truth` of "right" or "wrong", and a `kind`. It may have `extra_steps` of its own.
"""

import asyncio
import json
import os
import sys
import tempfile
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

from msgspec.structs import replace

from casework.claims import check
from casework.store.evidence_reader import StoredEvidenceReader
from casework.workspace import Workspace
from tests.support.case_driver import PROJECT, CaseDriver

SAMPLES = PROJECT.parent / "shared" / "samples"
KEPT = [
    *(SAMPLES.parent / "faults" / "answers" / name for name in ("auth.json", "mail.json")),
    *sorted((PROJECT / "tests" / "claims" / "investigations").glob("*.json")),
]


@dataclass
class AnswerScore:
    right: int = 0
    wrong: int = 0
    # Right answers that are more than the corrected form of a wrong one, and how many of them had a warning.
    long: int = 0
    long_warned: int = 0
    alarms: list = field(default_factory=list)
    missed: list = field(default_factory=list)


class _OneTurn:
    """An evidence reader that shows some calls of a case, numbered as if they were its only ones."""

    def __init__(self, stored, calls):
        self.open = stored.open
        self._calls = {f"E{n}": replace(call, id=f"E{n}", turn="T1") for n, call in enumerate(calls, 1)}

    def find(self, evidence):
        return self._calls.get(evidence)

    def newest_first(self):
        return reversed(self._calls.values())


def score(path):
    investigation, result = json.loads(path.read_text(encoding="utf-8")), AnswerScore()
    with tempfile.TemporaryDirectory() as home, mock.patch.dict(os.environ, CASEWORK_HOME=home):
        folder, calls_of_answers = asyncio.run(_investigate(investigation))
        with closing(StoredEvidenceReader(folder)) as stored:
            for answer, calls in zip(investigation["answers"], calls_of_answers, strict=True):
                found = check(answer["text"], _OneTurn(stored, calls), [investigation["question"]], "T1")
                warnings = [f"{claim.value} {claim.note}" for claim in found.warnings]
                if answer["truth"] == "wrong":
                    result.wrong += 1
                    result.missed += [] if warnings else [f"{answer['kind']}: {answer.get('sentence', answer['text'])}"]
                    continue
                result.right += 1
                result.long += answer["kind"] != "twin"
                result.long_warned += answer["kind"] != "twin" and bool(warnings)
                result.alarms += [warnings] if warnings else []
    return result


async def _investigate(investigation):
    """Return the case's folder, and for each answer the calls that came before it."""
    workspace = Workspace()
    try:
        case = await workspace.create_case("Answers")
        desk = CaseDriver(workspace, case, (await case.start_conversation()).id)
        desk.person.approves = True
        for name in investigation["files"]:
            await desk.attach(SAMPLES / name)

        async def run(steps):
            return [await desk.call(call["name"], **call["arguments"]) for reply in steps for call in reply]

        common = await run(investigation["steps"])
        return case.folder, [common + await run(each.get("extra_steps", ())) for each in investigation["answers"]]
    finally:
        await workspace.close()


if __name__ == "__main__":
    for file in list(map(Path, sys.argv[1:])) or KEPT:
        scored = score(file)
        print(
            f"{file.name}: a warning on {len(scored.alarms)} of {scored.right} right answers ({scored.long_warned} of"
            f" {scored.long} long ones), and on {scored.wrong - len(scored.missed)} of {scored.wrong} wrong ones"
        )
        for label, cases in (("false alarm", scored.alarms), ("missed", scored.missed)):
            print(*(f"  {label}: {each!r}\n" for each in cases), sep="", end="")
