"""What a redaction did, and what it could not do."""

from msgspec import Struct

from casework.records.cases import Notice


class RedactionResult(Struct, frozen=True):
    """The result of a redaction.

    Each source or output in `still_held` and `unchecked` is given as its id, its name if it has one, and the reason.
    """

    # None if the secret was in nothing that could be changed.
    notice: Notice | None
    still_held: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()

    @property
    def complete(self) -> bool:
        return self.notice is not None and not (self.still_held or self.unchecked)

    @property
    def headline(self) -> str:
        if self.still_held:
            return "The secret is still in the case"
        if self.notice is None:
            return "The secret was not found, but not everything could be checked"
        return (
            "The secret is redacted, but not everything could be checked"
            if self.unchecked
            else "The secret is redacted"
        )

    @property
    def lines(self) -> list[str]:
        return [
            self.notice.text if self.notice else "Nothing was changed.",
            *(f"Still holds the secret: {each}" for each in self.still_held),
            *(f"Could not be checked: {each}" for each in self.unchecked),
        ]
