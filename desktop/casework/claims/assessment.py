"""Run the claim check: look up each value of an answer, and compare each clause with the rows that it is about."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from casework.analysis.citations import brackets
from casework.analysis.fact_output import gives_fact
from casework.analysis.placements import placements, without_placements
from casework.claims import amounts, basis, clauses, denials, mentions, pairing, rankings, statements
from casework.claims.clauses import Clause
from casework.claims.counts import CountCheck
from casework.claims.evidence import CallEvidence, EvidenceSet
from casework.claims.lookup import look_up
from casework.claims.mentions import Mention
from casework.claims.statements import Statement, StatementKind
from casework.claims.tables import ResultTable
from casework.claims.terms import fold
from casework.records.claims import AnswerBasis, Assessment, Caveat, Claim, EvidenceReader, Verdict

# Output beyond these limits is searched for values, but not read as rows.
_MOST_TABLES = 80
_MOST_CITED_BYTES = 3_000_000
_MOST_OTHER_BYTES = 1_000_000
_LONGEST_QUESTION = 2000
_REMEMBERED = 20


def check(
    text: str, evidence_reader: EvidenceReader, given: Sequence[str] = (), turn: str = "", *, is_report: bool = False
) -> Assessment:
    """Return a verdict for each checkable value in an answer, and caveats about the evidence that it cites.

    `text` is the model's Markdown, and `given` is what the analyst typed, with the question last. With `turn`, the id
    of the turn that it answers, the result also says what the answer rests on. A report is written by code, so its
    values are only looked up.
    """
    evidence_set = EvidenceSet(evidence_reader, fold("\n".join(given)))
    prose, question = without_placements(text), "".join(given[-1:])[:_LONGEST_QUESTION]
    ids = [each.evidence for each in statements.citations(prose)] + [each.evidence for each in placements(text)]
    cited = [evidence for each in dict.fromkeys(ids) if (evidence := evidence_set.find(each))]
    read = list(_read(prose, evidence_set, [] if is_report else _tables(cited, evidence_set), question))
    claims = [*_false_references(text, evidence_set), *_claims([parts for parts, _ in read], evidence_set)]
    claims += () if is_report else (fault for each in read for fault in amounts.faults(*each))
    claims += basis.worded_denials([clause for parts, _ in read for clause in parts], question) if turn else ()
    # A clause was read with its citations and placed facts blanked out.
    kept = _in_order([replace(each, value=text[each.start : each.end]) for each in claims])
    made = evidence_set.of_turn(turn)
    rests_on = basis.of_answer(text, kept, cited, made, question) if turn else AnswerBasis.EVIDENCE
    caveats = [*map(_caveat, cited), Caveat("", rests_on.caveat)]
    return Assessment(kept, tuple(each for each in caveats if each.text), tuple(each.id for each in cited), rests_on)


def _claims(read: Sequence[Sequence[Clause]], evidence_set: EvidenceSet) -> Iterator[Claim]:
    stated = [x.number.value for parts in read for x in parts[0].siblings if x.kind == "count" and x.number]
    timed = {each.statement.block for parts in read for each in parts if each.times or each.says("period")}
    for parts in read:
        yield from rankings.wrong_order(parts)
        for clause in parts:
            yield from pairing.faults(clause)
            yield from denials.faults(clause, clause.statement.block in timed)
            yield from rankings.faults(clause)
            yield from denials.exceptions(clause)
            for each in clause.mentions:
                if each.kind == "count" and each.number:
                    others = [value for value in stated if value != each.number.value]
                    claim = CountCheck(each, clause).verdict(evidence_set, others)
                else:
                    claim = look_up(each, clause, evidence_set)
                yield from [claim] if claim else []


def _tables(cited: Sequence[CallEvidence], evidence_set: EvidenceSet) -> list[ResultTable]:
    """Return the cited results and the newest of the others, as far as the limits allow."""
    others = (each for each in evidence_set.others() if each not in cited)
    found: list[ResultTable] = []
    for candidates, room in ((cited, _MOST_CITED_BYTES), (others, _MOST_OTHER_BYTES)):
        for evidence in candidates:
            if len(found) == _MOST_TABLES:
                break
            if evidence.call.size <= room and not evidence.provenance.excluded_because:
                found.append(ResultTable(evidence))
                room -= evidence.call.size
    return found


def _read(
    text: str, evidence_set: EvidenceSet, tables: Sequence[ResultTable], question: str
) -> Iterator[tuple[list[Clause], str]]:
    """Yield the clauses of each statement, and its text with the values masked."""
    asked = [x for x in mentions.read(Statement(0, question, StatementKind.PROSE), tables)[0] if x.kind != "count"]
    heading, earlier, parts, block = list[Mention](), list[Mention](), list[Clause](), -1
    for statement in statements.statements(text):
        found, masked = mentions.read(statement, tables)
        if statement.block != block or statement.kind is StatementKind.ROW:
            block, earlier, parts = statement.block, [], []
        cited = evidence_set.cited(statement.citations)
        ordered = sorted(tables, key=lambda table: all(each.evidence is not table.evidence for each in cited))
        whole = Clause(statement, masked, found, found, cited, ordered, [*asked, *heading, *earlier], previous=parts)
        yield (parts := clauses.split(whole)), masked
        named = [each for each in found if each.kind != "count"]
        earlier, heading = [*earlier, *named][-_REMEMBERED:], named if statement.introduces else heading


def _false_references(text: str, evidence_set: EvidenceSet) -> Iterator[Claim]:
    """Yield a warning for each citation of an id that does not exist, and each placement of what is not a fact."""
    ids = (x for each in brackets(text) for x in re.compile(r"E([0-9]+)").finditer(text, each.start, each.end))
    spans = [("citation", *each.span()) for each in ids if not evidence_set.find(f"E{int(each[1])}")]
    for each in placements(text):
        if not ((evidence := evidence_set.find(each.evidence)) and gives_fact(evidence.call)):
            spans.append(("placement", text.index("{{", each.start), text.index("}}", each.start) + 2))
    for kind, start, end in spans:
        note = f"is not the id of any {'evidence' if kind == 'citation' else 'fact'} in this case"
        yield Claim(value=text[start:end], kind=kind, verdict=Verdict.UNSUPPORTED, start=start, end=end, note=note)


def _in_order(claims: Sequence[Claim]) -> tuple[Claim, ...]:
    """Sort the claims. Of two that overlap, keep a warning before any other, and then the shorter."""
    kept, taken = [], set[int]()
    for claim in sorted(claims, key=lambda claim: (not claim.verdict.warns, claim.end - claim.start)):
        if claim.value and taken.isdisjoint(span := range(claim.start, claim.end)):
            kept.append(claim)
            taken.update(span)
    return tuple(sorted(kept, key=lambda claim: claim.start))


def _caveat(evidence: CallEvidence) -> Caveat:
    """Return the caveat on a cited call. Its text is "" if there is none."""
    call = evidence.call
    if evidence.output.unreadable:
        return Caveat(call.id, f"The output of {call.id} could not be read to its end, so values may have been missed.")
    if not call.status.succeeded:
        return Caveat(call.id, f"{call.id} has the status {call.status}, so it supports no value.")
    partial = f"{call.id} holds only part of its source's results, so its counts may be too low."
    return Caveat(call.id, partial if call.partial else "")
