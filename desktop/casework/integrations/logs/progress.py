"""What a worker says of a load as it goes."""

import msgspec
from msgspec import Struct


class Step(Struct, frozen=True):
    """How far a load has come."""

    text: str
    fraction: float | None = None

    @property
    def encoded(self) -> bytes:
        return msgspec.json.encode(self)
