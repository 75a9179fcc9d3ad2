"""Published names, for any server and tool."""

import re

from hypothesis import given
from hypothesis import strategies as st

from casework.integrations.builtin import BUILT_IN
from casework.integrations.mcp.naming import integration_name, tool_name

NAMES = st.text(max_size=90) | st.text("aA_-. é", max_size=90) | st.sampled_from([each.name for each in BUILT_IN])


def published(server, tool):
    return tool_name(integration_name(server), tool)


@given(NAMES, NAMES)
def test_every_provider_takes_the_name_and_it_leads_back_to_its_server(server, tool):
    name = published(server, tool)

    assert re.fullmatch("[A-Za-z0-9_-]{1,64}", name)
    assert name.partition("__")[0] == integration_name(server)
    assert integration_name(server) not in [each.name for each in BUILT_IN]


@given(st.text("a_. ", max_size=80), st.integers(0, 80), st.integers(0, 80), st.sampled_from("a_. "))
def test_names_that_differ_by_one_character_or_by_where_the_server_ends_stay_apart(text, one, other, extra):
    pairs = {(each[:end], each[end:]) for end in (one, other) for each in (text, text + extra, extra + text)}

    assert len({published(*pair) for pair in pairs}) == len(pairs)
