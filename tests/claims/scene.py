"""A case made by running the real tools, for the claim check to be tried on."""

import asyncio
import contextlib
import io
import json
import os
import tempfile
from pathlib import Path
from unittest import mock

from casework.claims import check
from casework.records.calls import Author, Call, CallStatus
from casework.store.evidence_reader import StoredEvidenceReader
from casework.workspace import Workspace
from tests.support.case_driver import CaseDriver
from tests.support.ssh_log import auth_log

_BY_ADDRESS = "grep 'Failed password' auth.log | grep -oE '([0-9]+\\.){3}[0-9]+' | sort | uniq -c | sort -rn"
_AS_JSON = r"""awk '{printf "{\"address\": \"%s\", \"failures\": %d}\n", $2, $1}'"""

# They become E1, E2 and so on. The written answers cite them by those ids.
SSH_CALLS = [
    ("files__search", {"path": "auth.log", "pattern": "Failed password"}),
    ("files__search", {"path": "auth.log", "pattern": "Accepted"}),
    ("files__read", {"path": "auth.log"}),
    ("shell__run", {"command": _BY_ADDRESS}),
    ("shell__run", {"command": f"{_BY_ADDRESS} | {_AS_JSON}"}),
    ("files__search", {"path": "auth.log", "pattern": "Accepted password|useradd"}),
    ("files__search", {"path": "auth.log", "pattern": r"192\.0\.2\.250"}),
    ("shell__run", {"command": "echo 192.0.2.251 made 4817 attempts"}),
    ("shell__run", {"command": "grep 192.0.2.252 secure.log"}),
    ("files__hash", {"path": "auth.log"}),
    ("files__search", {"path": "auth.log", "pattern": "203.0.113.77"}),
    ("files__write", {"path": "notes.txt", "content": "192.0.2.253 is the attacker\n"}),
    ("files__read", {"path": "notes.txt"}),
]


class Scene:
    def __init__(self, folder, calls, outputs):
        self.evidence_reader = StoredEvidenceReader(folder)
        self.calls = {call.id: call for call in calls}
        self.outputs = dict(zip(self.calls, outputs, strict=True))

    def check(self, text, given=()):
        return check(text, self.evidence_reader, given)

    def lines(self, evidence):
        return self.outputs[evidence].decode().splitlines()


@contextlib.contextmanager
def staged(files, calls, *, attach=False):
    """Writes `files`, by name, into an empty folder and runs `calls` there, all approved."""
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder, "work")
        for name, content in files.items():
            (work / name).parent.mkdir(parents=True, exist_ok=True)
            (work / name).write_bytes(content)
        with mock.patch.dict(os.environ, CASEWORK_HOME=str(Path(folder, "home"))), contextlib.chdir(work):
            scene = Scene(*asyncio.run(_run(calls, [work / name for name in files] * attach)))
        with contextlib.closing(scene.evidence_reader):
            yield scene


def ssh_scene(seed=7):
    # The recorded answers quote this log's line numbers and hash, and it has no line about groups.
    log = b"".join(line for line in auth_log(seed).splitlines(keepends=True) if b" to group " not in line)
    return staged({"auth.log": log}, SSH_CALLS)


async def _run(calls, attached):
    workspace = Workspace()
    try:
        desk = CaseDriver(workspace, await workspace.create_case("Claims"), None)
        desk.person.approves = True
        for path in attached:
            await desk.attach(path)
        made = [await desk.call(tool, **arguments) for tool, arguments in calls]
        return desk.case.folder, made, [desk.output(call) if call.sha256 else b"" for call in made]
    finally:
        await workspace.close()


class Remembered:
    """An evidence reader whose calls are given, for tools that need a server or a worker. The first call is E1."""

    def __init__(self, tool=None, arguments=None, output="", **fields):
        self._calls, self._outputs = {}, {}
        if tool:
            self.add(tool, arguments, output, **fields)

    def add(self, tool, arguments, output, **fields):
        """Add a call. Its output is a text, or else rows to write as JSON Lines."""
        if not isinstance(output, str):
            fields = {"counts": (len(output),), "status": CallStatus.OK if output else CallStatus.EMPTY} | fields
            output = "".join(f"{json.dumps(row, separators=(',', ':'))}\n" for row in output)
        evidence = f"E{len(self._calls) + 1}"
        made = {"status": CallStatus.OK, "sha256": "0", "size": len(output.encode()), "turn": "T1"} | fields
        request = {"tool": tool, "arguments_raw": json.dumps(arguments), "asked_by": Author.MODEL, "started_at": ""}
        self._calls[evidence] = Call(id=evidence, conversation=None, message=None, generation=0, **request, **made)
        self._outputs[evidence] = output.encode()
        return self

    def query(self, sql, rows, *notes):
        return self.add("logs__query", {"sql": sql}, rows, notes=notes)

    def find(self, evidence):
        return self._calls.get(evidence)

    def newest_first(self):
        return reversed(self._calls.values())

    def open(self, call):
        return io.BytesIO(self._outputs[call.id])

    def check(self, text, question=None):
        return check(text, self, [question], "T1") if question else check(text, self)

    def warned(self, text):
        return [claim.value for claim in self.check(text).warnings]


def verdicts(assessment):
    return {claim.value: claim.verdict for claim in assessment.claims}
