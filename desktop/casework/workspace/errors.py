"""Unexpected errors, for both faces."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from casework.system import error_log
from casework.system.home import Home


def logging_errors(tell: Callable[[str], object]) -> AbstractContextManager[None]:
    """`tell` may be called on any thread, with what to show of an error that nothing else reports."""
    return error_log.keeping(Home.locate().error_log, lambda error: tell(unexpected(error)))


def unexpected(error: BaseException) -> str:
    return (
        f"Something failed unexpectedly. {type(error).__name__}: {str(error).removesuffix('.')}. "
        f"Where it happened is noted in {Home.locate().error_log}."
    )
