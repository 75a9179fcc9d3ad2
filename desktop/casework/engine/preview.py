"""Build the preview that the model sees from a call's saved output.

A preview has a token limit. The output in it is inside a fence, which is a pair of lines that mark it as untrusted.
"""

import hashlib
import json
import math
import re
import secrets
from bisect import bisect_right
from collections.abc import Sequence
from itertools import islice
from string import Template

from msgspec import Struct

from casework.analysis.fact_output import gives_fact
from casework.analysis.tokens import estimate
from casework.engine.credential_mask import CredentialMask
from casework.records.calls import Call, CallStatus
from casework.records.formatting import byte_size, counted, shortened
from casework.records.jobs import Job
from casework.store.case import Case
from casework.system.files import blocks
from casework.system.home import resource_table
from casework.system.text import TextLine, lines_from

_CHARACTERS_PER_TOKEN = 6
_ERROR_LENGTH = 1000
_LINES_OF_A_FACT = {"first": 4, "last": 4, "count": 21, "sum": 11, "top": 26, "distinct": 51}
# A PNG's first zero byte is on its third line. One further down is more likely damage in a log.
_BINARY_WITHIN_LINES = 3
_BINARY_WITHIN_COLUMNS = 600
_NUMBERED_LINE = re.compile(r"^\d+\| ", re.MULTILINE)
# A local server turns these into real role and tool markers, wherever they are in a message.
_CHAT_MARKUP = re.compile(
    r"<(?=[|｜]|/?(?:tool_call|tool_response|think|s|start_of_turn|end_of_turn)>)|\[(?=/?(?:INST|TOOL_[A-Z]+)\])"
)
_EMBEDDED = re.compile(r"data:([\w.+/-]{1,100});base64,[A-Za-z0-9+/=]*$")


class OutputPreview(Struct, frozen=True):
    """The text that the model is sent for a call, and whether some of the output was left out."""

    text: str
    truncated: bool


class _Excerpt(Struct, frozen=True):
    lines: list[str]
    # What was left out and how to get it, or "" if nothing was.
    rest: str = ""


def build(case: Case, call: Call, tokens: int, mask: CredentialMask) -> OutputPreview:
    """Return the preview of a call: its status, the start of its output, and what the model should do next."""
    summary, error, excerpt = _contents(case, call, tokens, mask)
    step = "fact" if gives_fact(call) else call.status
    parts = [
        f"{call.id} {call.status}. {summary}".strip(),
        fenced("\n".join(error + excerpt.lines)) if error or excerpt.lines else "",
        excerpt.rest,
        _wording("source_partial") if call.partial else "",
        Template(resource_table("prompts/results.toml")["next"][step]).substitute(id=call.id),
    ]
    return OutputPreview("\n".join(filter(None, parts)), truncated=bool(excerpt.rest))


def of_instructions(case: Case, call: Call, tokens: int, mask: CredentialMask) -> OutputPreview:
    """Return the preview of a skill or a prompt. The model should follow it, so it is not marked as untrusted."""
    excerpt = _excerpt(case, call, tokens, mask)
    text = escape_chat_markup("\n".join(line.partition("| ")[2] for line in excerpt.lines))
    return OutputPreview("\n".join(filter(None, [mask.over(call.summary), text, excerpt.rest])), bool(excerpt.rest))


def job_notice(job: Job) -> str:
    return _wording("job_began", id=job.call, job=job.id)


def of_job(case: Case, call: Call, tokens: int, mask: CredentialMask) -> OutputPreview:
    built = build(case, call, tokens, mask)
    return OutputPreview(_wording("job_ended", job=call.job or "", result=built.text), built.truncated)


def of_command(text: str, results: Sequence[str], *, for_assignment: bool = False) -> str:
    result = "\n".join([stably_fenced(text), *results] if text else results)
    return _wording("gathered" if for_assignment else "command", result=result)


def omits_binary(case: Case, call: Call) -> bool:
    """Return whether the part of the saved output that the preview covers has binary data, which may be an image.

    Blocking: call it from a thread.
    """
    # The preview of a job only says that it began.
    if call.job or not call.size:
        return False
    covered = len(_NUMBERED_LINE.findall(call.preview or "")) if call.truncated else call.lines
    with case.output(call).open() as stream:
        lines = islice(lines_from(blocks(stream), width=_BINARY_WITHIN_COLUMNS), max(covered, _BINARY_WITHIN_LINES))
        return any(_is_binary(line) or (line.number <= covered and _EMBEDDED.match(line.text)) for line in lines)


