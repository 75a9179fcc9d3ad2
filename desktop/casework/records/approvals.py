"""Questions that Casework asks the analyst, and the answers."""

from typing import Any, Literal

from msgspec import Struct

from casework.records.calls import Call, Effect, EffectKind

_READS_SHOWN = 5


class ApprovalRequest(Struct, frozen=True):
    """The calls of one model reply that need approval. Each call holds its effects and the reason for asking."""

    case: str
    conversation: str | None
    conversation_title: str
    calls: tuple[Call, ...]


class Approval(Struct, frozen=True):
    """The answer for one call. It is approved if `approver` is set, and otherwise refused for `reason`."""

    approver: str | None = None
    reason: str = ""
    # Also approves later sends to the same hosts in this conversation. Ignored unless the call is `grantable`.
    for_conversation: bool = False


class Confirmation(Struct, frozen=True):
    """A yes-or-no question that is not about a call, such as whether to download a model."""

    title: str
    text: str
    accept: str
    decline: str = "Cancel"


class InputForm(Struct, frozen=True):
    """A running tool's request that the analyst enter values that fit `schema`, or visit `url`."""

    asked_by: str
    message: str
    schema: dict[str, Any] = {}
    url: str = ""

    @property
    def fields(self) -> dict[str, dict[str, Any]]:
        listed = self.schema.get("properties")
        return (
            {name: each for name, each in listed.items() if isinstance(each, dict)} if isinstance(listed, dict) else {}
        )

    @property
    def defaults(self) -> dict[str, Any]:
        return {name: each["default"] for name, each in self.fields.items() if "default" in each}


class FormAnswer(Struct, frozen=True):
    """The analyst's answer to an `InputForm`."""

    action: Literal["accept", "decline", "cancel"] = "decline"
    values: dict[str, Any] = {}


def effects_to_show(call: Call) -> tuple[list[Effect], int]:
    """Return the effects that an approver is shown, and how many further files the call reads.

    A folder can hold thousands of files, so only the first ordinary reads are listed. Secrets come before those.
    """
    reads = sorted((each for each in call.effects if each.kind is EffectKind.READ), key=lambda each: not each.secret)
    others = [each for each in call.effects if each.kind is not EffectKind.READ]
    return [*others, *reads[:_READS_SHOWN]], len(reads[_READS_SHOWN:])
