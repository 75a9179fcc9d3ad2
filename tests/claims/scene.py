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
def staged(files, calls):
    """Writes `files`, by name, into an empty folder and runs `calls` there, all approved."""
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder, "work")
        for name, content in files.items():
            (work / name).parent.mkdir(parents=True, exist_ok=True)
            (work / name).write_bytes(content)
        with mock.patch.dict(os.environ, CASEWORK_HOME=str(Path(folder, "home"))), contextlib.chdir(work):
            scene = Scene(*asyncio.run(_run(calls)))
        with contextlib.closing(scene.evidence_reader):
            yield scene


def ssh_scene(seed=7):
    # The recorded answers quote this log's line numbers and hash, and it has no line about groups.
    log = b"".join(line for line in auth_log(seed).splitlines(keepends=True) if b" to group " not in line)
    return staged({"auth.log": log}, SSH_CALLS)


async def _run(calls):
    workspace = Workspace()
    try:
        desk = CaseDriver(workspace, await workspace.create_case("Claims"), None)
        desk.person.approves = True
        made = [await desk.call(tool, **arguments) for tool, arguments in calls]
        return desk.case.folder, made, [desk.output(call) if call.sha256 else b"" for call in made]
    finally:
        await workspace.close()


class Remembered:
    """An evidence reader with one call, for tools that need a server and for records that no tool makes on demand."""

    def __init__(self, tool, arguments, output, **fields):
        self._output = output.encode()
        made = {"status": CallStatus.OK, "sha256": "0", "size": len(self._output), "lines": output.count("\n")} | fields
        request = {"tool": tool, "arguments_raw": json.dumps(arguments), "asked_by": Author.MODEL, "started_at": ""}
        self._call = Call(id="E1", turn="T1", conversation=None, message=None, generation=0, **request, **made)

    def find(self, evidence):
        return self._call if evidence == "E1" else None

    def newest_first(self):
        yield self._call

    def open(self, _):
        return io.BytesIO(self._output)

    def check(self, text):
        return check(text, self)


def verdicts(assessment):
    return {claim.value: claim.verdict for claim in assessment.claims}
