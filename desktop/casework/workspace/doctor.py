"""Check that what has been set up works. Nothing is changed or downloaded, and no case data is sent."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from casework.providers.embedded import hardware
from casework.records.cases import CaseEntry
from casework.records.diagnostics import Diagnostic, DiagnosticState
from casework.records.errors import (
    CaseworkError,
    DiskFullError,
    FileError,
    ProviderError,
    SecretsError,
    SettingsError,
    StoreError,
)
from casework.records.formatting import counted
from casework.records.models import describe_destination
from casework.records.servers import ServerInfo
from casework.records.services import ServiceInfo
from casework.records.settings import ModelProfile, Settings, SiemSettings
from casework.records.tools import Readiness
from casework.system import http
from casework.system.files import explain, open_ordinary, resolved
from casework.system.threads import in_thread
from casework.workspace.exports import verify_case
from casework.workspace.workspace import Workspace

# A locked keyring may put up a prompt, and wait for ever if nobody is there.
_KEYRING_SECONDS = 30
_Verdict = tuple[DiagnosticState, str]


async def examine(workspace: Workspace) -> list[Diagnostic]:
    """Check the settings, keyring, model, lookups, SIEM, MCP servers and cases. Return a diagnostic for each."""
    try:
        settings = workspace.preferences.read()
    except SettingsError as error:
        skipped = "Until then the keyring, the model, the lookups and the SIEM cannot be checked."
        configured = [Diagnostic("Settings", DiagnosticState.FAULT, f"{error} {skipped}")]
    else:
        configured = await _configured(workspace, settings)
    return [*configured, *await _servers(workspace), *await _cases(workspace)]


async def _checked(subject: str, check: Awaitable[_Verdict], remedy: str) -> Diagnostic:
    try:
        return Diagnostic(subject, *await check)
    except (CaseworkError, OSError) as error:
        cause = explain(error) if isinstance(error, OSError) else str(error)
        return Diagnostic(subject, DiagnosticState.FAULT, f"{cause.rstrip('.')}. {remedy}")


async def _configured(workspace: Workspace, settings: Settings) -> list[Diagnostic]:
    path, profile = workspace.preferences.path, workspace.preferences.profile()
    services = [info for info in workspace.services.infos() if info.saved.on]
    keys_in_use = profile.needs_key or any(info.credential for info in services)
    found = [
        Diagnostic(
            "Settings", DiagnosticState.OK, f"{path} is valid." if path.exists() else f"No {path}: the defaults apply."
        ),
        await _checked("Keyring", _keyring(workspace, keys_in_use), "Saved keys cannot be used until it is unlocked."),
    ]
    if profile.provider == "embedded":
        model, remedy = _embedded(workspace, profile), "Choose another model in Settings."
    else:
        model, remedy = _model_server(workspace, profile), "Check that it is running, and its entry in Settings."
    found.append(await _checked(f"Model {settings.model}", model, remedy))
    if profile.provider == "embedded" and (server := await workspace.models.local_server()):
        running = server.profile
        flags = f"--provider {running.provider} --base-url {running.base_url} --model {running.model}"
        text = f"It is running here with {running.model}. To use it, add it in Settings, or give {flags}."
        found.append(Diagnostic(server.title, DiagnosticState.NOTE, text))
    for info in services:
        remedy = f"Correct it in Settings, under Lookups and SIEM, or with `casework setup {info.kind.name}`."
        found.append(await _checked(info.kind.title, _service(workspace, info), remedy))
    if not services:
        found.append(Diagnostic("Lookups and SIEM", DiagnosticState.NOTE, "None is switched on."))
    return found


async def _stored(workspace: Workspace, name: str) -> bool:
    try:
        return bool(await asyncio.wait_for(in_thread(workspace.secrets.get, name, fresh=True), _KEYRING_SECONDS))
    except TimeoutError as error:
        raise SecretsError(f"The keyring did not answer within {_KEYRING_SECONDS} s.") from error


async def _keyring(workspace: Workspace, keys_in_use: bool) -> _Verdict:
    try:
        await _stored(workspace, "doctor")
    except SecretsError as error:
        if keys_in_use:
            raise
        return (
            DiagnosticState.NOTE,
            f"{str(error).rstrip('.')}. Until then, keys cannot be saved and bundles are not signed.",
        )
    return DiagnosticState.OK, "It answers."


async def _embedded(workspace: Workspace, profile: ModelProfile) -> _Verdict:
    listed = [(entry, held) for entry, held in workspace.models.catalogue() if profile.model in ("", entry.id)]
    if not listed:
        path = resolved(profile.model)
    elif present := next((entry for entry, held in listed if held), None):
        path = workspace.home.models / f"{present.id}.gguf"
    elif await in_thread(hardware.lacks_avx2):
        return DiagnosticState.NOTE, f"{hardware.NO_AVX2}."
    else:
        return DiagnosticState.NOTE, "The embedded model is not downloaded yet. The first question offers to do that."
    if await in_thread(_signature, path) != b"GGUF":
        remedy = " Delete it to download it again." if listed else ""
        raise FileError(f"{path} is not a GGUF model file.{remedy}")
    return DiagnosticState.OK, f"{path} is on disk."


def _signature(path: Path) -> bytes:
    with open_ordinary(path) as stream:
        return stream.read(4)


async def _model_server(workspace: Workspace, profile: ModelProfile) -> _Verdict:
    try:
        names = await workspace.models.listed(profile, "")
    except ProviderError as error:
        # Some gateways serve a model without listing any.
        if error.status != 404:
            raise
        return DiagnosticState.NOTE, "The server answers, but lists no models at that address. Test it in Settings."
    if workspace.models.takes_deployments(profile):
        return DiagnosticState.NOTE, "The server answers, but does not list its deployments. Test yours in Settings."
    if profile.model and not {profile.model, f"{profile.model}:latest"} & set(names):
        return DiagnosticState.NOTE, f"The server answers, but does not list {profile.model}. Test it in Settings."
    where = describe_destination(await workspace.models.check_destination(profile))
    offered = profile.model or counted(len(names), "model")
    return DiagnosticState.OK, f"The server answers, and lists {offered}. {where}."


async def _service(workspace: Workspace, info: ServiceInfo) -> _Verdict:
    if info.lacks:
        raise SettingsError(f"It is switched on, but needs {info.lacks}.")
    if info.credential and not await _stored(workspace, info.credential):
        raise SecretsError("Its key is not in the keyring.")
    if isinstance(info.saved, SiemSettings):
        count = await workspace.services.test(info.saved)
        return DiagnosticState.OK, f"It answers, with {counted(count, 'index', 'indices')} to search."
    with_key = ", with its key in the keyring" if info.credential else ""
    return DiagnosticState.OK, f"It is switched on{with_key}. Not contacted."


async def _servers(workspace: Workspace) -> list[Diagnostic]:
    servers = workspace.servers
    servers.read()
    started = await servers.ready([info.integration for info in servers.infos() if not _is_third_party(info)])
    found = [Diagnostic(f"MCP server {info.name}", *_server(info, info in started)) for info in servers.infos()]
    # An entry that was never valid has its own line, with the same words.
    if servers.problem and all(info.config for info in servers.infos()):
        found.append(Diagnostic("MCP servers", DiagnosticState.FAULT, f"{servers.problem} Correct the file."))
    return found or [Diagnostic("MCP servers", DiagnosticState.NOTE, "None is set up.")]


def _is_third_party(info: ServerInfo) -> bool:
    """Tell whether a server belongs to someone else. Any address that is not clearly private counts as such."""
    if info.config is None or not info.config.url or info.config.disabled:
        return False
    with suppress(ValueError):
        host = urlsplit(info.config.url.strip()).hostname
        return not host or "$" in host or not http.is_private(host)
    return True


def _server(info: ServerInfo, started: bool) -> _Verdict:
    match info.state:
        case Readiness.READY:
            return DiagnosticState.OK, f"It answers, with {counted(len(info.tools), 'tool')}."
        case Readiness.DISABLED:
            return DiagnosticState.NOTE, "It is switched off."
        case Readiness.CONNECTING if not started:
            return (
                DiagnosticState.NOTE,
                "It is on the internet, so it was not contacted. `casework servers` connects to it.",
            )
        case Readiness.NEEDS_SIGN_IN:
            return DiagnosticState.FAULT, f"It needs a sign-in. Run `casework servers --sign-in {info.name}`."
    return (
        DiagnosticState.FAULT,
        f"{info.problem.rstrip('.')}. Correct its entry in Settings or mcp.json, or switch it off.",
    )


async def _cases(workspace: Workspace) -> list[Diagnostic]:
    remedy = "Keep the folder as it is, and go on from a backup or an exported bundle."
    found = [
        Diagnostic(f"Case {entry.title}", DiagnosticState.FAULT, f"{entry.problem} {remedy}")
        if entry.problem
        else await _checked(f"Case {entry.title}", _case(workspace, entry), remedy)
        for entry in await in_thread(workspace.cases)
    ]
    return found or [Diagnostic("Cases", DiagnosticState.NOTE, f"There are none yet in {workspace.home.cases}.")]


async def _case(workspace: Workspace, entry: CaseEntry) -> _Verdict:
    try:
        found = await verify_case(workspace, entry.folder)
    except DiskFullError as error:
        return DiagnosticState.FAULT, f"{error} Make room, and check again."
    if not found.ok:
        count = counted(len(found.problems), "problem")
        raise StoreError(f'{found.problems[0]} `casework verify "{entry.folder}"` lists {count}.')
    return DiagnosticState.OK, f"Verified: {counted(found.entries, 'ledger entry', 'ledger entries')}."
