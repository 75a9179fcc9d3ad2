"""Ask the analyst to approve calls, before they run or while they run, and record what is granted."""

from collections.abc import Sequence

from msgspec.structs import replace

from casework.engine import validation
from casework.engine.policy import grant_key
from casework.engine.turn_state import TurnState
from casework.records.approvals import Approval, ApprovalRequest, FormAnswer, InputForm
from casework.records.calls import Call, Decision, Effect, EffectKind, PolicyDecision
from casework.records.cases import Grant
from casework.records.errors import ToolError
from casework.records.formatting import now
from casework.records.updates import CallChanged
from casework.system.threads import in_thread


async def ask(scope: TurnState, calls: Sequence[Call]) -> Sequence[Approval]:
    conversation = scope.conversation()
    request = ApprovalRequest(
        case=scope.setup.case.info.title,
        conversation=scope.turn.conversation,
        conversation_title=conversation.title if conversation else "",
        calls=tuple(calls),
    )
    with scope.clock.paused():
        return await scope.setup.prompter.approve(request)


def accept(scope: TurnState, call: Call, answer: Approval) -> PolicyDecision:
    """Inside a transaction: the call's ruling with its approver, if any, and the grants that came with the answer."""
    assert call.policy is not None
    case = scope.setup.case
    keys = list(call.policy.grants)
    if answer.for_conversation and call.grantable:
        keys += sorted({grant_key(effect.host) for effect in call.effects if effect.host})
    if answer.approver and call.conversation and not scope.out_of_date():
        for key in keys:
            grant = Grant(
                case_uid=case.info.uid,
                destination=key,
                conversation=call.conversation,
                approver=answer.approver,
                granted_at=now(),
            )
            case.grants.add("granted", grant)
    return replace(call.policy, approver=answer.approver or None)


def refusal(answer: Approval) -> str:
    return f"Not approved. {answer.reason}".strip()


async def permit(scope: TurnState, call: Call, effect: Effect) -> None:
    """Returns only if the effect may go ahead. `call` is the record as it stands now."""
    ruling = await _afresh(scope, call, effect)
    if ruling.decision is Decision.ASK:
        ruling = replace(ruling, approver=_approver_of(call, effect.host, ruling))
    cause = ruling.reason
    await _record(scope, call, "decided", effect, ruling)
    if ruling.decision is Decision.ASK and not ruling.approver:
        question = replace(call, effects=(effect,), policy=ruling)
        (answer,) = await ask(scope, [question])
        ruling, cause = await scope.setup.case.write(accept, scope, question, answer), refusal(answer)
        await _record(scope, call, "approved" if ruling.permits else "refused", effect, ruling)
        if ruling.permits and (objection := validation.objection(ruling, await _afresh(scope, call, effect))):
            ruling, cause = objection, objection.reason
            await _record(scope, call, "decided", effect, ruling)
    if not ruling.permits:
        raise ToolError(f"The call stopped short of {effect.target}. {cause}")
    if scope.halt or scope.out_of_date() or not scope.tool_config(call.tool).on:
        raise ToolError(f"The call was called off before it reached {effect.target}.")


async def fill_form(scope: TurnState, call: Call, form: InputForm) -> FormAnswer:
    """The record says what was asked and how it was answered. The values go to the tool alone."""
    with scope.clock.paused():
        answer = await scope.setup.prompter.fill(form)
    asked = Effect(EffectKind.ASK_PERSON, f"{form.message} {form.url}".strip(), f"Answered with {answer.action}")
    approver = scope.setup.prompter.name if answer.action == "accept" else None
    await _record(
        scope, call, "answered", asked, PolicyDecision(Decision.ASK, "form", "It asked the person.", approver)
    )
    return answer


async def _afresh(scope: TurnState, call: Call, effect: Effect) -> PolicyDecision:
    return await in_thread(validation.decide_policy, scope, call, [effect])


def _approver_of(call: Call, host: str, asked: PolicyDecision) -> str | None:
    """Approval is per host: who has already answered this same question about it, in this call."""
    earlier = (effect.ruling or call.policy for effect in call.effects if host and effect.host == host)
    return next((ruling.approver for ruling in earlier if ruling and replace(ruling, approver=None) == asked), None)


async def _record(scope: TurnState, call: Call, action: str, effect: Effect, ruling: PolicyDecision) -> None:
    case, effects = scope.setup.case, (*call.effects, replace(effect, ruling=ruling))
    scope.setup.emit(CallChanged(await case.write(case.calls.change, action, call.id, effects=effects)))
