"""What Windows means by an event id, a logon type or a failure's status code."""

import re
from collections.abc import Iterator
from typing import Annotated, Literal

from casework.documents.output import one_line
from casework.integrations.definition import Context, about, tool
from casework.records.calls import Outcome, Status
from casework.records.errors import ToolError
from casework.records.wording import counted
from casework.system.home import resource_table

Kind = Literal["event", "logon_type", "status"]

_CODE = re.compile(r"(?i)(?P<hex>0x[0-9a-f]{1,16}|c[0-9a-f]{7})|-?[0-9]{1,10}")


@tool("decode__windows", "Explain Windows code", lambda *_: [], keywords="eventid sysmon substatus kerberos meaning")
def explain(
    context: Context, code: Annotated[str, about("Such as 4625 or 0xC000006A")], kind: Kind = "event"
) -> Outcome:
    """Explain a Windows event id, logon type or logon failure status. Not for searching a log."""
    if not (found := _CODE.fullmatch(code.strip())):
        raise ToolError("Give one number, such as 4625 or 0xC000006A.")
    # Some exports print a status as a signed number.
    number = int(found[0], 16 if found["hex"] else 10) % 2**32
    # No event id is written in hex.
    rows = list(_meanings("status" if found["hex"] and kind == "event" else kind, number))
    context.write("".join(f"{one_line(row)}\n" for row in rows).encode())
    if not rows:
        return Outcome("That code is unknown to Casework's list. This says nothing of its importance.", Status.EMPTY)
    which = " The log that the event came from decides which applies." * (kind == "event" and not found["hex"])
    return Outcome(f"{counted(len(rows), 'meaning')}, from Casework's list and not from the case.{which}")


def _meanings(kind: Kind, number: int) -> Iterator[dict[str, str]]:
    key = f"0x{number:X}" if kind == "status" else str(number)
    for source, meanings in resource_table("decode/windows.toml")[kind].items():
        if key in meanings:
            # The code is not repeated: "event N" in an output would read as an event that was seen.
            yield {"source": source, "meaning": meanings[key]}
