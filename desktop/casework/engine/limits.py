"""Work out a turn's limits from the model's context window. A limit that the analyst has set is never raised."""

from casework.records.models import ModelFacts
from casework.records.settings import Limits

# These also apply to a call that no model asked for.
USUAL_PREVIEW = 2000
USUAL_RECOVERY_READS = 6
# An output of more lines is never shown whole for its own sake, since it is better counted or searched than read.
MOST_WHOLE_LINES = 250

_FEWEST_STEPS, _MOST_STEPS = 15, 100
_TOKENS_A_STEP = 2500
_STEPS_A_MINUTE = 1.5
_SLOW_SECONDS = 30 * 60
_SMALLEST_PREVIEW, _SLOW_PREVIEW, _LARGEST_PREVIEW, _LARGEST_WHOLE = 100, 250, 30_000, 200_000
# A whole output may take this share of what is left after the instructions, the tools and the reply. If the history
# does not fit, compaction would remove a larger one before the model had read it.
_WHOLE_SHARE, _TAKEN = 0.6, 16_000
_FREE_SHARE = 0.95
_ROOMY = 32_000
_SMALL_THOUGHT, _LONGEST_THOUGHT = 2000, 64_000


def has_room(model: ModelFacts) -> bool:
    """Return whether a model can afford the longer instructions and more tools. A guessed window counts for half."""
    return not model.slow and model.window >= _ROOMY * (2 if model.window_assumed else 1)


def max_steps(model: ModelFacts, limits: Limits) -> int:
    """Return how many requests a turn may send."""
    return limits.max_steps or _steps_for(model)


def time_budget(model: ModelFacts, limits: Limits) -> float:
    """Return the seconds that a turn may take."""
    seconds = round(_steps_for(model) / _STEPS_A_MINUTE) * 60
    return limits.time_budget or max(seconds, _SLOW_SECONDS if model.slow else 0)


def recovery_reads(model: ModelFacts, limits: Limits) -> int:
    """Return how often a turn may read more of earlier evidence."""
    return limits.recovery_reads or USUAL_RECOVERY_READS * _steps_for(model) // _FEWEST_STEPS


def preview_tokens(model: ModelFacts, limits: Limits, calls: int = 1) -> int:
    """Return the token limit of one preview. It is lower for a slow model, and when one reply has many calls."""
    wanted = limits.preview_tokens or min(max(USUAL_PREVIEW, model.window // 10), _LARGEST_PREVIEW)
    share = min(wanted, model.window // 8, model.window // (3 * max(calls, 1)))
    return max(_SMALLEST_PREVIEW, min(share, _SLOW_PREVIEW) if model.slow else share)


def whole_output_tokens(model: ModelFacts, limits: Limits, free: int = 0) -> int:
    """Return the tokens that one reply's outputs may take together, if that lets them be shown whole. It may be 0.

    `free` is the room that the history has left. Filling it removes nothing.
    """
    if limits.preview_tokens or not has_room(model):
        return 0
    return min(round(max((model.window - _TAKEN) * _WHOLE_SHARE, free * _FREE_SHARE)), _LARGEST_WHOLE)


def thinking_tokens(model: ModelFacts) -> int:
    """Return how long a model may think in one reply before it is stopped."""
    return min(model.window // 2, _SMALL_THOUGHT if model.small else _LONGEST_THOUGHT)


def _steps_for(model: ModelFacts) -> int:
    return min(max(model.window // _TOKENS_A_STEP, _FEWEST_STEPS), _MOST_STEPS)
