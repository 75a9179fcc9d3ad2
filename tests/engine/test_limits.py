from casework.engine import limits
from casework.records.models import ModelFacts
from casework.records.settings import Limits, ModelProfile
from casework.system import settings
from tests.support.scripted_model import call, says

WINDOWS_LINE = ",".join(f'"SubjectLogonId{number}":"S-1-5-21-{number}"' for number in range(35))


def all_limits(window, chosen):
    model = ModelFacts("model", "", window)
    found = (limits.max_steps, limits.time_budget, limits.recovery_reads, limits.preview_tokens)
    return [each(model, chosen) for each in (*found, limits.whole_output_tokens)]


def test_limits_grow_with_the_context_window():
    assert all_limits(8192, Limits()) == [15, 600, 6, 1024, 0]
    assert all_limits(200_000, Limits()) == [80, 3180, 32, 20_000, 110_400]


def test_limits_that_the_analyst_wrote_are_kept_even_if_they_were_once_the_defaults(tmp_path):
    path = tmp_path / "settings.toml"
    path.write_text("[limits]\nmax_steps = 15\ntime_budget = 600\nrecovery_reads = 6\npreview_tokens = 2000\n")
    assert all_limits(200_000, settings.load(path).limits) == [15, 600, 6, 2000, 0]


async def test_a_large_window_shows_150_long_lines_whole_and_only_the_start_of_a_long_log(desk, model, work):
    desk.workspace.preferences.update(models={"test": ModelProfile(base_url=model.url, context_window=200_000)})
    for lines in (150, 300):
        (work / f"{lines}.log").write_text(f"{WINDOWS_LINE}\n" * lines)
        await desk.attach(work / f"{lines}.log")
    model.script(call("files__read", path="150.log"), call("files__read", path="300.log"), says("Done."))

    whole, cut = (await desk.ask("Go on")).calls

    assert len(WINDOWS_LINE) > 1000
    assert (whole.truncated, cut.truncated) == (False, True)
    assert whole.preview in model.requests[1]["messages"][-1]["content"]
    assert len(cut.preview) < len(whole.preview) / 4
