"""Interpret a server's reason for ending a reply. Only a reason that is known to be good counts as finished."""

from msgspec import Struct

from casework.records.formatting import shortened
from casework.records.models import StopSignal

# Gateways pass on the reasons of the service behind them, so one list serves every protocol.
_CALLING = ("tool_calls", "tool_call", "function_call", "tool_use")
_REASONS = {
    StopSignal.FINISHED: ("stop", "end_turn", "stop_sequence", "eos", "eos_token", *_CALLING),
    StopSignal.LENGTH: ("length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"),
    StopSignal.REFUSED: (
        *("content_filter", "content_filtered", "refusal", "sensitive", "guardrail_intervened"),
        *("safety", "recitation", "blocklist", "prohibited_content", "spii", "image_safety"),
    ),
    StopSignal.BROKEN: ("error", "abort", "other", "language", "malformed_function_call", "unexpected_tool_call"),
}
_SIGNALS = {reason: signal for signal, reasons in _REASONS.items() for reason in reasons}


class FinishReason(Struct, frozen=True):
    """A reason as the server gave it. It may have a detail after a colon, as in `content_filter: SAFETY`."""

    text: str

    @property
    def signal(self) -> StopSignal:
        return _SIGNALS.get(self._name, StopSignal.BROKEN)

    @property
    def is_known(self) -> bool:
        return self._name in _SIGNALS

    def outcome(self, *, has_calls: bool) -> tuple[StopSignal, str]:
        """Return how the reply ended, and what to tell the analyst if the signal alone does not say enough."""
        if self.signal is StopSignal.BROKEN:
            return StopSignal.BROKEN, f"The server broke the reply off ({shortened(self.text, 60)})."
        if self.signal is StopSignal.REFUSED:
            return StopSignal.REFUSED, f"The provider refused to answer ({shortened(self.text, 60)})."
        if self._name in _CALLING and not has_calls:
            return StopSignal.BROKEN, "The server announced tool calls, but sent none."
        return self.signal, ""

    @property
    def _name(self) -> str:
        return self.text.partition(":")[0].strip().lower()
