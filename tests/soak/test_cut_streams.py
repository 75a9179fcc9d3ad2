"""A reply that breaks off at any byte, in any protocol, runs no call that was not finished."""

from collections import Counter

import pytest

from casework.providers import http_provider
from casework.records.settings import ModelProfile
from tests.providers.dialects import DIALECTS, Said, on_the_wire
from tests.support.soak import SEED, check_case, no_leaks, size

pytestmark = pytest.mark.slow

SAID = Said("Voilà 😀", (("c1", "files__read", '{"path": "auth.log"}'),), "Hm")
# By the end of this text, each protocol has said that the reply is finished.
FINISHED = (b'"finish_reason": "tool_calls"', b'"stop_reason": "tool_use"', b'"response.completed"', b'"done": true')
STRIDE = size(41, 1)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.timeout(900)
async def test_a_stream_cut_at_any_byte_ends_its_turn_on_the_record(desk, model, log, home, monkeypatch, dialect):
    monkeypatch.setattr(http_provider, "RETRY_PAUSES", ())
    dialect, reasons = dialect(), Counter()
    dialect.latest = {"system": "", "messages": []}
    desk.workspace.preferences.update(models={"test": ModelProfile(dialect.provider, model.url, "m")})
    desk.limit(max_steps=1)
    whole = on_the_wire(dialect.stream(SAID))
    (finished,) = [whole.index(sign) + len(sign) for sign in FINISHED if sign in whole]
    model.fault_in = lambda _: None

    async with no_leaks(home):
        for end in [*range(SEED % STRIDE, len(whole), STRIDE), len(whole)]:
            model.script([whole[:end]])
            desk.conversation = (await desk.case.start_conversation()).id

            transcript = await desk.ask("What is in auth.log?")

            reasons[reason := str(transcript.turns[0].stop_reason)] += 1
            statuses = [each.status for each in transcript.calls]
            assert all(SAID.text.startswith(each.text) for each in transcript.messages[1:]), end
            if reason == "step_limit":
                assert end >= finished and statuses == ["ok"], end
            else:
                assert (reason, set(statuses) - {"invalid"}) == ("provider_error", set()) and end < len(whole), end
        check_case(desk, ())
        await desk.workspace.close()
    print(dict(reasons))
