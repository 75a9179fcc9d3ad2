"""Guide a small model: offer few tools and only files that exist, and give one instruction after each result.

This decides only what the model is offered and told. Policy alone decides what may run, as with any model.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from string import Template
from typing import Any

from msgspec.structs import replace

from casework.analysis.tool_ranking import changes, is_question, rank
from casework.engine import tool_selection
from casework.engine.tool_selection import ToolSelection
from casework.records.calls import Call, CallStatus
from casework.records.cases import Source
from casework.records.formatting import shortened
from casework.records.tools import ToolSpec
from casework.system.home import resource_table

_MOST_OF_SERVERS = 3
_MOST_ACTIVATED = 4
_MOST_CHOICES = 30
_NEAR_THE_BEST = 0.6
_BYTES_A_TOKEN, _TOKENS_A_LINE = 3, 6
_LONGEST_QUESTION = 300


@dataclass
class SmallModelGuide:
    """Chooses the tools for a small model and tells it what to do next, during one turn."""

    question: str
    sources: Sequence[Source]
    preview_tokens: int
    has_history: bool
    # How the next reply must begin, once it is time to answer.
    opening: str = ""
    _offered: ToolSelection = field(default_factory=lambda: ToolSelection(()))
    _answering_from: str = ""
    _picked: list[str] = field(default_factory=list)
    # The sources that this turn has looked at.
    _seen: set[str] = field(default_factory=set)

    def pick(self, enabled: Sequence[ToolSpec]) -> None:
        """Choose the tools to offer besides those that read the case's files. Blocking: call it from a thread."""
        usable = [tool for tool in enabled if tool.origin or tool.integration not in _wording()["only_by_name"]]
        ranked = [pair for pair in rank(self.question, usable) if not (is_question(self.question) and changes(pair[0]))]
        of_servers = [] if self._named else [pair for pair in ranked if pair[0].origin]
        picked = [tool for tool, score in of_servers[:_MOST_OF_SERVERS] if score >= _NEAR_THE_BEST * of_servers[0][1]]
        verb = "".join(self.question.lower().split()[:1])
        by_verb = [
            tool for tool, _ in ranked if verb in tool.name.split("__") and tool.name != tool_selection.FIND_TOOL
        ]
        picked += by_verb[:1]
        if not (picked or self.sources):
            picked += [tool for tool, _ in ranked[:1]]
        self._picked = [tool.name for tool in picked] + re.findall(r"[\w-]+__[\w-]+", self.question)

    def select(self, enabled: Sequence[ToolSpec], activated: Sequence[str]) -> ToolSelection:
        """Return the tools for the next request.

        Once it is time to answer they stay unchanged, so that the server's prompt cache stays valid.
        """
        if not self.opening:
            self._offered = self._fitting(enabled, activated)
        return self._offered

    def _fitting(self, enabled: Sequence[ToolSpec], activated: Sequence[str]) -> ToolSelection:
        if self.has_history and self._question_is("recalling") and not self._named:
            return ToolSelection(())
        paths: dict[str, list[str]] = {}
        for source in self._unseen or self._named or self.sources:
            for tool in self._readers(source, enabled):
                paths.setdefault(tool, []).append(source.name)
        if self._names_other_files:
            paths |= {_wording()["search"]: [], _wording()["read"]: []}
        wanted = {*paths, *self._picked, *activated[-_MOST_ACTIVATED:]}
        return ToolSelection(
            tuple(_simplified(tool, paths.get(tool.name, ())) for tool in enabled if tool.name in wanted)
        )

    def after_call(self, call: Call, summary: str) -> str:
        """Take note of a call of this turn, and return the instruction that ends its preview."""
        read = {each.sha256 for each in call.reads}
        self._seen |= {source.name for source in self.sources if source.sha256 in read}
        step, wording = self._step_after(call), _wording()
        # A skill or a server's prompt has steps of its own.
        if not self.question.startswith("/"):
            self.opening = Template(wording["opening"].get(step, "")).substitute(id=call.id)
            self._answering_from = call.id if self.opening and call.status is CallStatus.OK else ""
        return Template(wording["next"][step]).substitute(
            summary=summary,
            question=shortened(self.question, _LONGEST_QUESTION),
            source=", ".join(source.name for source in self._unseen),
        )

    def require_new_answer(self) -> None:
        """Change how the reply must begin after an answer with unsupported values, or the model would repeat it."""
        if self._answering_from:
            self.opening = Template(_wording()["opening"]["doubted"]).substitute(id=self._answering_from)

    def _step_after(self, call: Call) -> str:
        if call.status is not CallStatus.OK:
            return {CallStatus.EMPTY: "empty", CallStatus.INVALID: "invalid"}.get(call.status, "failed")
        if self._unseen and self._seen:
            return "onward"
        return "counted" if self._question_is("counting") else "ok"

    @cached_property
    def _named(self) -> list[Source]:
        """Return the sources that the question names. If there are none, match their names without the suffix."""
        paths = [(source, PurePosixPath(source.name)) for source in self.sources]
        by_name = [source for source, path in paths if _mentions(self.question, path.name)]
        return by_name or [source for source, path in paths if _mentions(self.question, path.stem)]

    @property
    def _unseen(self) -> list[Source]:
        return [source for source in self._named if source.name not in self._seen]

    @property
    def _names_other_files(self) -> bool:
        rest = self.question.lower()
        for source in self.sources:
            rest = rest.replace(source.name.lower(), "").replace(PurePosixPath(source.name).name.lower(), "")
        return bool(re.search(_wording()["signs"]["path"], rest))

    def _readers(self, source: Source, enabled: Sequence[ToolSpec]) -> list[str]:
        kind = PurePosixPath(source.name).suffix.lower()
        special = [tool.name for tool in enabled if kind and tool_selection.reads(tool, kind)]
        if special and kind not in _wording()["text_kinds"]:
            return special
        is_short = source.size // _BYTES_A_TOKEN + source.lines * _TOKENS_A_LINE <= self.preview_tokens
        return [_wording()["read" if is_short and not self._question_is("counting") else "search"]]

    def _question_is(self, sign: str) -> bool:
        return bool(re.search(_wording()["signs"][sign], self.question))


def instructions() -> str:
    return str(_wording()["instructions"])


def without_instructions(line: str) -> str:
    """Replace text that looks like an instruction. A small model obeys any text, even if it is marked as untrusted."""
    return re.sub(_wording()["signs"]["orders"], _wording()["next"]["orders"], line)


def _simplified(tool: ToolSpec, paths: Sequence[str]) -> ToolSpec:
    """Return the tool with only its required arguments.

    The server's grammar then limits the model to these arguments and to the given paths.
    """
    needed = [*_wording()["also_required"].get(tool.name, ()), *(tool.schema.get("required") or ())]
    properties = {name: each for name, each in (tool.schema.get("properties") or {}).items() if name in needed}
    if "path" in properties and 0 < len(paths) <= _MOST_CHOICES:
        properties["path"] = {"type": "string", "enum": list(paths)}
    changed = {"properties": properties} | ({"required": needed} if needed else {})
    description = _wording()["descriptions"].get(tool.name, tool.description)
    return replace(tool, description=description, schema=tool.schema | changed)


def _mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)", text, re.IGNORECASE))


def _wording() -> dict[str, Any]:
    return resource_table("prompts/coaching.toml")
