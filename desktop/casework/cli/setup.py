"""`casework setup`: the state of the lookups and the SIEM, and changes to one."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from casework.cli.secret_input import read_secret
from casework.cli.terminal import print_json, printable
from casework.records.errors import UsageError
from casework.records.services import KeyNeed, ServiceInfo
from casework.records.settings import Service, Siem
from casework.workspace import Workspace

_OF_THE_SIEM = ("user", "ca_file", "indices", "time_field")


async def setup(workspace: Workspace, options: Namespace) -> int:
    given = {name: value for name in ("address", *_OF_THE_SIEM) if (value := getattr(options, name)) is not None}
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
        print(printable("\n".join(map(_line, infos))))
    return 0


def _entered(info: ServiceInfo, given: dict[str, Any], options: Namespace) -> Service:
    if not isinstance(info.saved, Siem) and given.keys() & _OF_THE_SIEM:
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


async def _read_key(info: ServiceInfo, entered: Service) -> str:
    """Never from an argument, which the shell's history and the list of processes would show."""
    if info.kind.key is KeyNeed.NONE:
        raise UsageError(f"{info.kind.title} takes no key.")
    noun = "password" if isinstance(entered, Siem) and entered.user else "key"
    typed = await read_secret(f"The {noun} for {info.kind.title}: ")
    if not typed.strip():
        raise UsageError(f"No {noun} was given. Type it at the prompt, or send it to standard input.")
    return typed if noun == "password" else typed.strip()


def _line(info: ServiceInfo) -> str:
    state = "on" if info.ready else f"needs {info.lacks}" if info.lacks else "off"
    indices = ", ".join(info.saved.indices) if isinstance(info.saved, Siem) else ""
    details = [state, info.address, "key in the keyring" * bool(info.credential), indices and f"indices {indices}"]
    return f"{info.kind.name:<11} {'; '.join(filter(None, details))}"
