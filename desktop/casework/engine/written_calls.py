"""Recognise a tool call that a model wrote into its text, where its server did not read it as a call.

Such a call is never shown as an answer. It never runs either, since the model may only have copied it from a log.
"""

import re

from casework.records.calls import CallRequest
from casework.records.conversations import StopReason, TurnOutcome
from casework.records.updates import Emit, EngineUpdate, TextDelta

PROBLEM = "The call was written as text, which cannot be read as a call. Make it as a tool call, or answer in words."
TWICE = TurnOutcome(
    StopReason.UNREADABLE_CALL,
    "The model twice wrote a tool call as text that could not be read, and gave no answer. "
    "Check that its server has tool calls switched on, or choose another model.",
)

_TOOL = r"[A-Za-z0-9-]{1,64}__[\w-]{1,64}"
# The tags and special tokens with which the common model families begin a call.
_MARKUP = (
    r"<(?:\w{1,20}:)?(?:tool_calls?|toolcall|tool_use|function_?calls?)>|<(?:function|invoke)(?:=| name=)"
    r"|<[|｜]{1,2}(?:DSML[|｜]{1,2})?(?:tool[_▁]call|function_call|python_tag|tool_list)|<start_function_call>"
    r"|\[TOOL_(?:CALLS|REQUEST)\]|```tool_(?:code|call)|functools\["
    r"|(?:<\|start\|>assistant)?(?:<\|channel\|>)?\w{0,20} ?to=functions\."
)
_NAME_KEY = r"""["'](?:name|tool|tool_name|function|action)["']\s{0,9}:\s{0,9}["'](?:functions\.)?"""
_ARGUMENTS = r"""["'](?:arguments|parameters|args)["']\s{0,9}:\s{0,9}["']?\{"""
# The same without any tag: JSON, a call as in Python, and the "Action:" of older prompts.
_BARE = (
    r"(?:```\w{0,12}\s{1,9})?(?:\[\s{0,9})?(?:"
    rf"""\{{\s{{0,20}}(?:{_NAME_KEY}[\w.-]{{1,64}}["'],\s{{0,20}}{_ARGUMENTS}|["']tool_calls["'])"""
    rf"|\{{[^\n]{{0,80}}?(?:\n[^\n]{{0,80}}?){{0,4}}?{_NAME_KEY}{_TOOL}"
    rf"|(?:functions\.)?{_TOOL}(?:\((?:\w{{1,40}}=|[{{)\"'])|:?\s{{0,9}}\{{)|Action: {{0,2}}{_TOOL})"
)
# A call begins a line or follows a sentence. Anywhere else, as within quotation marks, the text only mentions one.
_CALL = re.compile(rf"(?:^ {{0,8}}|(?<=[.!:]) {{0,2}})(?:(?P<markup>(?i:{_MARKUP}))|{_BARE})", re.MULTILINE)
_CITATION = re.compile(r"\[E\d|\{\{E\d")
_NAMES = (re.compile(_TOOL), re.compile(r"""(?:name["']?\s?[:=]\s?["']|function=|functions\.)([\w-]{1,64})"""))
_UNDECIDED = re.compile(r"\s*(?:[<`]|\{(?!\{)|\[(?!E\d)|[\w-]+__)")
_LONGEST_OPENING = 120


def split(text: str) -> tuple[str, CallRequest | None]:
    """Return the words before a written call, and that call. If there is no call, return the text and None."""
    cited = [found.start() for found in _CITATION.finditer(text)]
    fences, counted, first = 0, 0, len(text) - len(text.lstrip())
    for found in _CALL.finditer(text):
        start = found.start()
        fences, counted = fences + text.count("```", counted, start), start
        # An answer may quote a call that was planted in a log, or suggest one to the analyst. It then cites evidence.
        in_an_answer = cited and (cited[-1] > start or not found["markup"])
        if start <= first or not (fences % 2 or in_an_answer):
            written = text[start:].strip()
            named = next(filter(None, (pattern.search(written[:500]) for pattern in _NAMES)), None)
            return text[:start].rstrip(), CallRequest(named[named.lastindex or 0] if named else "unnamed", written)
    return text, None


class TextScreen:
    """Passes on a reply as it arrives, until it may be a written call. At the end, `split` decides that."""

    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self._shown, self._holding = 0, False

    def show(self, item: EngineUpdate, text: str) -> None:
        """Emit the next item of a reply, unless it must be held back. `text` is the reply's whole text so far."""
        if not isinstance(item, TextDelta):
            self._emit(item)
        elif not self._holding and (self._shown or len(text) >= _LONGEST_OPENING or not _UNDECIDED.match(text)):
            found = _CALL.search(text, max(self._shown - _LONGEST_OPENING, 0))
            self._holding = found is not None
            self.release(text[: found.start()] if found else text)

    def release(self, text: str) -> None:
        """Emit the part of the text that has not been shown."""
        if rest := text[self._shown :]:
            self._shown = len(text)
            self._emit(TextDelta(rest))
