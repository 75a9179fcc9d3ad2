"""Which kind of network each of some addresses is on."""

import re
from ipaddress import ip_address
from typing import Annotated

from casework.analysis.addresses import classify, unmapped, without_port
from casework.analysis.indicators import refang
from casework.documents.output import one_line
from casework.integrations.definition import Context, about, tool
from casework.records.calls import Outcome
from casework.records.errors import ToolError
from casework.records.wording import counted, shortened


@tool("decode__address", "Classify IP addresses", lambda *_: [], keywords="internal rfc1918 routable loopback cgnat")
def classify_addresses(
    context: Context, addresses: Annotated[str, about("Separated by commas", max_length=100_000)]
) -> Outcome:
    """Say whether IP addresses are private, public or the analyst's own. Not for reputation or owner."""
    analyst = context.settings().analyst
    words = list(dict.fromkeys(re.findall(r"[^\s,;]+", refang(addresses))))
    if not words:
        raise ToolError("Give at least one IP address.")
    rows = []
    for word in words:
        bare = without_port(word)
        try:
            address = unmapped(ip_address(bare))
        except ValueError:
            raise ToolError(f"{shortened(word, 100)} is not an IP address.") from None
        own = analyst.owns(str(address)) if analyst.address_ranges else None
        rows.append({"address": bare, "class": classify(address), "own": own})
    context.write("".join(f"{one_line(row)}\n" for row in rows).encode())
    unset = " The analyst has listed no address ranges, so which are their own is unknown."
    summary = f"Classified {counted(len(rows), 'address', 'addresses')}.{unset * (not analyst.address_ranges)}"
    return Outcome(summary, counts=(len(rows),))
