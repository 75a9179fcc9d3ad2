"""A page's own failures are told on the page."""

from casework.records.errors import CaseworkError
from casework.ui.kit.controls import Label
from casework.ui.kit.tasks import Work


async def reporting(work: Work, outcome: Label) -> None:
    try:
        await work
    except CaseworkError as error:
        outcome.say(f"✗ {error}", "bad")
