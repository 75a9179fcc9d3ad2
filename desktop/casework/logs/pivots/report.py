"""What the workers say about their output. The main process imports this module, so it needs no DuckDB."""

from msgspec import Struct


class NearbyEvents(Struct, frozen=True):
    """How many events were found on each side of a record, and whether there are more."""

    # Where they were looked for, such as "on its host".
    scope: str
    before: int
    after: int
    more_before: bool
    more_after: bool


class ProcessFamily(Struct, frozen=True):
    """What was found of a process's tree, and of what the process did."""

    ancestors: int = 0
    descendants: int = 0
    # Whether some descendants are not listed.
    cut: bool = False
    has_logon: bool = False
    has_start: bool = False
    # The process's other events, and how many of them are listed.
    events: int = 0
    listed: int = 0
    # Whether the record names a process at all.
    named: bool = True
    # Whether the record is a logon, so that the events are those of its session.
    of_logon: bool = False


class ProfileTotals(Struct, frozen=True):
    """How many events name an account, a host or an address, and how many only mention it."""

    events: int
    mentions: int
    alerts: int
