"""Import servers from other programs' files, and find the secrets in a server's entry."""

import re
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from casework.integrations.mcp.config import SECTION
from casework.integrations.mcp.credentials import REFERENCE
from casework.records.errors import SettingsError
from casework.records.servers import Scalar, ServerConfig, as_text
from casework.system.settings import read_text

_SECRET_NAME = re.compile(r"key|token|secret|passw|pwd|auth|credential|cookie|bearer|dsn|(?<![a-z])(pat|sig)\b", re.I)
_PASSWORD_IN_URL = re.compile(r"://[^/\s]*@")
# A short word, a number, a path, or an address with nothing after its host.
_HARMLESS = re.compile(r".{0,7}|[\d.]+|(?:[/~.]|[A-Za-z]:[\\/]).*|\w+://[^/@?\s]*/?|[A-Za-z]+/[A-Za-z_]+", re.DOTALL)
_QUERY = re.compile(r"(?<=[?&])([^=&]+)=([^&#]*)")


def known_files() -> dict[str, Path]:
    """Return the server files of other programs that exist on this computer, by program."""
    from platformdirs import user_config_path

    settings = user_config_path(roaming=True)
    paths = {
        "Claude Desktop": settings / "Claude" / "claude_desktop_config.json",
        "Cursor": Path.home() / ".cursor" / "mcp.json",
        "VS Code": settings / "Code" / "User" / "mcp.json",
    }
    return {program: path for program, path in paths.items() if path.is_file()}


def servers_in(path: Path) -> Iterator[tuple[str, ServerConfig | str]]:
    """Yield each server's name with its configuration, or with a message if its entry is invalid.

    Comments and trailing commas are allowed, since VS Code's file has them. Raises `SettingsError` if the file cannot
    be read.
    """
    import json5

    if not path.is_file():
        raise SettingsError(f"There is no file {path}.")
    try:
        document = json5.loads(read_text(path, "servers"))
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{path} is not JSON: {str(error).replace('<string>:', 'line ')}.") from error
    section = document.get("mcp", document) if isinstance(document, dict) else None
    servers = section.get(SECTION) or section.get("servers") if isinstance(section, dict) else None
    if not isinstance(servers, dict):
        raise SettingsError(f"{path} lists no MCP servers.")
    project = path.parents[1] if path.parent.name in (".vscode", ".cursor") else path.parent

    def carried_over(value: object) -> object:
        if isinstance(value, dict):
            return {key: carried_over(inner) for key, inner in value.items() if inner is not None}
        if isinstance(value, list):
            return list(map(carried_over, value))
        if isinstance(value, str):
            value = value.replace("${workspaceFolder}", str(project)).replace("${userHome}", str(Path.home()))
            return value.replace("${input:", "${keyring:")
        return value

    for name, entry in servers.items():
        try:
            yield name, msgspec.convert(carried_over(entry), ServerConfig)
        except msgspec.ValidationError as error:
            yield name, f"{error}."


def without_secrets(config: ServerConfig) -> tuple[ServerConfig, dict[str, str]]:
    """Return the entry with a keyring reference in place of each secret, and those secrets by name.

    An environment variable counts as a secret unless its value is clearly harmless.
    """
    secrets: dict[str, str] = {}
    taken = {name for _, name in REFERENCE.findall(msgspec.json.encode(config).decode())}

    def moved(name: str, value: Scalar, secret: object) -> Scalar:
        if not (secret and isinstance(value, str) and value) or REFERENCE.search(value):
            return value
        name = re.sub(r"[^\w.-]", "_", name).lstrip("-") or "value"
        while name in secrets or name in taken:
            name += "_"
        secrets[name] = value
        return f"${{keyring:{name}}}"

    def argument(before: str, value: Scalar) -> Scalar:
        flag, equals, rest = as_text(value).partition("=")
        if equals and re.fullmatch(r"[\w-]+", flag) and _SECRET_NAME.search(flag):
            return f"{flag}={moved(flag, rest, True)}"
        follows_flag = re.fullmatch(r"-[\w-]+", before) and _SECRET_NAME.search(before) and flag[:1] != "-"
        is_header = re.match(r"[\w-]+:\s*\S", flag) and _SECRET_NAME.search(flag.partition(":")[0])
        name = before if follows_flag else "argument"
        return moved(name, value, follows_flag or is_header or _holds_secret(as_text(value)))

    def variable(name: str, value: Scalar) -> Scalar:
        return moved(name, value, _SECRET_NAME.search(name) or not _HARMLESS.fullmatch(as_text(value)))

    cleaned = replace(
        config,
        args=tuple(map(argument, ["", *map(as_text, config.args)], config.args)),
        env={name: variable(name, value) for name, value in config.env.items()},
        headers={name: moved(name, value, True) for name, value in config.headers.items()},
        url=_QUERY.sub(lambda pair: f"{pair[1]}={moved(pair[1], pair[2], _SECRET_NAME.search(pair[1]))}", config.url),
        oauth=replace(config.oauth, client_secret=str(moved("clientSecret", config.oauth.client_secret, True))),
    )
    return cleaned, secrets


def named_secrets(config: ServerConfig) -> list[Scalar]:
    """Return the values whose names show that they are secrets. Masking more would hide harmless words in evidence."""
    named = [*config.env.items(), *config.headers.items(), *_QUERY.findall(config.url)]
    return [value for name, value in named if _SECRET_NAME.search(name)]


def _holds_secret(text: str) -> bool:
    return bool(_PASSWORD_IN_URL.search(text)) or any(_SECRET_NAME.search(name) for name, _ in _QUERY.findall(text))
