"""The integrations that ship with Casework."""

from casework.integrations import (
    decode,
    detection,
    documents,
    evidence,
    files,
    history,
    logs,
    memory,
    records,
    shell,
    tool_search,
    web,
)

BUILT_IN = (
    files.INTEGRATION,
    evidence.INTEGRATION,
    logs.INTEGRATION,
    records.INTEGRATION,
    detection.INTEGRATION,
    documents.MAIL,
    documents.PDF,
    decode.INTEGRATION,
    shell.INTEGRATION,
    web.INTEGRATION,
    memory.MEMORY,
    memory.TODO,
    history.INTEGRATION,
    tool_search.INTEGRATION,
)
