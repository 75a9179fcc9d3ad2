"""Step 4 of a call: putting it to the person, and keeping what they grant."""

from collections.abc import Sequence

from msgspec.structs import replace

from casework.engine.policy import grant_key
from casework.engine.scope import Scope
from casework.records.approvals import Approval, ApprovalRequest
from casework.records.calls import Call, Ruling
from casework.records.cases import Grant
from casework.records.wording import now


async def ask(scope: Scope, calls: Sequence[Call]) -> Sequence[Approval]:
    conversation = scope.conversation()
    request = ApprovalRequest(
        case=scope.setup.case.info.title,
        conversation=scope.turn.conversation,
        conversation_title=conversation.title if conversation else "",
        calls=tuple(calls),
    )
    with scope.clock.paused():
        return await scope.setup.asker.approve(request)


def accept(scope: Scope, call: Call, answer: Approval) -> Ruling:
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
