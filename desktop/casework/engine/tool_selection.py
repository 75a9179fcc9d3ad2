"""Choose the tools whose schemas a request sends. The others are named in an index, and can still be called."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from pathlib import PurePosixPath
from string import Template

from msgspec import Struct

from casework.analysis.tokens import estimate
from casework.analysis.tool_ranking import rank
from casework.engine.limits import has_room
from casework.records.models import ModelFacts
from casework.records.tools import ToolSpec
from casework.system.home import resource_table

FIND_TOOL = "tools__find"

# Each budget is (tokens, divisor). It allows that many tokens, but at most the context window over the divisor.
_ALL = (1200, 10)
_INDEX = (500, 20)
_ACTIVATED = (20_000, 6)
_FOR_EVENTS = (4000, 16)
# In a smaller context window, the instructions show how to call events__measure, and the index names the others.
_ROOM_FOR_SOME = 12_000
# The tools that a case with sources gets from the first request, the most needed first.
_EVENT_TOOLS = (
    *("events__measure", "events__overview", "logs__query", "events__profile", "events__around", "events__process"),
    *("events__records", "events__decode", "memory__record", "logs__describe"),
)
# The tokens for the tools guessed from one message. Built-in tools have small schemas, and servers' tools do not.
_GUESSED_BUILT_IN, _GUESSED = 250, 900
_MOST_GUESSED = 3
_LOWEST_SCORE = 4.0
_NEAR_THE_BEST = 0.7


class ToolSelection(Struct, frozen=True):
    """The tools whose schemas are sent, and the index that names the others."""

    tools: tuple[ToolSpec, ...]
    index: str = ""

    @property
    def tokens(self) -> int:
        return _cost(self.tools)


def select(enabled: Sequence[ToolSpec], activated: Sequence[str], model: ModelFacts) -> ToolSelection:
    """Return the tools and the index for the next request.

    The tools keep their order, and activated tools stay in the index, so that requests change as little as possible.
    """
    always = _always(enabled, model)
    rest = {tool.name: tool for tool in enabled if tool.name not in always and tool.name != FIND_TOOL}
    if not rest:
        return ToolSelection(tuple(tool for tool in enabled if tool.name != FIND_TOOL))
    room, chosen = _share(_ACTIVATED, model), set(always)
    for tool in [rest[name] for name in reversed(activated) if name in rest]:
        # The latest is sent even if it is larger than the share by itself.
        if tool.tokens <= room or (chosen == always and tool.tokens < model.window // 3):
            chosen.add(tool.name)
            room -= tool.tokens
    index = _index(list(rest.values()), _share(_INDEX, model), FIND_TOOL in always)
    return ToolSelection(tuple(tool for tool in enabled if tool.name in chosen), index)


def guess(message: str, sources: Sequence[str], enabled: Sequence[ToolSpec], model: ModelFacts) -> list[str]:
    """Return the tools that a message names or seems to need, or that read the sources.

    The most certain is last. Blocking: call it from a thread.
    """
    always, named = _always(enabled, model), set(re.findall(r"[\w-]+__[\w-]+", message))
    kinds = {suffix.lower() for name in sources for suffix in PurePosixPath(name).suffixes[-2:] if suffix[1:].isalpha()}
    ranked = rank(message, enabled)[:_MOST_GUESSED]
    likely = [tool for tool, score in ranked if score >= max(_LOWEST_SCORE, _NEAR_THE_BEST * ranked[0][1])]
    for_files = [tool for tool in enabled if any(reads(tool, kind) for kind in kinds)][:_MOST_GUESSED]
    chosen = [tool for tool in enabled if tool.name in named and tool.name not in always]
    for_events = [name for name in _for_events(enabled, model) if name not in always] if sources else []
    always |= set(for_events)
    for tool in [*for_files, *likely]:
        room = _GUESSED if tool.origin else _GUESSED_BUILT_IN
        if tool.name not in always and tool not in chosen and _cost([*chosen, tool]) <= room:
            chosen.append(tool)
    return list(dict.fromkeys([*reversed(for_events), *(tool.name for tool in reversed(chosen))]))


def _for_events(enabled: Sequence[ToolSpec], model: ModelFacts) -> list[str]:
    if not has_room(model) and (model.slow or model.window_assumed or model.window < _ROOM_FOR_SOME):
        return []
    by_name, room = {tool.name: tool for tool in enabled}, _share(_FOR_EVENTS, model)
    tools = [by_name[name] for name in _EVENT_TOOLS if name in by_name]
    return [tool.name for end, tool in enumerate(tools, 1) if _cost(tools[:end]) <= room]


def _always(enabled: Sequence[ToolSpec], model: ModelFacts) -> set[str]:
    """Return the names of the tools that are always sent.

    These are all tools if they fit. Otherwise they are the core tools, and the servers' tools too if those are few.
    """
    share = _share(_ALL, model)
    everything = _cost([tool for tool in enabled if tool.name != FIND_TOOL]) <= share
    few = _cost([tool for tool in enabled if tool.origin]) <= share
    return {tool.name for tool in enabled if everything or tool.core or (few and tool.origin)}


def reads(tool: ToolSpec, suffix: str) -> bool:
    """Return whether the tool seems to read files with this suffix.

    `.log`, `.json` and `.txt` are too general to match on the tool's name alone.
    """
    if re.search(rf"{re.escape(suffix)}\b", f"{tool.keywords} {tool.description}".lower()):
        return True
    return suffix not in (".log", ".json", ".txt") and suffix[1:] in re.split("[_.-]", tool.original_name.lower())


def _index(tools: Sequence[ToolSpec], tokens: int, searchable: bool) -> str:
    wording, groups = resource_table("prompts/context.toml"), dict[str, list[str]]()
    for tool in tools:
        groups.setdefault(tool.integration, []).append(tool.name)

    def lines(each: int) -> list[str]:
        return [
            ", ".join(names[:each] or [f"{group}__…"])
            + (f" and {len(names) - each} more" if 0 < each < len(names) else "")
            for group, names in groups.items()
        ]

    most = max(map(len, groups.values()))
    fitting = lines(bisect_left(range(1, most + 1), True, key=lambda each: estimate("; ".join(lines(each))) > tokens))
    count = bisect_left(range(1, len(fitting) + 1), True, key=lambda end: estimate("; ".join(fitting[:end])) > tokens)
    listed = "; ".join([*fitting[:count], "…"] if count < len(fitting) else fitting)
    return Template(wording["index" if searchable else "bare_index"]).substitute(tools=listed)


def _share(limit: tuple[int, int], model: ModelFacts) -> int:
    return min(limit[0], model.window // limit[1])


def _cost(tools: Sequence[ToolSpec]) -> int:
    return sum(tool.tokens for tool in tools)
