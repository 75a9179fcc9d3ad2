"""How much of a message is read."""

from casework.records.errors import FileError

# Past these, the file is refused.
LARGEST = 150 * 10**6
MOST_PARTS = 2000
DEEPEST_PART = 50
DEEPEST_MESSAGE = 10
MOST_HEADERS = 5000
LONGEST_HEADER = 100_000

# Past these, the rest is left out, and the result says so.
BODY_SHOWN = 20_000
TEXT_SEARCHED = 5_000_000
MOST_LINKS = 2000
MOST_ARCHIVE_NAMES = 100
PDF_PAGES_SEARCHED = 20


class LimitError(FileError):
    """Unlike damage, which spoils one attachment, it refuses the whole file."""


def hold(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise LimitError(f"The message is over the limit of {limit:,} {what}. Nothing of it is reported.")


class Allowance:
    """Counts the parts of one file, through all the messages attached to it."""

    def __init__(self) -> None:
        self._parts = 0

    def take_part(self) -> None:
        self._parts += 1
        hold(self._parts, MOST_PARTS, "parts")
