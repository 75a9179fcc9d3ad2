"""Keeping a library from importing what it would merely like to have."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def hiding(*modules: str) -> Iterator[None]:
    """In the block, those that are not loaded yet seem not to be installed."""
    hidden = [name for name in modules if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in hidden:
            del sys.modules[name]
