"""Log and describe unexpected errors, for both front ends."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from casework.system import error_log
from casework.system.home import Home


def logging_errors(tell: Callable[[str], object]) -> AbstractContextManager[None]:
    """Return a context that logs the errors which nothing else reports.

    `tell` receives the message to show for each, and may be called on any thread.
    """
    return error_log.logging_errors(Home.locate().error_log, lambda error: tell(unexpected(error)))


def unexpected(error: BaseException) -> str:
    """Return the message to show for an unexpected error."""
    return (
        f"Something failed unexpectedly. {type(error).__name__}: {str(error).removesuffix('.')}. "
        f"Where it happened is noted in {Home.locate().error_log}."
    )
