"""A claim check in words, for every face. They say that values were found, never that a conclusion is true."""

from casework.records.claims import Assessment, Caveat, Claim, Verdict
from casework.records.wording import counted, shortened

_LIMIT = "Finding values does not check the statements made with them."
_MOST_REMARKS = 6
_WORST_FIRST = (Verdict.UNSUPPORTED, Verdict.SEPARATE, Verdict.UNCITED, Verdict.GIVEN, Verdict.DERIVED)


def tally(assessment: Assessment) -> str:
    """Say how many values were found, and that this does not check the statements. Return "" if there were none."""
    verdicts = [claim.verdict for claim in assessment.claims]
    if not verdicts:
        return ""
    derived = verdicts.count(Verdict.DERIVED)
    found = f"{verdicts.count(Verdict.SUPPORTED)} of {counted(len(verdicts), 'value')} found in the cited evidence"
    calculated = f", and {derived} calculated from it" if derived else ""
    return f"{found}{calculated}. {_LIMIT}"


def remarks(assessment: Assessment) -> list[str]:
    """A sentence for each value that was not simply found, worst first, and for each kind of caveat."""
    others = [claim for verdict in _WORST_FIRST for claim in assessment.claims if claim.verdict is verdict]
    sentences = list(dict.fromkeys(map(remark, others)))
    if (rest := len(sentences) - _MOST_REMARKS) > 1:
        sentences[_MOST_REMARKS:] = [f"There are {rest} more like these."]
    alike: dict[str, list[Caveat]] = {}
    for caveat in assessment.caveats:
        alike.setdefault(caveat.text.replace(caveat.evidence, ""), []).append(caveat)
    for first, *more in alike.values():
        others_too = f" The same goes for {', '.join(each.evidence for each in more)}." if more else ""
        sentences.append(first.text + others_too)
    return sentences


def remark(claim: Claim) -> str:
    return f"{shortened(claim.value, 80)} {claim.note}."


def explanation(claim: Claim) -> str:
    """Explain the mark on one value, for its tooltip."""
    sentence = f"{claim.value} {claim.note}."
    return sentence if claim.verdict.warns else f"{sentence} {_LIMIT}"
