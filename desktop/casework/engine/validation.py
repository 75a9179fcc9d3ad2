"""Steps 2 and 3 of a call: resolve and validate it, then decide policy."""

from collections.abc import Collection, Sequence
from difflib import get_close_matches
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from casework.engine import arguments
from casework.engine.catalog import RegisteredTool
from casework.engine.turn_state import ToolConfigState, TurnState
from casework.records.calls import Author, Call, Decision, Effect, PolicyDecision
from casework.records.errors import UsageError
from casework.records.formatting import shortened
from casework.records.services import OutOfBoundsError
from casework.records.tools import Readiness

_NAMES_IN_A_HINT = 8
REPETITION = PolicyDecision(Decision.DENY, "repetition", "It repeats the call before it.")
_MOVED = PolicyDecision(Decision.DENY, "changed_meanwhile", "What the call would do changed after it was judged.")
_SWITCHED_OFF = PolicyDecision(Decision.DENY, "switched_off", "It is switched off in this conversation.")


class InvalidCall(Struct, frozen=True):
    problem: str


class CheckedCall(Struct, frozen=True):
    published: RegisteredTool
    arguments: dict[str, Any]
    ruling: PolicyDecision
    effects: tuple[Effect, ...] = ()
    tool_config: ToolConfigState = ToolConfigState()

    @property
    def read_only(self) -> bool:
        return all(effect.read_only for effect in self.effects)


def check_call(scope: TurnState, call: Call) -> CheckedCall | InvalidCall:
    """Blocks, since resolving a path touches the disk."""
    setup = scope.setup
    published = setup.catalog.resolve(call.tool)
    owner = published.integration if published else setup.catalog.owner_of(call.tool)
    unready = f"{owner.title} is not ready ({owner.state}). {owner.problem}".strip() if owner else ""
    if published is None or (call.asked_by is Author.MODEL and not published.tool.spec.listed):
        if owner and owner.state is not Readiness.READY:
            return InvalidCall(unready)
        known = [spec.name for spec in setup.catalog.specs(scope.conversation())]
        names = ", ".join(get_close_matches(call.tool[:100], known, _NAMES_IN_A_HINT, cutoff=0))
        return InvalidCall(f"There is no tool {shortened(call.tool, 80)!r}. The nearest are: {names}.")
    try:
        parsed = arguments.validate(call.arguments_raw, published.tool.spec)
    except UsageError as error:
        return InvalidCall(str(error))
    tool_config = scope.tool_config(call.tool)
    if not tool_config.on:
        return CheckedCall(published, parsed, _SWITCHED_OFF)
    if published.integration.state is not Readiness.READY:
        return CheckedCall(published, parsed, PolicyDecision(Decision.DENY, "not_ready", unready))
    if published.tool.spec.recovery and _recoveries_before(scope, call) >= setup.limits.recovery_reads:
        reason = f"This turn has used its {setup.limits.recovery_reads} attempts to read more of earlier evidence."
        return CheckedCall(published, parsed, PolicyDecision(Decision.DENY, "recovery_limit", reason))
    try:
        effects = tuple(published.tool.effects(parsed, setup.case))
    except UsageError as error:
        return InvalidCall(str(error))
    except OutOfBoundsError as error:
        return CheckedCall(published, parsed, PolicyDecision(Decision.DENY, error.rule, str(error)))
    except Exception as error:
        return CheckedCall(published, parsed, _unfinished(error))
    return CheckedCall(published, parsed, decide_policy(scope, call, effects), effects, tool_config)


def decide_policy(scope: TurnState, call: Call, effects: Sequence[Effect]) -> PolicyDecision:
    """Blocks. If policy cannot finish, it denies."""
    try:
        return scope.setup.policy.decide(call, effects)
    except Exception as error:
        return _unfinished(error)


def recheck_call(scope: TurnState, call: Call, earlier: CheckedCall, written: Collection[str]) -> PolicyDecision | None:
    """Blocks. The denial of a call that was cleared to run, if what it was cleared for no longer holds.

    `written` are the targets of the calls before it in its reply. That those have changed is no surprise.
    """

    def gist(judgement: CheckedCall) -> object:
        effects = [replace(effect, note="") if effect.target in written else effect for effect in judgement.effects]
        return judgement.published.tool.spec, judgement.tool_config, effects

    fresh = check_call(scope, call)
    if isinstance(fresh, InvalidCall):
        return _MOVED
    return objection(earlier.ruling, fresh.ruling) or (None if gist(fresh) == gist(earlier) else _MOVED)


def objection(earlier: PolicyDecision, fresh: PolicyDecision) -> PolicyDecision | None:
    """A new denial stands, and so does a question other than the one that was answered."""
    if fresh.decision is Decision.DENY:
        return fresh
    return _MOVED if fresh.decision is Decision.ASK and fresh != replace(earlier, approver=None) else None


def _unfinished(error: Exception) -> PolicyDecision:
    return PolicyDecision(Decision.DENY, "policy_error", f"Policy could not finish: {error}")


def _recoveries_before(scope: TurnState, call: Call) -> int:
    calls = scope.setup.case.calls
    return calls.count(
        "turn = ? AND tool = ? AND asked_by = ? AND number < ?",
        [call.turn, call.tool, Author.MODEL, calls.layout.number(call.id)],
    )
