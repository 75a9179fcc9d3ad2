"""The stream parsers, on generated replies and on rubbish."""

import json
from contextlib import suppress
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import astuple

from casework.providers.anthropic import AnthropicProvider
from casework.providers.chat_completions import ChatCompletionsProvider
from casework.providers.http_provider import _read
from casework.providers.ollama import OllamaProvider
from casework.providers.responses import ResponsesProvider
from casework.records.errors import ProviderError
from casework.records.models import ModelRequest, StopSignal, UserPart
from casework.records.settings import ModelProfile
from casework.records.updates import TextDelta
from tests.providers.dialects import DIALECTS, Said, on_the_wire

pytestmark = pytest.mark.slow

PROTOCOLS = dict(
    zip(DIALECTS, (ChatCompletionsProvider, AnthropicProvider, ResponsesProvider, OllamaProvider), strict=True)
)
# A local server's <think> tags are taken out of the text, which another test covers.
TEXT = st.text(st.characters(codec="utf-8", exclude_characters="<"), max_size=12)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)


@pytest.fixture(params=DIALECTS, scope="module")
def protocol(request):
    dialect = request.param()
    dialect.latest = {"system": "", "messages": []}
    return dialect, PROTOCOLS[request.param](ModelProfile(dialect.provider, "http://127.0.0.1:1/v1", "m"))


async def documents(remote, wire, cuts=()):
    async def chunks():
        edges = [0, *sorted(cut % len(wire) for cut in cuts), len(wire)]
        for start, end in pairwise(edges):
            yield wire[start:end]

    return [json.loads(data) async for data in remote.split(chunks()) if data not in (b"", b"[DONE]")]


def assembly_of(remote):
    return remote.compose(ModelRequest("Go.", (UserPart("Go."),)))[1]


@given(TEXT.map("a{}".format), st.lists(st.dictionaries(TEXT, JSON, max_size=2), max_size=3), st.lists(st.integers()))
@settings(deadline=None, max_examples=50)
async def test_a_reply_comes_out_as_it_went_in_however_it_is_cut(protocol, text, arguments, cuts):
    dialect, remote = protocol
    calls = tuple((f"c{number}", "a__b", json.dumps(each)) for number, each in enumerate(arguments))
    assembly = assembly_of(remote)

    wire = on_the_wire(dialect.stream(Said(text, calls, "Hm")))
    items = [item for each in await documents(remote, wire, cuts) for item in _read(assembly, each)]

    end = assembly.end("")
    assert "".join(item.text for item in items if isinstance(item, TextDelta)) == text
    assert (end.signal, [json.loads(each.arguments_raw) for each in end.calls]) == (StopSignal.FINISHED, arguments)


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


@given(st.integers(0, 10**6), JSON)
@settings(deadline=None, max_examples=400)
async def test_any_value_in_any_place_gives_a_well_typed_reply_or_a_named_error(protocol, place, value):
    dialect, remote = protocol
    said = await documents(remote, on_the_wire(dialect.stream(Said("So", (("c1", "a__b", '{"a": 1}'),), "Hm"))))
    node, key = (found := list(places(said)))[place % len(found)]
    node[key], assembly = value, assembly_of(remote)

    with suppress(ProviderError):
        for each in said:
            _read(assembly, each)

    end = assembly.end("")
    assert all(isinstance(each, str) for call in end.calls for each in (call.tool, call.arguments_raw, call.wire_id))
    assert all(isinstance(count, int) and 0 <= count < 2**53 for count in astuple(end.usage))
    assert isinstance(end.problem, str) and isinstance(end.opaque, str)
