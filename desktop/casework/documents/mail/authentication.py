"""Read the SPF, DKIM and DMARC results that the receiving servers recorded. Nothing is checked again."""

import re
from collections.abc import Iterator

from msgspec import Struct

from casework.analysis.indicators import registered_domain
from casework.documents.mail.message import MailMessage, decoded, without_comments

METHODS = ("spf", "dkim", "dmarc")

_RESULT = re.compile(r"(?i)\s*(spf|dkim|dmarc)(?:/\d)?\s*=\s*([a-z]+)")
_SUBJECT = re.compile(
    r"(?i)\b(?:smtp\.mailfrom|header\.(?:d|i|from)|envelope-from)=[\"<]*(?:[^\s;@]{0,300}@)?([\w-]+\.[\w.-]+)"
)


class AuthenticationResult(Struct, frozen=True):
    """The result of one SPF, DKIM or DMARC check, and the server and header that recorded it."""

    method: str
    result: str
    domain: str | None
    recorded_by: str | None
    header: str


def checks(mail: MailMessage) -> list[AuthenticationResult]:
    """Return the recorded results. Each kind of header is read from the top down, so the last receiver comes first."""
    found = [check for header in mail.all("authentication-results") for check in _results(header)]
    for header in map(without_comments, mail.all("received-spf")):
        if result := re.match(r"\s*([A-Za-z]+)", header):
            receiver = re.search(r"receiver=([\w.-]+)", header)
            found.append(
                AuthenticationResult(
                    "spf", result[1].lower(), _domain(header), receiver and receiver[1], "Received-SPF"
                )
            )
    return found


def verdicts(recorded: list[AuthenticationResult]) -> dict[str, AuthenticationResult | None]:
    """Return the last receiver's result for each method.

    A lower header from another domain could be forged by the sender.
    """
    last = registered_domain(recorded[0].recorded_by or "") if recorded else ""
    trusted = [
        check
        for check in recorded
        if registered_domain(check.recorded_by or "") == last or check.header == "Received-SPF"
    ]
    return {method: next((check for check in trusted if check.method == method), None) for method in METHODS}


def signers(mail: MailMessage) -> list[str]:
    """Return the domains that the DKIM signatures name."""
    named = (re.search(r"(?:^|;)\s*d\s*=\s*([\w.-]+)", header) for header in mail.all("dkim-signature"))
    return list(dict.fromkeys(found[1].lower() for found in named if found))


def _results(header: str) -> Iterator[AuthenticationResult]:
    statements = re.findall(r'(?:"[^"]*"|[^;])+', without_comments(decoded(header)))
    # Microsoft 365 leaves out the name of the server.
    server = next(iter(statements[0].split()), None) if statements and "=" not in statements[0] else None
    found = [(result, statement) for statement in statements if (result := _RESULT.match(statement))]
    # One good signature is enough for DKIM, however many others there are.
    found.sort(key=lambda each: (each[0][1].lower(), each[0][2].lower()) != ("dkim", "pass"))
    for result, statement in found:
        yield AuthenticationResult(
            result[1].lower(), result[2].lower(), _domain(statement), server, "Authentication-Results"
        )


def _domain(statement: str) -> str | None:
    return found[1].lower() if (found := _SUBJECT.search(statement)) else None
