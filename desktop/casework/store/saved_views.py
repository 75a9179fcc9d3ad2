"""Record the views of the events that the analyst has named."""

from casework.records.browsing import EventView
from casework.records.errors import NotFoundError, UsageError
from casework.records.formatting import now, shortened
from casework.records.marks import SavedView
from casework.store.case import Case

LONGEST_NAME = 200


def listed(case: Case) -> list[SavedView]:
    """Return the saved views in order of name."""
    return sorted(case.saved_views.where("NOT removed"), key=lambda each: each.name.casefold())


def save(case: Case, name: str, view: EventView, author: str) -> SavedView:
    """Save a view in place of any that has this name, and return it. Raises `UsageError` for a bad name."""
    if not 0 < len(name := " ".join(name.split())) <= LONGEST_NAME:
        raise UsageError(f"A view's name must have from 1 to {LONGEST_NAME} characters.")
    with case.database.transaction():
        if known := _named(case, name):
            return case.saved_views.change("saved", known.id, name=name, view=view, author=author, saved_at=now())
        return case.saved_views.add("saved", SavedView(name=name, view=view, author=author, saved_at=now()))


def remove(case: Case, name: str) -> None:
    """Remove a saved view. Raises `NotFoundError` if none has this name."""
    with case.database.transaction():
        if not (known := _named(case, name)):
            raise NotFoundError(f"This case has no saved view named {shortened(name, LONGEST_NAME)}.")
        case.saved_views.change("removed", known.id, removed=True)


def _named(case: Case, name: str) -> SavedView | None:
    return next((each for each in listed(case) if each.name.casefold() == " ".join(name.split()).casefold()), None)
