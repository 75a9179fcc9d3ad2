"""Drive a case from a test: a workspace, one case, one conversation, and a scripted analyst."""

import asyncio
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from casework.engine.read_access import typed_path_keys
from casework.records.approvals import Approval, FormAnswer
from casework.store.grants import add_grants
from casework.workspace import Frontend

PROJECT = Path(__file__).parents[2]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses a POSIX shell, links or devices")
windows_only = pytest.mark.skipif(sys.platform != "win32", reason="only Windows behaves in this way")


def sample(name):
    path = PROJECT.parent / "shared" / "samples" / name
    if not path.exists():
        pytest.skip(f"the public sample {name} is not beside the project")
    return path


async def until(condition, seconds=30):
    """Wait for a state. The limit only turns a hang into a failure."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the awaited state never came"
        await asyncio.sleep(0.005)
    return value


def command(*arguments):
    return [sys.executable, "-m", "casework", *map(str, arguments)]


def casework(*arguments, environment=None, **options):
    """Run the real command line, with no terminal."""
    environment = os.environ | (environment or {})
    return subprocess.run(
        command(*arguments), capture_output=True, stdin=subprocess.DEVNULL, env=environment, **options
    )


class ScriptedAnalyst:
    """Denies everything, unless told otherwise."""

    name = "tester"

    def __init__(self):
        self.requests = []
        self.questions = []
        self.approves = False
        self.agrees = True
        self.reason = ""
        self.forms = []
        self.fills = FormAnswer()
        # Awaited while the question is open.
        self.meanwhile = None

    async def approve(self, request):
        self.requests.append(request)
        if self.meanwhile:
            await self.meanwhile()
        wanted = self.approves if callable(self.approves) else lambda _: self.approves
        return [Approval(self.name) if wanted(call) else Approval(reason=self.reason) for call in request.calls]

    async def confirm(self, question):
        self.questions.append(question)
        return self.agrees

    async def fill(self, form):
        self.forms.append(form)
        if self.meanwhile:
            await self.meanwhile()
        return self.fills


class CaseDriver:
    def __init__(self, workspace, case, conversation):
        self.workspace = workspace
        self.case = case
        self.conversation = conversation
        self.person = ScriptedAnalyst()
        self.events = []
        self.frontend = Frontend(self.person, self.events.append)

    async def ask(self, question="What happened?"):
        """One turn. Returns its transcript."""
        turn = await self.case.ask(self.conversation, question, self.frontend)
        return self.case.turn(turn.id)

    async def call(self, tool, /, **arguments):
        return await self.case.call(tool, json.dumps(arguments, default=str), self.frontend)

    async def attach(self, path):
        return await self.case.attach(path, self.events.append)

    async def name_path(self, path):
        store = self.case.store
        keys = typed_path_keys(store, self.conversation, f'"{path}"')
        await store.write(add_grants, store, keys, self.person.name, self.conversation)

    def host_grants(self):
        return self.case.store.grants.where("destination LIKE 'host:%'")

    def output(self, call):
        return b"".join(self.case.evidence(call).chunks())

    def limit(self, **limits):
        from msgspec.structs import replace

        self.workspace.preferences.update(limits=replace(self.workspace.preferences.read().limits, **limits))
