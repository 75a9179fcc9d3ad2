"""The tools that go on from one record, account, host or address."""

import json
from collections.abc import Generator
from functools import partial
from ipaddress import ip_network
from typing import Annotated, Any, Literal

import msgspec

from casework.integrations.decode.encoded_text import LONGEST, MOST_RESULTS, readable_layers
from casework.integrations.definition import ToolContext, about, tool
from casework.integrations.logs import EventsCall, reads_events
from casework.logs.browsing.filter_text import field_named
from casework.logs.browsing.triage import last_triage, triage_matches
from casework.logs.measuring.request import Wanted, measure_request
from casework.logs.pivots.report import NearbyEvents, ProcessFamily, ProfileTotals
from casework.records.browsing import OWN_FIELD
from casework.records.calls import ToolOutcome
from casework.records.errors import UsageError
from casework.records.facts import Measure
from casework.records.formatting import counted, shortened
from casework.records.logs import RecordRef

Ref = Annotated[str, about("Such as S3:1042")]
Time = Annotated[str, about("ISO 8601, UTC")]

_SHORTEST_ENCODED = 12
# These repeat fields of the record, and their names are the same in every log.
_DECODED_COLUMNS = ("command", "target")


@tool("events__around", "Events around a record", reads_events, keywords="before after next context nearby then")
def around(
    context: ToolContext,
    ref: Ref,
    count: Annotated[int, about("On each side", ge=1, le=500)] = 15,
    where: Annotated[dict[str, Any], about("As in events__measure")] = {},  # noqa: B006 (never changed)
    all_hosts: bool = False,
) -> ToolOutcome:
    """List what happened just before and after a record, on its host."""
    try:
        # This type's schema is long, and events__measure sends it already.
        conditions = msgspec.convert(where, dict[str, Wanted | list[Wanted]])
    except msgspec.ValidationError as error:
        raise UsageError("Each value of `where` must be a text, a number, or a list of those.") from error
    wanted, call = measure_request(Measure.LIST, "", conditions, "", "", "").filter, EventsCall(context)
    found: NearbyEvents = call.run(partial(_nearby, _parsed(ref), count, wanted, all_hosts, call.table))
    sides = [side for side, more in (("earlier", found.more_before), ("later", found.more_after)) if more]
    more = f" There are more {' and '.join(sides)}: narrow them with where, or go on from an end." if sides else ""
    summary = f"The record, with {counted(found.before, 'event')} before it and {found.after:,} after, {found.scope}."
    return call.outcome(summary + more, found.before + 1 + found.after, found.before, found.after)


@tool("events__process", "Process tree", reads_events, keywords="parent child ancestors spawned launched lineage")
def process(context: ToolContext, ref: Ref) -> ToolOutcome:
    """Give a record's process with its ancestors and descendants, and what it did. Also takes the ref of a logon."""
    call = EventsCall(context)
    found: ProcessFamily = call.run(partial(_process_family, _parsed(ref), call.table))
    unlisted = f"Only {found.listed:,} of those events are listed." * (found.listed < found.events)
    if found.of_logon:
        summary = f"That record is a logon, and {counted(found.events, 'event')} of its host have its id. {unlisted}"
        return call.outcome(summary.strip(), found.events)
    if not found.named:
        return call.outcome("That record has no process id. Try events__around.", int(found.has_logon))
    family = f"{counted(found.ancestors, 'ancestor')} and {counted(found.descendants, 'descendant')}"
    sentences = [
        f"The logs show {family} of the process, and {counted(found.events, 'other event')} of it.",
        "It may have more descendants: call this on one of those listed." * found.cut,
        unlisted,
        "Its logon was not found." * (not found.has_logon),
    ]
    counts = (found.ancestors, found.descendants, found.events)
    return call.outcome(" ".join(filter(None, sentences)), *counts, found_some=found.has_logon or found.has_start)


