"""Complete the fields of a hit of Elasticsearch or OpenSearch."""

from collections.abc import Callable

from casework.logs.fields import Fields
from casework.logs.parser import LogFile


def preparer(_: LogFile) -> Callable[[Fields], Fields]:
    """Return the function that takes each single value under `fields` out of the list that the cluster puts it in."""
    return lambda fields: {
        name: value[0] if type(value) is list and len(value) == 1 and name.startswith("fields.") else value
        for name, value in fields.items()
    }
