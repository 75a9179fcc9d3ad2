"""Look up a value that is not a count, and say whether and where the evidence holds it."""

import re

from msgspec.structs import replace

from casework.claims import terms, vocabulary
from casework.claims.clauses import Clause
from casework.claims.evidence import CallEvidence, CitedEvidence, EvidenceSet
from casework.claims.mentions import Mention
from casework.claims.statements import StatementKind
from casework.records.claims import Claim, Verdict

# A model has no reason to write a value of these kinds unless it has seen it.
_SPECIFIC = ("ip", "hash", "identifier", "time", "email")
_WORDING = ("code", "quotation", "path")


def look_up(mention: Mention, clause: Clause, evidence_set: EvidenceSet) -> Claim | None:
    """Return the verdict on one value, or None if it is not a claim."""
    if found := [claim for cited in clause.cited if (claim := _in_evidence(mention, clause, cited))]:
        return min(found, key=lambda claim: claim.verdict is Verdict.UNCITED)
    if clause.is_unsure and (mention.kind not in ("ip", "hash") or clause.says("unsure")):
        return None
    others = list(evidence_set.others(clause.cited))
    if claim := next(filter(None, (_in_evidence(mention, clause, CitedEvidence(each)) for each in others)), None):
        return uncited(claim)
    if mention.optional or mention.columns_in(*clause.tables):
        return None
    if mention.term.is_in(evidence_set.given):
        return clause.claim(mention, Verdict.GIVEN, "is only in what the analyst typed")
    is_excused = (_is_excused(mention, clause, each) for each in [*(x.evidence for x in clause.cited), *others])
    return absent(mention, clause, "is in") if _is_asserted(mention, clause) and not any(is_excused) else None


def uncited(claim: Claim) -> Claim:
    return replace(claim, verdict=Verdict.UNCITED, note=f"{claim.note}, which is not cited here")


def absent(mention: Mention, clause: Clause, verb: str) -> Claim:
    """Return a warning on a value that is in no evidence. It says why, if a cited call explains that."""
    note = f"{verb} no evidence of this case"
    for evidence in (cited.evidence for cited in clause.cited):
        if evidence.provenance.excluded_because:
            note = f"cannot rest on {evidence.id}, {evidence.provenance.excluded_because}"
        elif not mention.number and mention.term.is_in(evidence.provenance.sent):
            note = f"is only in what the assistant itself put into {evidence.id}"
    return clause.claim(mention, Verdict.UNSUPPORTED, note)


def _in_evidence(mention: Mention, clause: Clause, cited: CitedEvidence) -> Claim | None:
    evidence, provenance = cited.evidence, cited.evidence.provenance
    if provenance.excluded_because:
        return None
    if mention.kind in _WORDING and mention.term.is_in(provenance.paths):
        return clause.claim(mention, Verdict.SUPPORTED, "is what {} read", evidence.id)
    forms = [(mention.term, Verdict.SUPPORTED, "is in {}")]
    for moment in mention.readings[: not mention.is_day]:
        forms.append((mention.in_any_zone, Verdict.DERIVED, "is in {}, in another time zone"))
        if moment.minute is not None and moment.second is None:
            forms.append((terms.time([moment.plus(-1), moment.plus(1)]), Verdict.DERIVED, "is close to a time in {}"))
    if mention.number and mention.number.words.endswith("id"):
        forms.append((terms.phrase(hex(mention.number.value)), Verdict.DERIVED, "is in {}, in hexadecimal"))
    for term, verdict, note in forms:
        if line := next(evidence.lines([term], cited.ranges), None):
            return clause.claim(mention, verdict, note, evidence.id, line.number)
        if cited.ranges and (line := evidence.first(term)):
            return clause.claim(mention, Verdict.UNCITED, "is in {}, outside the cited lines", evidence.id, line.number)
    if mention.is_name and evidence.counted(mention.term):
        return clause.claim(mention, Verdict.SUPPORTED, "is what {} searched for", evidence.id)
    return None


def _is_asserted(mention: Mention, clause: Clause) -> bool:
    """Tell whether the clause offers the value as something that the evidence holds."""
    statement, before = clause.statement, clause.statement.text[: mention.start]
    if statement.kind in (StatementKind.LISTING, StatementKind.ROW) and mention.kind in ("ip", "hash", "quotation"):
        return statement.kind is StatementKind.LISTING or not clause.is_negated
    if clause.is_negated or (clause.words.startswith((",", "and")) and vocabulary.within("negation", before[-60:])):
        return False
    # Names of tools, files, ports and events are often given from general knowledge.
    is_aside = re.match(r"[\s,]*(?:which|like|such as)\b", clause.words) or before.count("(") > before.count(")")
    if mention.kind in _WORDING or mention.number:
        label = vocabulary.concepts(mention.number.words) - {"id"} if mention.number else set()
        columns = [x for table in clause.cited_tables for x in table.columns if x[0] != " " or "from" in before[-12:]]
        is_named = not mention.number or any(label & vocabulary.concepts(column) for column in columns)
        is_named = is_named or any(mention.term.is_in(each.evidence.provenance.echoed) for each in clause.cited)
        return bool(statement.own and is_named) and not (is_aside or clause.statement_says("request"))
    return mention.kind in _SPECIFIC or bool(statement.citations)


def _is_excused(mention: Mention, clause: Clause, evidence: CallEvidence) -> bool:
    """Tell whether the value is from a call's request or its summary, or is the model's short form of a record."""
    call, provenance, term = evidence.call, evidence.provenance, mention.term
    if term.is_in(f"{provenance.sent}\n{terms.fold(call.error or '')}"):
        is_limit = mention.readings and not mention.readings[0].offset
        is_sought = (is_limit or mention.kind in (*_WORDING, "number")) and term.is_in(provenance.searched_for)
        return is_sought or clause.statement_says("request") or (mention.kind == "code" and " " in mention.value)
    if mention.kind == "code" and (mark := provenance.not_sought_mark):
        return any(mark in line.text for line in evidence.output.lines([term]))
    if term.is_in(terms.fold("\n".join([call.tool, call.summary, *call.note_details]))):
        return True
    parts = re.findall(r"[\w.$-]*\w", terms.fold(mention.value))
    if mention.kind == "name":
        return bool(evidence.first(terms.anywhere(f"{terms.fold(mention.value)}_")))
    is_shortened = mention.kind == "path" and re.search(r"\.\.\.|…|~|\\", mention.value)
    wanted = parts[-1:] if is_shortened else parts if mention.kind == "code" else []
    return len(parts) > 1 and bool(wanted) and bool(evidence.first(*map(terms.anywhere, wanted)))