def reference(call: Call) -> str:
    """Return the short text with the evidence id that replaces a preview which no longer fits."""
    return _wording("folded", id=call.id, status=call.status, summary=call.summary)


def fenced(data: str) -> str:
    """Mark text as untrusted, with a fence that holds a random mark.

    The mark is chosen after the text exists, so the text cannot forge the closing line.
    """
    while (mark := secrets.token_hex(4)) in data:
        continue
    return _between(mark, data)


def stably_fenced(data: str) -> str:
    """Do the same as `fenced`, but always give the same result for the same text.

    The mark is the hash of the text, which the text cannot contain.
    """
    return _between(hashlib.sha256(data.encode(errors="replace")).hexdigest()[:16], data)


def inside_fence(text: str) -> str:
    """Return the untrusted data of a preview without the text around it, or "" if it has none."""
    opening, closing = _wording("opening", mark="([0-9a-f]*)"), _wording("closing", mark=r"\1")
    found = re.search(rf"^{opening}\n(.*)\n{closing}$", text, re.MULTILINE | re.DOTALL)
    return found[2] if found else ""


def escape_chat_markup(data: str) -> str:
    """Put a space into each chat template marker, so that a model server reads it as ordinary text."""
    return _CHAT_MARKUP.sub(lambda found: found[0] + " ", data)


def _between(mark: str, data: str) -> str:
    return f"{_wording('opening', mark=mark)}\n{escape_chat_markup(data)}\n{_wording('closing', mark=mark)}"


def _contents(case: Case, call: Call, tokens: int, mask: CredentialMask) -> tuple[str, list[str], _Excerpt]:
    """Return the summary, the error or the details of the notes, and the excerpt.

    An error can quote a server and a note can quote a log, so they are untrusted data too.
    """
    error = [shortened(mask.over(call.error), _ERROR_LENGTH)] if call.error else []
    if call.status is CallStatus.STALE:
        return "", error, _Excerpt([])
    error += [shortened(mask.over(detail), _ERROR_LENGTH) for detail in call.note_details]
    return mask.over(call.summary), error, _excerpt(case, call, tokens, mask) if call.size else _Excerpt([])


def _excerpt(case: Case, call: Call, tokens: int, mask: CredentialMask) -> _Excerpt:
    shown: list[str] = []
    total = f"{counted(call.lines, 'line')} of output ({byte_size(call.size)})"
    widest, most_lines = tokens * _CHARACTERS_PER_TOKEN, _most_lines(call)
    with case.output(call).open() as stream:
        # Read past what can be shown, so that a credential is masked whole before the line is cut through it.
        for line in lines_from(blocks(stream), width=widest + mask.longest):
            if _is_binary(line):
                return _Excerpt([], _wording("binary", size=byte_size(call.size)))
            if embedded := _EMBEDDED.match(line.text):
                line = TextLine(line.number, _wording("embedded", kind=embedded[1]))
            text = mask.over(line.text, excerpt=bool(call.origin) or call.partial)
            numbered = f"{line.number}| {text}"
            if (cost := _cost(numbered)) <= tokens and not line.cut and len(shown) < most_lines:
                shown.append(numbered)
                tokens -= cost
            elif shown:
                span, how = f"lines 1-{len(shown)}", f"start_line {line.number}"
                return _Excerpt(shown, _wording("partial", id=call.id, shown=span, total=total, how=how))
            else:
                width = bisect_right(range(1, min(len(text), widest)), tokens, key=lambda n: _cost(f"1| {text[:n]}"))
                span, how = f"the first {width} characters", f"column {width + 1}"
                rest = _wording("partial", id=call.id, shown=span, total=total, how=how)
                return _Excerpt([f"1| {text[:width]}"], rest)
    return _Excerpt(shown)


def _most_lines(call: Call) -> float:
    """Return how many lines to show at most. The records behind a count are examples, but those of a list are not."""
    measure = json.loads(call.arguments_raw).get("measure") if gives_fact(call) else None
    return _LINES_OF_A_FACT.get(str(measure), math.inf)


def _is_binary(line: TextLine) -> bool:
    return line.number <= _BINARY_WITHIN_LINES and "\0" in line.text


def _cost(line: str) -> int:
    return max(estimate(f"{line}\n") + 1, len(line) // _CHARACTERS_PER_TOKEN)


def _wording(name: str, **values: str) -> str:
    return Template(resource_table("prompts/results.toml")[name]).substitute(values)
