"""The results of a search over all cases."""

from pathlib import Path

from msgspec import Struct

from casework.records.cases import CaseEntry, Tlp


class SearchHit(Struct, frozen=True):
    """One match, with the ids that are needed to open it."""

    folder: Path
    case_title: str
    tlp: Tlp
    # "case", "conversation", "message", or one of `records.memory.NOUNS`.
    noun: str
    id: str
    # One line around the match.
    excerpt: str
    # Set for a conversation and a message.
    conversation: str | None = None
    # Set for a message.
    turn: str | None = None


class SearchResults(Struct, frozen=True):
    """The matches of one search, and the cases that it had to skip."""

    hits: tuple[SearchHit, ...] = ()
    # Whether there are matches beyond `hits`.
    more: bool = False
    # The cases that could not be read, each with its problem.
    skipped: tuple[CaseEntry, ...] = ()


class CrossCaseMatches(Struct, frozen=True):
    """The other cases in which this case's entities also appear."""

    # By the entity's id in this case, one hit for each other case. An entity seen nowhere else is left out.
    hits: dict[str, tuple[SearchHit, ...]]
    skipped: tuple[CaseEntry, ...] = ()
