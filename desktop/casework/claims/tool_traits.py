"""Read what `resources/claims/tools.toml` says about how each tool uses its arguments."""

from functools import cache

import msgspec
from msgspec import Struct

from casework.system.home import resource_table


class ToolTraits(Struct, frozen=True, forbid_unknown_fields=True):
    """How one tool uses its arguments. `tools.toml` explains each field. None means that it has no such argument."""

    paths: tuple[str, ...]
    searches_for: str
    sql: str
    command: str | None = None
    echoes: tuple[str, ...] = ()
    decodes: str | None = None
    writes_to: str | None = None
    writes: str | None = None
    not_found_mark: str = ""
    not_sought_mark: str = ""
    request_mark: str = ""
    numbers_lines: bool = False
    own_words: bool = False
    describes: bool = False


@cache
def traits_of(tool: str) -> ToolTraits:
    """Return the traits of a tool. One that the file does not name gets those of `any_tool`."""
    table = resource_table("claims/tools.toml")
    own_words = tool.partition("__")[0].lower() in table["own_words"]
    return msgspec.convert({"own_words": own_words, **table["any_tool"], **table["tools"].get(tool, {})}, ToolTraits)
