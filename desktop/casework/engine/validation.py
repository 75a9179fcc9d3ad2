"""Find the tool that a call names, validate its arguments, and get the policy decision on it."""

from collections.abc import Collection, Sequence
from difflib import get_close_matches
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from casework.engine import arguments
from casework.engine.catalog import RegisteredTool
from casework.engine.limits import USUAL_RECOVERY_READS
from casework.engine.turn_state import ToolConfigState, TurnState
from casework.records.calls import Author, Call, Decision, Effect, PolicyDecision
from casework.records.errors import UsageError
from casework.records.formatting import shortened
from casework.records.services import OutOfBoundsError
from casework.records.tools import Readiness

_NAMES_IN_A_HINT = 8
REPETITION = PolicyDecision(Decision.DENY, "repetition", "It repeats the call before it.")
_CHANGED = PolicyDecision(Decision.DENY, "changed_meanwhile", "What the call would do changed after it was judged.")
_SWITCHED_OFF = PolicyDecision(Decision.DENY, "switched_off", "It is switched off in this conversation.")


class InvalidCall(Struct, frozen=True):
    """A call that names no usable tool or has invalid arguments, with the explanation for the model."""

    problem: str


class CheckedCall(Struct, frozen=True):
    """A valid call with its tool, parsed arguments, effects and policy decision. The decision may be to deny it."""

    registered: RegisteredTool
    arguments: dict[str, Any]
    policy: PolicyDecision
    effects: tuple[Effect, ...] = ()
    tool_config: ToolConfigState = ToolConfigState()

    @property
    def read_only(self) -> bool:
        return all(effect.read_only for effect in self.effects)


def check_call(state: TurnState, call: Call) -> CheckedCall | InvalidCall:
    """Find a call's tool, validate its arguments and decide policy. Blocking: call it from a thread."""
    services = state.services
    registered = services.catalog.resolve(call.tool)
    owner = registered.integration if registered else services.catalog.owner_of(call.tool)
    unready = f"{owner.title} is not ready ({owner.state}). {owner.problem}".strip() if owner else ""
    if registered is None or (call.asked_by is Author.MODEL and not registered.tool.spec.listed):
        if owner and owner.state is not Readiness.READY:
            return InvalidCall(unready)
        known = [spec.name for spec in services.catalog.specs(state.conversation())]
        names = ", ".join(get_close_matches(call.tool[:100], known, _NAMES_IN_A_HINT, cutoff=0))
        return InvalidCall(f"There is no tool {shortened(call.tool, 80)!r}. The nearest are: {names}.")
    try:
        parsed = arguments.validate(call.arguments_raw, registered.tool.spec)
    except UsageError as error:
        return InvalidCall(str(error))
    tool_config = state.tool_config(call.tool)
    if not tool_config.on:
        return CheckedCall(registered, parsed, _SWITCHED_OFF)
    if registered.integration.state is not Readiness.READY:
        return CheckedCall(registered, parsed, PolicyDecision(Decision.DENY, "not_ready", unready))
    most_reads = state.recovery_reads or services.limits.recovery_reads or USUAL_RECOVERY_READS
    if registered.tool.spec.recovery and _recoveries_before(state, call) >= most_reads:
        reason = f"This turn has used its {most_reads} attempts to read more of earlier evidence."
        return CheckedCall(registered, parsed, PolicyDecision(Decision.DENY, "recovery_limit", reason))
    try:
        effects = tuple(registered.tool.effects(parsed, services.case))
    except UsageError as error:
        return InvalidCall(str(error))
    except OutOfBoundsError as error:
        return CheckedCall(registered, parsed, PolicyDecision(Decision.DENY, error.rule, str(error)))
    except Exception as error:
        return CheckedCall(registered, parsed, _policy_failed(error))
    return CheckedCall(registered, parsed, decide_policy(state, call, effects), effects, tool_config)


def decide_policy(state: TurnState, call: Call, effects: Sequence[Effect]) -> PolicyDecision:
    """Return the policy decision for the effects, or a denial if policy fails. Blocking: call it from a thread."""
    try:
        return state.services.policy.decide(call, effects)
    except Exception as error:
        return _policy_failed(error)


def recheck_call(state: TurnState, call: Call, earlier: CheckedCall, written: Collection[str]) -> PolicyDecision | None:
    """Check an allowed call again, and return a denial if the earlier check no longer holds, or else None.

    Blocking: call it from a thread. `written` holds the targets that earlier calls of the same reply wrote, which are
    expected to have changed.
    """

    def comparable(checked: CheckedCall) -> object:
        effects = [replace(effect, note="") if effect.target in written else effect for effect in checked.effects]
        return checked.registered.tool.spec, checked.tool_config, effects

    fresh = check_call(state, call)
    if isinstance(fresh, InvalidCall):
        return _CHANGED
    return new_denial(earlier.policy, fresh.policy) or (None if comparable(fresh) == comparable(earlier) else _CHANGED)


def new_denial(earlier: PolicyDecision, fresh: PolicyDecision) -> PolicyDecision | None:
    """Return a denial if policy now denies the call or asks a different question, and otherwise None."""
    if fresh.decision is Decision.DENY:
        return fresh
    return _CHANGED if fresh.decision is Decision.ASK and fresh != replace(earlier, approver=None) else None


def _policy_failed(error: Exception) -> PolicyDecision:
    return PolicyDecision(Decision.DENY, "policy_error", f"Policy could not finish: {error}")


def _recoveries_before(state: TurnState, call: Call) -> int:
    calls = state.services.case.calls
    return calls.count(
        "turn = ? AND tool = ? AND asked_by = ? AND number < ?",
        [call.turn, call.tool, Author.MODEL, calls.spec.number(call.id)],
    )
