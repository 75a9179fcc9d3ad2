"""Turn a model server's error into an exception that explains it and says whether to try again."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from casework.records.errors import ContextOverflowError, ProviderError
from casework.records.formatting import shortened

_OVERFLOW = re.compile(
    "context_length_exceeded|exceed_context_size|maximum context length|exceeds the context (window|length)"
    "|greater than the context length|exceeded model token limit|prompt is too long|exceeds the available context"
    "|exceeds the maximum number of tokens",
    re.IGNORECASE,
)
_WINDOW = re.compile(r'"n_ctx": ?(\d+)|maximum context length is (\d+)|tokens > (\d+) maximum')
_BILLING = re.compile("insufficient_quota|credit.balance|spend_limit_exceeded|billing_error", re.IGNORECASE)
_BAD_KEY = re.compile("API_KEY_INVALID|API key not valid|valid API key")
_BUSY = re.compile(r'overloaded|rate_limit|server_error|"api_error"|"timeout_error"|"code": ?(408|429|5\d\d)\b')
# Gemini gives its wait in the body. A gateway may quote that body, with its quotation marks escaped.
_RETRY_DELAY = re.compile(r'retryDelay\\?": ?\\?"(\d{1,9}(?:\.\d+)?)s')
# The codes of a request that was blocked for its content, and what the analyst can do.
_ASK_DIFFERENTLY = "Ask in other words in a new conversation, or choose another model."
_REFUSALS = {
    "cyber_policy": "Ask the provider for access for security work, or choose another model.",
    "misalignment_policy_violation": _ASK_DIFFERENTLY,
    "bio_policy": _ASK_DIFFERENTLY,
    "content_filter": _ASK_DIFFERENTLY,
    "content_policy_violation": _ASK_DIFFERENTLY,
    "image_content_policy_violation": _ASK_DIFFERENTLY,
}
_BY_STATUS = {
    401: "The server did not accept the API key",
    402: "The account has no credit left",
    403: "The server refused access",
    404: "The server has no such address or model",
    429: "The server is limiting the rate of requests",
    529: "The server is overloaded",
}


class RetryableError(ProviderError):
    """The request failed, but may succeed if it is sent again later."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        # The seconds that the server asked for.
        self.wait = wait


class RefusedByPolicyError(ProviderError):
    """The provider blocked the request or its reply because of what it holds."""


def from_response(status: int, headers: Mapping[str, str], body: str) -> ProviderError:
    """Return the exception for an HTTP error response, with its status and body."""
    error = _classified(status, headers, body)
    error.status, error.body = status, body
    return error


def _classified(status: int, headers: Mapping[str, str], body: str) -> ProviderError:
    detail = f"(HTTP {status}): {message_in(body) or 'no detail given'}"
    if 300 <= status < 400:
        return ProviderError(
            f"The server has moved to {shortened(headers.get('location', '?'), 200)}. Use that address."
        )
    if refusal := _refusal(body):
        return refusal
    if _OVERFLOW.search(body):
        return _overflow(f"The conversation does not fit the model's window {detail}", body)
    meant = 402 if _BILLING.search(body) else 401 if _BAD_KEY.search(body) else status
    message = f"{_BY_STATUS.get(meant, 'The server failed')} {detail}"
    again = headers.get("x-should-retry", str(meant in (408, 409, 429) or meant >= 500)).lower() == "true"
    return RetryableError(message, _wait(headers, body)) if again and meant != 402 else ProviderError(message)


def from_stream(body: str) -> ProviderError:
    """Return the exception for an error that the server sent in the middle of a reply."""
    message = f"The server failed in mid-reply: {message_in(body)}"
    if refusal := _refusal(body):
        return refusal
    if _OVERFLOW.search(body):
        return _overflow(message, body)
    if _BILLING.search(body):
        return ProviderError(f"{_BY_STATUS[402]}: {message_in(body)}")
    return RetryableError(message, _wait({}, body)) if _BUSY.search(body) else ProviderError(message)


def message_in(body: str) -> str:
    """Return the server's message from an error body, on one line and shortened."""
    text = ": ".join(str(error["message"]) for error in _errors_in(body) if error.get("message")) or body
    return shortened(" ".join(text.split()), 400)


def _errors_in(body: str) -> list[dict[str, Any]]:
    """Return the server's error, followed by its cause where OpenRouter passes on that of another service."""
    error = _error_in(body)
    metadata = error.get("metadata")
    if not isinstance(metadata, dict) or not (raw := metadata.get("raw")):
        return [error]
    cause = raw if isinstance(raw, str) else json.dumps(raw)
    return [error, {"message": cause} | _error_in(cause)]


def _error_in(body: str) -> dict[str, Any]:
    with suppress(ValueError, LookupError, AttributeError, TypeError, RecursionError):
        document = json.loads(body)
        document = document[0] if isinstance(document, list) else document
        error = document.get("error") or document
        return {"message": error} if isinstance(error, str) else dict(error)
    return {}


def _refusal(body: str) -> RefusedByPolicyError | None:
    codes = (str(error.get(field)) for error in _errors_in(body) for field in ("code", "type"))
    if code := next((code for code in codes if code in _REFUSALS), None):
        said = message_in(body).rstrip(".")
        return RefusedByPolicyError(f"The provider refused to answer ({code}): {said}. {_REFUSALS[code]}")
    return None


def _overflow(message: str, body: str) -> ContextOverflowError:
    error = ContextOverflowError(message)
    error.window = int(named[named.lastindex or 0][:9]) if (named := _WINDOW.search(body)) else None
    return error


def _wait(headers: Mapping[str, str], body: str) -> float | None:
    for name, unit in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d{1,9}(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) / unit
    with suppress(KeyError, ValueError):
        return max(parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(), 0)
    return float(delay[1]) if (delay := _RETRY_DELAY.search(body)) else None
