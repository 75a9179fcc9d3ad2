"""Which tools' schemas a request carries. The rest are named in an index, and can be called all the same."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from pathlib import PurePosixPath
from string import Template

from msgspec import Struct

from casework.analysis.tokens import estimate
from casework.analysis.tool_ranking import rank
from casework.records.models import ModelFacts
from casework.records.tools import ToolSpec
from casework.system.home import resource_table

FINDER = "tools__find"

# Each is a number of tokens, and the part of the window that it is held to.
_ALL = (1200, 10)
_INDEX = (500, 20)
_ACTIVATED = (6000, 6)
# For one message: built-in tools are small, and a server's are not.
_GUESSED_BUILT_IN, _GUESSED = 250, 900
_MOST_GUESSED = 3
_SURE = 4.0
_NEAR_THE_BEST = 0.7


class ToolSelection(Struct, frozen=True):
    tools: tuple[ToolSpec, ...]
    index: str = ""

    @property
    def tokens(self) -> int:
        return _cost(self.tools)


def offer(enabled: Sequence[ToolSpec], activated: Sequence[str], model: ModelFacts) -> ToolSelection:
    """The tools keep their order, and the index leaves no activated tool out, so that as little as possible changes."""
    always = _always(enabled, model)
    rest = {tool.name: tool for tool in enabled if tool.name not in always and tool.name != FINDER}
    if not rest:
        return ToolSelection(tuple(tool for tool in enabled if tool.name != FINDER))
    room, chosen = _share(_ACTIVATED, model), set(always)
    for tool in [rest[name] for name in reversed(activated) if name in rest]:
        # The latest is sent even if it is larger than the share by itself.
        if tool.tokens <= room or (chosen == always and tool.tokens < model.window // 3):
            chosen.add(tool.name)
            room -= tool.tokens
    index = _index(list(rest.values()), _share(_INDEX, model), FINDER in always)
    return ToolSelection(tuple(tool for tool in enabled if tool.name in chosen), index)


def guess(message: str, sources: Sequence[str], enabled: Sequence[ToolSpec], model: ModelFacts) -> list[str]:
    """Blocks. The tools that a message names or seems to want, or that read the sources. The surest is last."""
    always, spelled = _always(enabled, model), set(re.findall(r"[\w-]+__[\w-]+", message))
    kinds = {suffix.lower() for name in sources for suffix in PurePosixPath(name).suffixes[-2:] if suffix[1:].isalpha()}
    ranked = rank(message, enabled)[:_MOST_GUESSED]
    likely = [tool for tool, score in ranked if score >= max(_SURE, _NEAR_THE_BEST * ranked[0][1])]
    for_files = [tool for tool in enabled if any(reads(tool, kind) for kind in kinds)][:_MOST_GUESSED]
    chosen = [tool for tool in enabled if tool.name in spelled and tool.name not in always]
    for tool in [*for_files, *likely]:
        room = _GUESSED if tool.origin else _GUESSED_BUILT_IN
        if tool.name not in always and tool not in chosen and _cost([*chosen, tool]) <= room:
            chosen.append(tool)
    return [tool.name for tool in reversed(chosen)]


def _always(enabled: Sequence[ToolSpec], model: ModelFacts) -> set[str]:
    """All if they fit. Otherwise the core, and the servers' tools too while those are few."""
    share = _share(_ALL, model)
    everything = _cost([tool for tool in enabled if tool.name != FINDER]) <= share
    few = _cost([tool for tool in enabled if tool.origin]) <= share
    return {tool.name for tool in enabled if everything or tool.core or (few and tool.origin)}


def reads(tool: ToolSpec, suffix: str) -> bool:
    """`.log` and `.json` say too little of a file for a tool that only has the word in its name."""
    if re.search(rf"{re.escape(suffix)}\b", f"{tool.keywords} {tool.description}".lower()):
        return True
    return suffix not in (".log", ".json", ".txt") and suffix[1:] in re.split("[_.-]", tool.original_name.lower())


def _index(tools: Sequence[ToolSpec], tokens: int, searchable: bool) -> str:
    wording, groups = resource_table("prompts/context.toml"), dict[str, list[str]]()
    for tool in tools:
        groups.setdefault(tool.integration, []).append(tool.name)

    def lines(each: int) -> list[str]:
        return [
            ", ".join(names[:each] or [f"{group}__…"]) + f" and {len(names) - each} more" * (0 < each < len(names))
            for group, names in groups.items()
        ]

    most = max(map(len, groups.values()))
    fitting = lines(bisect_left(range(1, most + 1), True, key=lambda each: estimate("; ".join(lines(each))) > tokens))
    count = bisect_left(range(1, len(fitting) + 1), True, key=lambda end: estimate("; ".join(fitting[:end])) > tokens)
    listed = "; ".join([*fitting[:count], *["…"] * (count < len(fitting))])
    return Template(wording["index" if searchable else "bare_index"]).substitute(tools=listed)


def _share(limit: tuple[int, int], model: ModelFacts) -> int:
    return min(limit[0], model.window // limit[1])


def _cost(tools: Sequence[ToolSpec]) -> int:
    return sum(tool.tokens for tool in tools)
