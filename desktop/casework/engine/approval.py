"""Ask the analyst to approve calls, before they run or while they run, and record what is granted."""

from collections.abc import Sequence

from msgspec.structs import replace

from casework.engine import validation
from casework.engine.policy import grant_key
from casework.engine.turn_state import TurnState
from casework.records.approvals import Approval, ApprovalRequest, FormAnswer, InputForm
from casework.records.calls import Call, Decision, Effect, EffectKind, PolicyDecision
from casework.records.errors import ToolError
from casework.records.updates import CallChanged
from casework.store.grants import add_grants
from casework.system.threads import in_thread


async def ask(state: TurnState, calls: Sequence[Call]) -> Sequence[Approval]:
    """Ask the analyst about the calls, and return one answer for each. The turn's timer is paused meanwhile."""
    conversation = state.conversation()
    request = ApprovalRequest(
        case=state.services.case.info.title,
        conversation=state.turn.conversation,
        conversation_title=conversation.title if conversation else "",
        calls=tuple(calls),
    )
    with state.timer.paused():
        return await state.services.prompter.approve(request)


def accept(state: TurnState, call: Call, answer: Approval) -> PolicyDecision:
    """Store the grants that come with an answer, and return the call's policy decision with its approver, if any.

    Call it inside a transaction.
    """
    assert call.policy is not None
    keys = list(call.policy.grants)
    if answer.for_conversation and call.grantable:
        keys += sorted({grant_key(effect.host) for effect in call.effects if effect.host})
    if answer.approver and call.conversation and not state.out_of_date():
        add_grants(state.services.case, keys, answer.approver, call.conversation)
    return replace(call.policy, approver=answer.approver or None)


def refusal(answer: Approval) -> str:
    return f"Not approved. {answer.reason}".strip()


async def permit(state: TurnState, call: Call, effect: Effect) -> None:
    """Decide on an effect that came up while a call runs, and ask the analyst if policy requires it.

    `call` must be the current record. Raises `ToolError` if the effect is refused or the call has been stopped.
    """
    policy = await _current_decision(state, call, effect)
    if policy.decision is Decision.ASK:
        policy = replace(policy, approver=_approver_of(call, effect.host, policy))
    cause = policy.reason
    await _record(state, call, "decided", effect, policy)
    if policy.decision is Decision.ASK and not policy.approver:
        question = replace(call, effects=(effect,), policy=policy)
        (answer,) = await ask(state, [question])
        policy, cause = await state.services.case.write(accept, state, question, answer), refusal(answer)
        await _record(state, call, "approved" if policy.permits else "refused", effect, policy)
        if policy.permits and (denial := validation.new_denial(policy, await _current_decision(state, call, effect))):
            policy, cause = denial, denial.reason
            await _record(state, call, "decided", effect, policy)
    if not policy.permits:
        raise ToolError(f"The call stopped short of {effect.target}. {cause}")
    if state.halt or state.out_of_date() or not state.tool_config(call.tool).on:
        raise ToolError(f"The call was called off before it reached {effect.target}.")


async def fill_form(state: TurnState, call: Call, form: InputForm) -> FormAnswer:
    """Show the analyst a tool's form and return the answer.

    The call's record stores the question and the kind of answer. Only the tool gets the entered values.
    """
    with state.timer.paused():
        answer = await state.services.prompter.fill(form)
    asked = Effect(EffectKind.ASK_PERSON, f"{form.message} {form.url}".strip(), f"Answered with {answer.action}")
    approver = state.services.prompter.name if answer.action == "accept" else None
    await _record(
        state, call, "answered", asked, PolicyDecision(Decision.ASK, "form", "It asked the person.", approver)
    )
    return answer


async def _current_decision(state: TurnState, call: Call, effect: Effect) -> PolicyDecision:
    return await in_thread(validation.decide_policy, state, call, [effect])


def _approver_of(call: Call, host: str, asked: PolicyDecision) -> str | None:
    """Return who has already approved the same question about this host during this call, or None."""
    earlier = (effect.ruling or call.policy for effect in call.effects if host and effect.host == host)
    return next((policy.approver for policy in earlier if policy and replace(policy, approver=None) == asked), None)


async def _record(state: TurnState, call: Call, action: str, effect: Effect, policy: PolicyDecision) -> None:
    case, effects = state.services.case, (*call.effects, replace(effect, ruling=policy))
    state.services.emit(CallChanged(await case.write(case.calls.change, action, call.id, effects=effects)))
