"""The tool that extracts the indicators from a text, a file or earlier evidence."""

import re
from collections import Counter
from collections.abc import Generator
from functools import lru_cache, partial
from itertools import chain
from typing import Annotated

from msgspec.structs import replace

from casework.analysis import indicators
from casework.analysis.indicators import IndicatorKind
from casework.analysis.search import BARE_RETURNS
from casework.documents.mail.links import host_of
from casework.documents.output import one_line
from casework.integrations.definition import ToolContext, about, tool
from casework.integrations.documents import parse_file
from casework.integrations.files.paths import reads_path
from casework.records.calls import Call, CallStatus, Effect, EffectKind, ToolOutcome
from casework.records.errors import FileError, ToolError
from casework.records.formatting import byte_size, counted
from casework.records.interfaces import Arguments
from casework.store.blobs import Blob
from casework.store.case import Case
from casework.system import workers
from casework.system.text import decode

LARGEST = 50 * 10**6

_JSON_ESCAPE = re.compile(r"""\\(["\\/nrt]|u0026)""")
_UNESCAPED = {"/": "/", "u0026": "&"}
_NOT_TEXT = " Part of it is not text, so some may be missed. Archives, PDFs and mail are not unpacked."


def _effects(arguments: Arguments, case: Case) -> list[Effect]:
    if arguments.get("path"):
        return reads_path(arguments, case)
    return [Effect(EffectKind.READ_CASE, arguments["id"])] if arguments.get("id") else []


@tool("decode__indicators", "Extract indicators", _effects, keywords="ioc iocs extract defang observables harvest")
def extract(
    context: ToolContext,
    path: str = "",
    id: Annotated[str, about("Earlier evidence, such as E3")] = "",  # noqa: A002 (as in evidence__read)
    text: str = "",
) -> ToolOutcome:
    """Extract and defang the IPs, domains, URLs, emails and hashes in one of path, id or text. Not for reputation."""
    if sum(map(bool, (path, id, text))) != 1:
        raise ToolError("Give exactly one of path, id and text.")
    if path:
        return parse_file(context, path, _listing, LARGEST)
    if text:
        output, outcome = _listing(text.encode(errors="replace"))
        context.write(output)
        return outcome
    call = context.case.calls.get(id)
    blob = context.case.output(call)
    if blob.size > LARGEST:
        raise FileError(f"{call.id} is {byte_size(blob.size)}, over this tool's limit of {byte_size(LARGEST)}.")
    return workers.stream(partial(_of_evidence, call, blob), context.write, context.on_stop)


def _of_evidence(call: Call, blob: Blob) -> Generator[bytes, None, ToolOutcome]:
    output, outcome = _listing(b"".join(blob.checked(call.sha256, call.id)))
    yield output
    summary = outcome.summary + ("" if call.status.succeeded else f" The status of {call.id} is {call.status}.")
    return replace(outcome, summary=summary, partial=outcome.partial or call.partial, origin=call.id)


def _listing(data: bytes) -> tuple[bytes, ToolOutcome]:
    text = decode(data)
    lines = text.removesuffix("\n").split("\n") if text else []
    counts: Counter[tuple[IndicatorKind, str]] = Counter()
    first_lines: dict[tuple[IndicatorKind, str], int] = {}
    # No indicator holds a space, and a log repeats most of its words.
    in_word = lru_cache(maxsize=50_000)(_in_word)
    for number, line in enumerate(lines, 1):
        for key in chain.from_iterable(map(in_word, _words(line))):
            counts[key] += 1
            first_lines.setdefault(key, number)
    rows = (
        {"kind": kind, "value": value, "count": count, "first_line": first_lines[kind, value]}
        | {"defanged": indicators.defang(value) if kind is not IndicatorKind.DOMAIN else value.replace(".", "[.]")}
        for (kind, value), count in counts.most_common()
    )
    kinds = Counter(kind for kind, _ in counts)
    by_kind = f": {', '.join(f'{count:,} {kind}' for kind, count in kinds.most_common())}" if counts else ""
    binary = "\0" in text
    doubts = (_NOT_TEXT if binary else "") + (BARE_RETURNS if text.count("\r") > len(lines) else "")
    outcome = ToolOutcome(
        f"{counted(len(counts), 'different indicator')} in {counted(len(lines), 'line')}{by_kind}.{doubts}",
        CallStatus.OK if counts else CallStatus.EMPTY,
        partial=binary,
        counts=(len(counts), len(lines), *kinds.values()),
    )
    return "".join(f"{one_line(row)}\n" for row in rows).encode(), outcome


def _words(line: str) -> list[str]:
    if "\\" in line and line.lstrip().startswith(("{", "[", '"')):
        line = _JSON_ESCAPE.sub(lambda found: _UNESCAPED.get(found[1], " "), line)
    return line.split()


def _in_word(word: str) -> list[tuple[IndicatorKind, str]]:
    keys = []
    for found in indicators.find(word):
        keys.append((found.kind, found.value))
        if found.kind is IndicatorKind.URL and (host := host_of(found.value)):
            address = indicators.parse(host)
            keys.append((address.kind if address else IndicatorKind.DOMAIN, host))
    return keys
