"""Check a clause which says that something is the first, the last or the largest, or came before something else."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

from casework.claims import vocabulary
from casework.claims.clauses import Clause, described_by, elapsed, moments_of, outcome_in, rows_about
from casework.claims.mentions import MASK, Mention
from casework.claims.tables import ResultRow
from casework.records.claims import Claim
from casework.records.query_notes import QueryNoteKind

_VERB = re.compile(r"\b(?:was|is|were|are|came|comes|occurred|happened|took|belongs?|had|made|sent|appears?)\b|[:(]")
_OPENING = re.compile(r"(?i)\W*(?:and )?\W*(?:the|its|their|[\w\ufffc ]+['’]s)? *")


def faults(clause: Clause) -> Iterator[Claim]:
    """Yield a warning if the results have something earlier, later or larger than what the clause ranks first."""
    if clause.is_negated or clause.is_unsure:
        return
    if not (clause.says("ranked") or vocabulary.opens("ranked", clause.statement.text)):
        yield from _first_or_last(clause, "earliest")
        yield from _first_or_last(clause, "latest")
        yield from _greatest(clause, clause.masked, 1)
    for pattern, place in (each for each in vocabulary.meanings("places") if each[0].search(clause.masked)):
        yield from _greatest(clause, pattern.sub("most", clause.masked), place)


def _among(clause: Clause, end: str) -> tuple[str, str, list[Mention]] | None:
    """Return the words before and after "first" or "last", and the names that say among which events it is so.

    In "the first login of ana came from 10.0.0.1", the account limits the events, and the address does not.
    """
    if not (found := re.search(rf"(?i)(?<![\w-]){vocabulary.either(end)}\b(?! *{MASK}+ +\w+s\b)", clause.masked)):
        return None
    lead, verb = clause.masked[: found.start()], _VERB.search(clause.masked, found.end())
    stop = verb.start() if verb and _OPENING.fullmatch(lead) else len(clause.masked)
    limiting = [each for each in clause.names if each.start < stop or each in clause.inherited]
    words = clause.masked[found.end() : stop].replace(MASK, " ")
    return lead, vocabulary.without("pronoun", vocabulary.without("scope", words)), limiting


def _first_or_last(clause: Clause, end: str) -> Iterator[Claim]:
    pick, times = min if end == "earliest" else max, clause.times
    is_exact = len(times) <= 1 + any(x.is_day for x in times) and all(x.is_day or not x.optional for x in times)
    if not is_exact or not (among := _among(clause, end)) or not (times or set(clause.names) - set(among[2])):
        return
    lead, words, limiting = among
    tables = [each for each in clause.cited_tables or clause.tables if each.shows_events]
    own = [(x, row) for x in tables for row in rows_about([name for name in clause.names if name.rows_in(x)], x)]
    moments = [(at, *each) for each in own for at in each[1].moments if all(x.is_at(at) for x in times)]
    if not moments or vocabulary.within("period", words) or not (times or len(own) < len(own[0][0].rows)):
        return
    said, home, row = pick(moments, key=lambda each: each[0])
    edges = [pick(each.moments) for each in home.rows if each.moments]
    is_end_of_log = f"{said:%Y-%m-%dT%H:%M:%S}" in home.call.summary
    is_cut = home.note(QueryNoteKind.LIMIT) and edges != sorted(edges, reverse=pick is max)
    is_cut = is_cut and not (is_end_of_log or clause.statement_says("request"))
    left_out = clause.fault(f"does not follow from {{}}, whose LIMIT may have left out the {end}", home)
    # Rows in order of time that were cut just after this one say nothing of what follows it.
    yield from [left_out] if is_cut and said == edges[-1] and edges == sorted(edges, reverse=pick is min) else []
    # A word that the row cannot account for may only be the name of what all the rows are.
    topics = vocabulary.topics(words)
    unknown = topics - row.concepts - vocabulary.concepts("succeed fail attempt")
    if unknown - vocabulary.concepts(re.sub(r" (?:with|to|from)\W*$", "", words).rstrip().rpartition(" ")[2]):
        return
    # The first of the paragraph's subject may be meant. A subject with no name, such as "the attacker", is not known.
    names = limiting + [x for x in clause.context if x.is_name and row in x.rows_in(home) and x not in clause.names]
    is_general = re.fullmatch(r"(?i)\W*(?:and )?(?:the)?\W*", lead) and not clause.says("pronoun")
    if not (names or is_general):
        return
    topics |= vocabulary.topics(lead) & row.concepts
    rivals = [(home, x) for x in rows_about(names, home) if x.kind == row.kind and topics & row.concepts <= x.concepts]
    for table in (x for x in clause.tables if x.shows_events and names and topics and not unknown):
        alike = described_by(words, rows_about(names, table) if table is not home else ())
        rivals += [(table, x) for x in alike if x.succeeded is row.succeeded or outcome_in(words) is not None]
    for table, rival in (each for each in rivals if each[1].moments):
        at = pick(rival.moments)
        if pick(said, at) != said and not (times and all(each.is_at(at) for each in times)):
            when = f"{at:%H:%M:%S} UTC on {at.day} {at:%B}"
            yield clause.fault(f"is contradicted by {{}}, which has one at {when}", table, rival)
            return
    yield from [left_out] if is_cut and not names else []


@cache
def _greatest_pattern() -> re.Pattern[str]:
    """Match "the most failures", "most often" or "more events than any", with the words that say of what."""
    lead = rf"(?:\bthe|['’]s|^\W*|(?=most (?:often|frequently))) *\b{vocabulary.either('greatest')}\b(?! *{MASK})"
    end = r" *(?=$|[^\w -]|\b(?:was|is|with|at|by|of|in|came)\b)"
    return re.compile(rf"(?i){lead}((?: +[a-z-]+){{0,4}}?){end}|\bmore((?: +[a-z-]+){{1,3}}) than any|\bpeak(?:ed|s)\b")


def _greatest(clause: Clause, masked: str, place: int) -> Iterator[Claim]:
    found = _greatest_pattern().search(masked)
    words = vocabulary.without("ranking", found[1] or found[2] or "") if found else ""
    counts, leaders = {each.number.value for each in clause.siblings if each.number}, []
    for table in clause.cited_tables if found else ():
        values = [each for each in clause.names or clause.times if len(each.rows_in(table)) < len(table.rows)]
        own = values[0].rows_in(table) if len(values) == 1 else []
        keys = [x for row in own for x, value in row.names.items() if values[0].term.is_in(value.lower())]
        if not (keys or clause.names or clause.times or clause.context or clause.statement_says("ranked")):
            # What is ranked first is described in words, so its row is the one that has the sentence's first count.
            first = [x.number.value for x in clause.siblings if x.kind == "count" and x.number][:1]
            own = [row for row in table.rows if set(first) & set(row.figures.values())]
            keys = [x for row in own for x in row.names if x not in table.fixed] if len(own) == 1 else []
        if not keys or not own[0].figures:
            continue
        # A word that the rows cannot account for, as in "the busiest human account", may leave out the leader.
        known = vocabulary.concepts(keys[0]).union(*(row.concepts for row in own))
        if len(vocabulary.topics(words) - known) > (len(words.split()) == 1):
            return
        named = [x for x in own[0].figures if vocabulary.concepts(x) & vocabulary.concepts(words)]
        columns = named or [x for x in own[0].figures if any(row.figures.get(x) in counts for row in own)]
        # Events are counted by the first column of amounts, unless another is named.
        counts_events = vocabulary.closes("events", words) or not words.strip()
        columns = columns or list(own[0].figures)[: 1 if counts_events else None]
        outcome = outcome_in(words)
        rows = [x for x in table.rows if keys[0] in x.names and (outcome is None or x.succeeded in (outcome, None))]
        leaders += [(table, _leader(rows, keys[0], column, own, place)) for column in columns]
    if leaders and all(row for _, row in leaders):
        yield clause.fault("is contradicted by {}, where another row has that place", *leaders[0])


def _leader(rows: Sequence[ResultRow], key: str, column: str, own: Sequence[ResultRow], place: int) -> ResultRow | None:
    """Return the row in a place by one column, or None if the clause's own rows have that place, singly or in sum."""
    sums, mine = Counter[str](), [row.figures.get(column, 0) for row in set(own).intersection(rows)]
    for row in rows:
        sums[row.names[key]] += int(row.figures.get(column, 0))
    if not mine or len(sums) < place:
        return None
    best, total = sorted(rows, key=lambda row: -row.figures.get(column, 0))[place - 1], sums.most_common()[place - 1][1]
    has_place = max(mine) == best.figures.get(column, 0) or sum(mine) == total or (place == 1 and sum(mine) > total)
    return None if has_place else best


def wrong_order(clauses: Sequence[Clause]) -> Iterator[Claim]:
    """Yield a warning where a sentence puts one event before another that the rows have earlier."""
    parts = [each for each in clauses if each.masked.strip(" ,") not in ("", "and")]
    for one, other in pairwise([*clauses[0].previous[-1:], *parts]):
        opened = one is parts[0] and vocabulary.opens("ordering", one.masked)
        joined = other is not parts[0] and vocabulary.opens("ordering", other.masked.lstrip(" ,;"))
        word = vocabulary.opens("sequel", other.masked.lstrip(" ,;")) or joined or opened
        sides = [clauses[0].previous if other is parts[0] else [one], [other]]
        is_reversed = word and (word == joined) == (word.lower() != "before") and word in (joined, opened)
        if word and not any(x.is_negated or x.is_unsure for x in (one, other)):
            first, second = map(moments_of, reversed(sides) if is_reversed else sides)
            if first and second and elapsed(max(second), min(first)).total_seconds() > 0:
                yield other.fault("does not fit {}, which has them in the other order", second[max(second)])