@tool("events__profile", "Profile", reads_events, keywords="everything about pivot user ip machine activity who")
def profile(
    context: ToolContext,
    kind: Literal["account", "host", "address"],
    name: Annotated[str, about("In any spelling", min_length=1, max_length=1000)],
    after: Time = "",
    before: Time = "",
) -> ToolOutcome:
    """Sum up one account, host or IP address: first and last, alerts, actions, logins, and what it is seen with."""
    if not name.strip():
        raise UsageError(f"Give the {kind}.")
    if kind == "address":
        try:
            ip_network(name.strip(), strict=False)
        except ValueError as error:
            raise UsageError(
                "That is no IP address or range. For a domain, use events__measure with `text`."
            ) from error
    span, call = measure_request(Measure.LIST, "", {}, "", after, before).filter, EventsCall(context)
    triage = last_triage(context.case)
    # After a change, the refs of the last triage may name other records.
    matches = triage_matches(context.case) if triage and triage.index_key == call.index_key else None
    found: ProfileTotals = call.run(partial(_profile, kind, name.strip(), span, matches, call.table))
    sentences = [
        f"{counted(found.events, 'event')} of the {kind}, and {found.mentions:,} more that mention it,",
        f"in {call.table.coverage.extent}.",
        f"{counted(found.alerts, 'rule')} matched them." if matches else "No triage of these sources gives alerts.",
        "Network logs name a host by its address, so profile that too." * (kind == "host"),
        "A group's ref is its first record." if found.events or found.mentions else call.loaded.caveats.strip(),
    ]
    return call.outcome(" ".join(filter(None, sentences)), found.events, found.mentions)


@tool("events__decode", "Decode a record", reads_events, keywords="base64 encodedcommand powershell obfuscated hex")
def decode(
    context: ToolContext, ref: Ref, field: Annotated[str, about("A column or fields.NAME. By default, all")] = ""
) -> ToolOutcome:
    """Decode the base64, hex, URL encoding or encoded PowerShell in a record, with no retyping."""
    call, ref = EventsCall(context), _parsed(ref)
    values: dict[str, str] = call.run(partial(_values, ref))
    own = json.loads(values.pop("fields", "{}"))
    own = {OWN_FIELD + name: each if isinstance(each, str) else json.dumps(each) for name, each in own.items() if each}
    if field := field.strip():
        name = (field_named(field) or OWN_FIELD + field).lower()
        if not (texts := {key: text for key, text in (values | own).items() if key.lower() == name}):
            raise UsageError(f"{ref} has no value in that field. It has: {shortened(', '.join(values | own), 900)}.")
    else:
        texts = {name: values[name] for name in _DECODED_COLUMNS if name in values} | own
        texts["raw"] = "" if own else values.get("raw", "")
        # A short value or a number often happens to be valid hex or base64.
        texts = {name: text for name, text in texts.items() if len(text) >= _SHORTEST_ENCODED and not text.isdigit()}
    rows: dict[str, dict[str, str]] = {}
    cut = False
    for name, text in texts.items():
        context.check_cancelled()
        layers = readable_layers(text)
        cut = cut or len(text) > LONGEST or len(layers) == MOST_RESULTS
        for steps, decoded in layers:
            rows.setdefault(decoded, {"ref": ref, "field": name, "encoding": steps, "decoded": decoded})
    context.write(msgspec.json.Encoder().encode_lines(rows.values()))
    summary = f"Decoded {counted(len(rows), 'layer')}. Nothing was run." if rows else "No known encoding was found."
    limit = f" More may be encoded, past the limit of {LONGEST:,} characters or {MOST_RESULTS} layers in a field."
    return call.outcome(summary + limit * cut, len(rows), partial=cut)


def _parsed(ref: str) -> str:
    return str(RecordRef.parse(ref))


# These run in a worker, which alone may import DuckDB.


def _nearby(*arguments: Any) -> Generator[bytes, None, NearbyEvents]:
    from casework.logs.pivots.nearby import nearby

    return nearby(*arguments)


def _process_family(*arguments: Any) -> Generator[bytes, None, ProcessFamily]:
    from casework.logs.pivots.process import process_family

    return process_family(*arguments)


def _profile(*arguments: Any) -> Generator[bytes, None, ProfileTotals]:
    from casework.logs.pivots import profile

    return profile.profile(*arguments)


def _values(ref: str, connection: Any) -> Generator[bytes, None, dict[str, str]]:
    from casework.logs.pivots.rows import record_values

    yield from ()
    return record_values(connection, ref)
