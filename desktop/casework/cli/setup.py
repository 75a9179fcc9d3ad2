"""The commands that set Casework up and check it: `setup`, `doctor` and `servers`."""

import webbrowser
from argparse import Namespace
from collections.abc import Collection
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from casework.cli.secret_input import read_secret
from casework.cli.terminal import print_json, printable, tell
from casework.records.diagnostics import DiagnosticState
from casework.records.errors import UsageError
from casework.records.formatting import counted
from casework.records.servers import ServerInfo
from casework.records.services import KeyNeed, ServiceInfo
from casework.records.settings import ServiceSettings, SiemSettings
from casework.records.tools import Readiness
from casework.workspace import Workspace, in_thread
from casework.workspace.doctor import examine

_SIEM_OPTIONS = ("user", "ca_file", "indices", "time_field")
_HEALTHY = (Readiness.READY, Readiness.DISABLED)


async def setup(workspace: Workspace, options: Namespace) -> int:
    given = {name: value for name in ("address", *_SIEM_OPTIONS) if (value := getattr(options, name)) is not None}
    if options.name:
        info = workspace.services.info(options.name)
        entered = _entered(info, given, options)
        wants_key = options.key or (entered.on and info.kind.key is KeyNeed.REQUIRED and not info.saved.has_key)
        key = await _read_key(info, entered) if wants_key else ""
        infos = [await workspace.services.save(options.name, entered, key)]
    elif given or options.off or options.key or options.forget_key:
        raise UsageError("Name the lookup to change, or siem.")
    else:
        infos = workspace.services.infos()
    if options.json:
        print_json([{"name": e.kind.name, **asdict(e.saved), "address": e.address, "ready": e.ready} for e in infos])
    else:
        print(printable("\n".join(map(_service_line, infos))))
    return 0


def _entered(info: ServiceInfo, given: dict[str, Any], options: Namespace) -> ServiceSettings:
    if not isinstance(info.saved, SiemSettings) and given.keys() & _SIEM_OPTIONS:
        raise UsageError("--user, --ca-file, --index and --time-field are only for siem.")
    if given.get("ca_file") and not given["ca_file"].startswith("~"):
        given["ca_file"] = str(Path(given["ca_file"]).absolute())
    if "indices" in given:
        given["indices"] = tuple(dict.fromkeys(name.strip() for text in given["indices"] for name in text.split(",")))
    try:
        entered = replace(info.saved, **given, on=not options.off and (info.saved.on or not options.forget_key))
    except ValueError as error:
        raise UsageError(f"{error}.") from error
    return ServiceInfo(info.kind, entered).without_key if options.forget_key else entered


async def _read_key(info: ServiceInfo, entered: ServiceSettings) -> str:
    """Read a key or password with `read_secret`. Raises `UsageError` if none is given, or the service takes none."""
    if info.kind.key is KeyNeed.NONE:
        raise UsageError(f"{info.kind.title} takes no key.")
    noun = "password" if isinstance(entered, SiemSettings) and entered.user else "key"
    typed = await read_secret(f"The {noun} for {info.kind.title}: ")
    if not typed.strip():
        raise UsageError(f"No {noun} was given. Type it at the prompt, or send it to standard input.")
    return typed if noun == "password" else typed.strip()


def _service_line(info: ServiceInfo) -> str:
    state = "on" if info.ready else f"needs {info.lacks}" if info.lacks else "off"
    indices = ", ".join(info.saved.indices) if isinstance(info.saved, SiemSettings) else ""
    details = [state, info.address, info.credential and "key in the keyring", indices and f"indices {indices}"]
    return f"{info.kind.name:<11} {'; '.join(filter(None, details))}"


async def doctor(workspace: Workspace, options: Namespace) -> int:
    diagnostics = await examine(workspace)
    faults = sum(each.state is DiagnosticState.FAULT for each in diagnostics)
    if options.json:
        print_json({"ok": not faults, "checks": msgspec.to_builtins(diagnostics)})
    else:
        lines = [f"{each.state:<5}  {each.subject}: {each.text}" for each in diagnostics]
        print(printable("\n".join([*lines, f"Found {counted(faults, 'fault')}." if faults else "Nothing is wrong."])))
    return int(bool(faults))


async def servers(workspace: Workspace, options: Namespace) -> int:
    registry = workspace.servers
    for line in await registry.import_from(options.source) if options.source else ():
        tell(line)
    registry.read()
    if options.sign_in:
        if options.sign_in not in [each.name for each in registry.infos()]:
            raise UsageError(f"There is no server {options.sign_in}.")
        await registry.reconnect(options.sign_in, _open_in_browser)
    infos = await registry.ready()
    if registry.problem:
        tell(f"Warning: {registry.problem}")
    if options.json:
        names = ("name", "integration", "state", "problem", "protocol")
        print_json([{name: getattr(each, name) for name in names} | {"tools": len(each.tools)} for each in infos])
    else:
        print(printable("\n".join(map(_server_line, infos)) or f"There are no servers in {workspace.home.servers}."))
    return int(bool(registry.problem) or any(each.state not in _HEALTHY for each in infos))


async def connect(workspace: Workspace, integrations: Collection[str] | None = None) -> None:
    """Wait for these servers, or for all. One that fails is named, and the command goes on without it."""
    infos = await workspace.servers.ready(integrations)
    for problem in filter(
        None, [workspace.servers.problem, *(_server_line(e) for e in infos if e.config and e.state not in _HEALTHY)]
    ):
        tell(f"Warning: {problem}")


def _server_line(info: ServerInfo) -> str:
    detail = f"{counted(len(info.tools), 'tool')}, protocol {info.protocol}." if info.protocol else ""
    return f"{info.name}: {info.state}. {info.problem or detail}".strip()


async def _open_in_browser(url: str) -> None:
    tell(f"Sign in at {url}")
    await in_thread(webbrowser.open, url)
