"""The tool that runs commands. Each needs approval, except the lookups in `resources/policy/lookups.toml`."""

import os
import re
import sys
from pathlib import Path

from casework.integrations.definition import ToolContext, tool
from casework.records.calls import CallStatus, Effect, EffectKind, ToolOutcome
from casework.records.interfaces import Arguments, Integration
from casework.store.case import Case
from casework.system import process_supervisor
from casework.system.files import resolved
from casework.system.home import resource_table
from casework.system.paths import network_host
from casework.system.programs import find_program

if sys.platform == "win32":
    _SHELL = "cmd.exe"
    _PLAIN = re.compile(r"[A-Za-z0-9_./\\: -]+")
    _SYSTEM_FOLDERS = [resolved(os.environ.get("SYSTEMROOT", r"C:\Windows")) / "System32"]
else:
    _SHELL = "/bin/sh"
    _PLAIN = re.compile(r"[A-Za-z0-9_./ -]+")
    _SYSTEM_FOLDERS = [Path(folder) for folder in ("/bin", "/sbin", "/usr/bin", "/usr/sbin")]


def _lookup(command: str) -> list[str] | None:
    """Return the exact program and arguments to run if the command is a listed lookup, or else None."""
    words = command.split() if _PLAIN.fullmatch(command) else []
    found = find_program(words[0]) if words and not network_host(words[0]) else None
    if found is None:
        return None
    program = resolved(found)
    name = program.name.lower().removesuffix(".exe")
    listed = resource_table("policy/lookups.toml").get(sys.platform, {}).get(name, [])
    if program.parent in _SYSTEM_FOLDERS and " ".join(words[1:]) in listed:
        return [str(program), *words[1:]]
    return None


def _effects(arguments: Arguments, _: Case) -> list[Effect]:
    if lookup := _lookup(arguments["command"]):
        return [Effect(EffectKind.LOOK_UP, " ".join(lookup), "Runs with no shell")]
    return [Effect(EffectKind.RUN, arguments["command"], f"Runs with {_SHELL} in {Path.cwd()}")]


@tool("shell__run", "Run command", _effects, core=True, keywords="terminal program process bash powershell")
def run(context: ToolContext, command: str, background: bool = False) -> ToolOutcome:
    """Run a command on this computer. Only when no other tool fits. Not for reading or searching files."""
    judged = context.effects[0]
    if background:
        context.move_to_background()
    return run_program(context, judged.target.split() if judged.kind is EffectKind.LOOK_UP else command)


def run_program(context: ToolContext, command: str | list[str]) -> ToolOutcome:
    """Run a command and write its output. Blocking: call it from a thread.

    A string runs in the shell, and a list runs without one. The outcome is an error unless the exit status is 0.
    """
    last = b"\n"

    def write(chunk: bytes) -> None:
        nonlocal last
        context.write(chunk)
        last = chunk[-1:]

    status = process_supervisor.run_command(command, write, context.on_stop)
    context.write((b"" if last == b"\n" else b"\n") + b"[exit status %d]\n" % status)
    if status:
        failure = f"The command ended with exit status {status}."
        return ToolOutcome(f"Exit status {status}.", CallStatus.ERROR, error=failure, error_flag=True)
    return ToolOutcome("Exit status 0.")


INTEGRATION = Integration[Case](name="shell", title="Shell", system="local shell", tools=(run,))
