"""The tools that work on the case's sources and on this computer's files."""

from casework.integrations.files import changing, reading, searching
from casework.records.interfaces import Integration
from casework.store.case import Case

INTEGRATION = Integration[Case](
    name="files",
    title="Files",
    system="local files",
    tools=(
        searching.search,
        reading.read,
        reading.list_folder,
        reading.hash_file,
        changing.write,
        changing.move,
        changing.delete,
    ),
)
