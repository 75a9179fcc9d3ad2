"""Tool names and schemas that a provider would refuse are sent in a form that it takes."""

import json
import re

import pytest
from jsonschema import Draft202012Validator

from casework.providers.tool_specs import flattened
from casework.records.calls import CallRequest
from casework.records.models import ModelPart, ModelRequest, ToolExchange, UserPart
from casework.records.settings import ModelProfile
from casework.records.tools import ToolSpec
from tests.providers.dialects import DIALECTS, Said

TEXT = {"type": "string"}
BY_ID = {"properties": {"id": TEXT, "kind": {"const": "a"}}, "required": ["id", "kind"]}
BY_URL = {
    "properties": {"url": {"$ref": "#/oneOf/0/properties/id"}, "kind": {"const": "b"}},
    "required": ["url", "kind"],
}


async def send(workspace, model, dialect, request, said):
    model.fault_in = dialect.fault_in
    model.script(lambda _: dialect.stream(said))
    provider = workspace.models.provider(ModelProfile(dialect.provider, model.url, "m"))
    return [item async for item in provider.stream(request)][-1]


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("name", ["1password__get", "-x__get", "1x__" + "a" * 60])
async def test_a_tool_is_sent_in_a_form_that_is_accepted_and_called_by_its_own_name(workspace, model, dialect, name):
    tool = ToolSpec(name, "x", "get", "Get", "Get it.", {"anyOf": [BY_ID, {"properties": {"url": TEXT}}]})
    earlier = ModelPart("", (ToolExchange("E1", CallRequest(name, "{}", "c0"), "Nothing.", False),))
    request = ModelRequest("Help.", (UserPart("Get it."), earlier), (tool,))

    await send(workspace, model, dialect(), request, Said("No."))
    (sent,) = [each.get("function", each) for each in model.requests[0]["tools"]]
    end = await send(workspace, model, dialect(), request, Said(calls=(("c1", sent["name"], "{}"),)))

    schema = sent.get("parameters") or sent["input_schema"]
    assert (schema["type"], list(schema["properties"]), "anyOf" in schema) == ("object", ["id", "kind", "url"], False)
    assert re.fullmatch(r"[A-Za-z_][\w-]{0,63}", sent["name"]) and f'"{name}"' not in json.dumps(model.requests)
    assert [call.tool for call in end.calls] == [name] and "anyOf" in tool.schema


def test_a_flattened_schema_takes_every_alternative_and_keeps_its_references():
    flat = flattened({"oneOf": [BY_ID, BY_URL]})

    calls = [{"id": "x", "kind": "a"}, {"url": "x", "kind": "b"}, {"url": 1, "kind": "b"}, {"id": "x"}]
    assert [Draft202012Validator(flat).is_valid(each) for each in calls] == [True, True, False, False]
    assert flat["description"] == "Give id, or url."


@pytest.mark.parametrize(
    ("schema", "names", "required"),
    [
        ({"allOf": [{"$ref": "#/$defs/A"}, {"required": ["x"]}], "$defs": {"A": BY_ID}}, "id kind", "id kind x"),
        ({"$ref": "#/$defs/A", "$defs": {"A": {"allOf": [{"$ref": "#/$defs/A"}, BY_ID]}}}, "id kind", "id kind"),
        ({"type": "object", "properties": {"a": TEXT}, "anyOf": [{"required": ["a"]}, True], "not": {}}, "a", ""),
        ({"anyOf": 3, "oneOf": [{"$ref": "#/missing"}, {"properties": []}]}, "", ""),
        ({}, "", ""),
    ],
)
def test_any_root_becomes_one_object(schema, names, required):
    flat = flattened(schema)

    assert (list(flat["properties"]), flat.get("required", [])) == (names.split(), required.split())
    assert flat["type"] == "object" and flat.keys() <= {"type", "properties", "required", "$defs"}
