"""Decide which indices a call may search: first by their names, and then by what the cluster resolves them to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from casework.integrations.siem.cluster import SiemClient, expands_to_hidden
from casework.records.errors import ToolError, UsageError
from casework.records.formatting import shortened
from casework.records.services import OutOfBoundsError
from casework.records.settings import INDEX_PATTERN

_MOST_NAMED = 50


@dataclass
class AllowedIndices:
    """The indices that a call's patterns resolve to and that it may search."""

    # What the cluster is asked to search.
    names: list[str] = field(default_factory=list)
    # Each index, alias and data stream in that, with its kind.
    members: dict[str, str] = field(default_factory=dict)
    # Aliases that a pattern matched, but that lead to an index which is not allowed.
    excluded_aliases: set[str] = field(default_factory=set)


def requested(text: str, allowed: Sequence[str]) -> list[str]:
    """Return the names and patterns in `text`. No name, or a lone *, means all that are allowed.

    Raises `UsageError` if a name is invalid, or `OutOfBoundsError` if it is not allowed.
    """
    if text.strip() in ("", "*"):
        return list(allowed)
    names = list(dict.fromkeys(name.strip() for name in text.split(",")))
    if len(names) > _MOST_NAMED:
        raise UsageError(f"A call can name at most {_MOST_NAMED} indices. Use a pattern with *.")
    for name in names:
        if not INDEX_PATTERN.fullmatch(name):
            raise UsageError(
                f"{shortened(name, 80)!r} is not an index's name or a pattern with *, in lower case. "
                "Exclusions, date math and other clusters cannot be named."
            )
        # The name's own * is matched only by a * of the allowed pattern, so every index that it matches is allowed.
        if not _matches(name, allowed):
            reason = f"{name} is not within the allowed indices, which are {', '.join(allowed)}."
            raise OutOfBoundsError("index_not_allowed", reason)
    return names


async def resolve_indices(cluster: SiemClient, patterns: Sequence[str]) -> AllowedIndices:
    """Ask the cluster to resolve the patterns, and return the indices that may be searched.

    Raises `ToolError` if there are none, so that a search of no index cannot look like a search that found nothing.
    """
    allowed, found = cluster.settings.indices, AllowedIndices()
    # Always as patterns, since versions differ on whether a missing name is an error.
    resolved = await cluster.resolve([re.sub(r"\*+$|$", "*", pattern, count=1) for pattern in patterns])
    groups = {"index": resolved.indices, "alias": resolved.aliases, "data stream": resolved.data_streams}
    kinds = {each.name: kind for kind, group in groups.items() for each in group}
    # An alias that the analyst listed by its very name is allowed, wherever it leads.
    excluded_aliases = {
        alias.name
        for alias in resolved.aliases
        if alias.name not in allowed and not all(_matches(index, allowed) for index in alias.indices)
    }
    hidden = {index.name for index in resolved.indices if "hidden" in index.attributes}
    # The cluster's own data, such as its users, and the parts of data streams. Only a leading dot asks for these.
    internal = {name for name, kind in kinds.items() if name.startswith(".") and (name in hidden or kind != "index")}
    for pattern in patterns:
        matched = {name for name in kinds if _matches(name, [pattern])}
        if not pattern.startswith("."):
            matched -= internal
        usable = sorted(matched - excluded_aliases)
        if not usable and list(patterns) != list(allowed):
            fault = "leads to an index that is not allowed" if matched else "matches no open index"
            raise ToolError(f"{pattern} {fault}. Use siem__indices to see what there is.")
        found.names += usable if matched & excluded_aliases or not usable else [pattern]
        found.members |= {name: kinds[name] for name in usable}
        found.excluded_aliases |= matched & excluded_aliases
    if not expands_to_hidden(found.names):
        found.names += sorted((hidden & found.members.keys()) - set(found.names))
    if not found.names:
        raise ToolError(f"The cluster has no open index among the allowed ones, which are {', '.join(allowed)}.")
    return found


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
