"""The results of the claim check, and their wording.

The check says where values were found, and what the evidence contradicts. It never says that a conclusion is true.
"""

from collections.abc import Iterator
from enum import StrEnum
from typing import BinaryIO, Protocol

from msgspec import Struct

from casework.records.calls import Call
from casework.records.formatting import counted, shortened


class Verdict(StrEnum):
    """Whether and where the claim check found a value."""

    SUPPORTED = "supported"
    DERIVED = "derived"
    SEPARATE = "separate"
    UNCITED = "uncited"
    GIVEN = "given"
    UNSUPPORTED = "unsupported"

    @property
    def warns(self) -> bool:
        return self in (Verdict.SEPARATE, Verdict.UNSUPPORTED)


class AnswerBasis(StrEnum):
    """What an answer rests on."""

    # A call, or nothing if it says nothing about the case.
    EVIDENCE = "evidence"
    NO_CALL = "no_call"
    # Only searches for the question's own words, which found nothing.
    OWN_WORDING = "own_wording"
    # It is Casework's notice in place of such an answer.
    NOT_ANSWERED = "not_answered"

    @property
    def caveat(self) -> str:
        """Return the sentence that marks an answer with this basis, or "" if it needs none."""
        if self is AnswerBasis.NO_CALL:
            return "This answer rests on no tool call, so nothing in the case's evidence supports it."
        worded = "This answer rests on a search for the question's own words, which cannot show that nothing happened."
        return worded if self is AnswerBasis.OWN_WORDING else ""


class Claim(Struct, frozen=True, kw_only=True):
    """One checkable value, or a clause with a warning. `value` is exactly `text[start:end]` of the checked text."""

    value: str
    kind: str
    verdict: Verdict
    evidence: tuple[str, ...] = ()
    start: int
    end: int
    # The line that holds the value in the raw output of `evidence[0]`, if there is one.
    line: int | None = None
    # The rest of a sentence that begins with the value, such as "is in no evidence of this case".
    note: str = ""


class Caveat(Struct, frozen=True):
    """A warning about a cited call or, with no `evidence`, about the whole answer. `text` is a whole sentence."""

    evidence: str
    text: str


class Assessment(Struct, frozen=True):
    """Everything that the claim check found in one text."""

    claims: tuple[Claim, ...] = ()
    caveats: tuple[Caveat, ...] = ()
    # The ids that the text cites and that exist.
    cited: tuple[str, ...] = ()
    basis: AnswerBasis = AnswerBasis.EVIDENCE

    @property
    def warnings(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.verdict.warns]

    @property
    def doubts(self) -> list[str]:
        """Return what a writer should correct: the warnings, and each value that is not where its citation points."""
        doubted = (each for each in self.claims if each.verdict.warns or each.verdict is Verdict.UNCITED)
        told = (
            (x, f": see {x.evidence[0]}:{x.line}" if x.verdict is Verdict.UNCITED and x.line else "") for x in doubted
        )
        return list(dict.fromkeys(f"{claim.value} {claim.note}{place}" for claim, place in told))

    @property
    def unsupported(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.verdict is Verdict.UNSUPPORTED]


class ClaimCheck(Struct, frozen=True, kw_only=True):
    """The stored claim check of one answer."""

    id: str = ""
    turn: str
    message: str
    result: Assessment
    checked_at: str


class EvidenceReader(Protocol):
    """The interface through which the claim check reads a case's evidence."""

    def find(self, evidence: str) -> Call | None:
        """Return the call with this evidence id, or None if there is none."""

    def newest_first(self) -> Iterator[Call]:
        """Yield every call of the case, newest first. Calls are fetched only as they are needed."""

    def open(self, call: Call) -> BinaryIO:
        """Open the raw output of a call whose `sha256` is set."""


# The `kind` of a claim that is a whole clause.
STATEMENT = "statement"
_LIMIT = "Finding values does not check the statements made with them."
_MOST_REMARKS = 6
_WORST_FIRST = (Verdict.UNSUPPORTED, Verdict.SEPARATE, Verdict.UNCITED, Verdict.GIVEN, Verdict.DERIVED)


def check_summary(assessment: Assessment) -> str:
    """Say how many values were found, and that this does not check the statements. Return "" if there were none."""
    verdicts = [claim.verdict for claim in assessment.claims if claim.kind != STATEMENT]
    if not verdicts:
        return ""
    derived = verdicts.count(Verdict.DERIVED)
    found = f"{verdicts.count(Verdict.SUPPORTED)} of {counted(len(verdicts), 'value')} found in the cited evidence"
    calculated = f", and {derived} calculated from it" if derived else ""
    warned = f"{counted(len(assessment.warnings), 'warning')}. " if assessment.warnings else ""
    return f"{warned}{found}{calculated}. {_LIMIT}"


def remarks(assessment: Assessment) -> list[str]:
    """Return a sentence for each value that was not simply found, worst first, and one for each kind of caveat."""
    others = [claim for verdict in _WORST_FIRST for claim in assessment.claims if claim.verdict is verdict]
    sentences = list(dict.fromkeys(map(remark, others)))
    if (rest := len(sentences) - _MOST_REMARKS) > 1:
        sentences[_MOST_REMARKS:] = [f"There are {rest} more like these."]
    similar: dict[str, list[Caveat]] = {}
    for caveat in assessment.caveats:
        similar.setdefault(caveat.text.replace(caveat.evidence, ""), []).append(caveat)
    for first, *more in similar.values():
        others_too = f" The same goes for {', '.join(each.evidence for each in more)}." if more else ""
        sentences.append(first.text + others_too)
    return sentences


def remark(claim: Claim) -> str:
    value = shortened(" ".join(claim.value.split()) if claim.kind == STATEMENT else claim.value, 80)
    return f"“{value}” {claim.note}." if claim.kind == STATEMENT else f"{value} {claim.note}."


def explanation(claim: Claim) -> str:
    """Explain the mark on one value, for its tooltip."""
    sentence = remark(claim) if claim.kind == STATEMENT else f"{claim.value} {claim.note}."
    return sentence if claim.verdict.warns else f"{sentence} {_LIMIT}"
