"""The lines of a sweep's output. The claim check tells a hit from an echo by `seen`."""

from msgspec import UNSET, Struct, UnsetType


class SweepLine(Struct, frozen=True, omit_defaults=True):
    """What a sweep found for one indicator, or a part of the list that it did not search for."""

    # None for a part of the list that was not searched for. The last line has only `searched`.
    seen: bool | UnsetType | None = UNSET
    indicator: str = ""
    kind: str = ""
    events: int = 0
    first: str | None = None
    last: str | None = None
    # Of a range: the addresses in it that were seen.
    addresses: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    # The earliest records.
    refs: tuple[str, ...] = ()
    # Whether there are more addresses, hosts or sources than are listed.
    more: bool = False
    # What was searched: in short for an indicator with no hit, and in full on the last line.
    searched: str = ""
    line: int = 0
    not_understood: str = ""
    # The words of a line beside the indicators that were taken from it.
    left_out: str = ""
