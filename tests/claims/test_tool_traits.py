"""`resources/claims/tools.toml` must stay in step with the real tools."""

import pytest

from casework.claims.tool_traits import traits_of
from casework.system.home import resource_table

TABLE = resource_table("claims/tools.toml")


@pytest.fixture
def arguments(desk):
    return {spec.name: set(spec.schema.get("properties", ())) for spec in desk.workspace.tools()}


def named_in(entry):
    entry = {key: value for key, value in entry.items() if not key.endswith("_mark")}
    lists = ([value] if isinstance(value, str) else value for value in entry.values() if not isinstance(value, bool))
    return {name for names in lists for name in names}


async def test_every_integration_tool_and_argument_that_is_named_exists(arguments):
    assert set(TABLE["own_words"]) <= {tool.partition("__")[0] for tool in arguments}
    assert named_in(TABLE["any_tool"]) <= set().union(*arguments.values())
    for tool, entry in TABLE["tools"].items():
        assert named_in(entry) <= arguments[tool], tool


async def test_every_argument_of_a_decoding_tool_is_a_path_or_is_echoed(arguments):
    for tool in (tool for tool in arguments if tool.startswith("decode__")):
        traits = traits_of(tool)
        assert arguments[tool] - set(traits.paths) == set(traits.echoes), tool


def test_a_tool_of_a_server_gets_the_traits_of_any_tool():
    traits = traits_of("warehouse__run")
    assert (traits.sql, traits.searches_for, traits.command, traits.own_words) == ("sql", "pattern", None, False)
