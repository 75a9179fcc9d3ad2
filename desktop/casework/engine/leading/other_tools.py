"""Answer a question that is not about the events, with one call of a tool that fits it."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from string import Template

from casework.analysis.tool_ranking import changes, is_question, rank
from casework.engine import tool_selection
from casework.engine.leading.choices import Schema, choice_of, choose
from casework.engine.leading.question import said, wording
from casework.engine.turn import Turn
from casework.records.calls import CallRequest, CallStatus
from casework.records.facts import MEASURE_TOOL
from casework.records.interfaces import Provider
from casework.records.tools import ToolSpec

_MOST_OF_SERVERS = 3
_MOST_PATHS = 30
_NEAR_THE_BEST = 0.6
_LONGEST_DESCRIPTION = 200
_LONGEST_TEXT = 500
_SIMPLE_KEYS = ("type", "enum")

# Each tool's name, with the paths that it is held to, if any.
Fitting = dict[str, list[str]]


def fitting_tools(question: str, enabled: Sequence[ToolSpec], documents: Sequence[str], has_events: bool) -> Fitting:
    """Return the tools that a question names or seems to need. Blocking: call it from a thread."""
    named = [each for each in documents if _mentions(question, PurePosixPath(each).name)]
    named = named or [each for each in documents if _mentions(question, PurePosixPath(each).stem)]
    found: Fitting = {}
    for name in named or ([] if has_events else documents):
        kind = PurePosixPath(name).suffix.lower()
        readers = [tool.name for tool in enabled if kind and tool_selection.reads(tool, kind)]
        for reader in [each for each in readers if not each.startswith("logs__")] or wording()["text_readers"]:
            found.setdefault(reader, []).append(name)
    for name in _asked_for(question, enabled, anything=not (found or has_events)):
        found.setdefault(name, [])
    return {tool.name: found[tool.name] for tool in enabled if tool.name in found and tool.name != MEASURE_TOOL}


async def tool_answer(turn: Turn, provider: Provider, question: str, fitting: Fitting, has_events: bool) -> str | None:
    """Let the model make one call and answer from its result. Return None if it chose to measure the events."""
    tools = [each for each in turn.services.catalog.specs(turn.state.conversation()) if each.name in fitting]
    options = [choice_of(tool=[each.name], arguments=_arguments(each, fitting[each.name])) for each in tools]
    options.append(choice_of(tool=[*([MEASURE_TOOL] if has_events else []), "none"]))
    listed = [f"{each.name}: {each.description[:_LONGEST_DESCRIPTION]}" for each in tools]
    listed += [f"{MEASURE_TOOL}: {wording()['measure_tool']}"] if has_events else []
    prompt = Template(wording()["tools"]).substitute(tools="\n".join(listed), question=question)
    choice = await choose(turn, provider, wording()["choose_tool"], prompt, {"anyOf": options})
    if (tool := str(choice.fields.get("tool"))) not in fitting:
        await choice.store(turn)
        return None if tool == MEASURE_TOOL and has_events else said("cannot")
    request = CallRequest(tool, json.dumps(choice.fields.get("arguments", {}), ensure_ascii=False))
    calls = await turn.pipeline.run_calls((await choice.store(turn, calls=[request]))[1])
    (call,) = await turn.pipeline.show(calls, turn.state.preview_tokens or 0)
    if call.status is not CallStatus.OK:
        return said("empty" if call.status is CallStatus.EMPTY else "failed", id=call.id, status=call.status)
    prompt = Template(wording()["result"]).substitute(result=call.preview or "", question=question)
    told = choice_of(has_answer=["yes"], answer={"type": "string", "maxLength": _LONGEST_TEXT})
    choice = await choose(
        turn, provider, wording()["read_result"], prompt, {"anyOf": [told, choice_of(has_answer=["no"])]}
    )
    await choice.store(turn)
    answer = " ".join(str(choice.fields.get("answer", "")).split())
    return said("from_result", id=call.id, answer=answer) if answer else said("not_in_result", id=call.id)


def _asked_for(question: str, enabled: Sequence[ToolSpec], *, anything: bool) -> Iterator[str]:
    """Yield the tools that a question names, the servers' tools that fit it, and the tool for its first word."""
    yield from re.findall(r"[\w-]+__[\w-]+", question)
    usable = [each for each in enabled if each.origin or each.integration not in wording()["only_by_name"]]
    ranked = [pair for pair in rank(question, usable) if not (is_question(question) and changes(pair[0]))]
    of_servers = [pair for pair in ranked if pair[0].origin][:_MOST_OF_SERVERS]
    yield from (tool.name for tool, score in of_servers if score >= _NEAR_THE_BEST * of_servers[0][1])
    verb = "".join(question.lower().split()[:1])
    if verb not in wording()["measuring_verbs"] or anything:
        yield from [tool.name for tool, _ in ranked if verb in tool.name.split("__")][:1]
    yield from (tool.name for tool, _ in ranked[: int(anything)])


def _arguments(tool: ToolSpec, paths: Sequence[str]) -> Schema:
    """Return the schema of a tool's required arguments, in a form that every server's grammar takes."""
    properties, simple = tool.schema.get("properties") or {}, dict[str, Schema]()
    for name in [*(["path"] if paths and "path" in properties else []), *(tool.schema.get("required") or ())]:
        given = each if isinstance(each := properties.get(name), dict) else {}
        simple[name] = {key: given[key] for key in _SIMPLE_KEYS if key in given}
    if "path" in simple and 0 < len(paths) <= _MOST_PATHS:
        simple["path"] = {"enum": list(paths)}
    return choice_of(**simple)


def _mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)", text, re.IGNORECASE))
