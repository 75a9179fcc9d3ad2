"""Check a length of time, a share or a total against the operands that the answer itself gives."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import accumulate, combinations, product
from operator import mul

from casework.claims import figures, vocabulary
from casework.claims.clauses import Clause, elapsed, moments_of
from casework.claims.mentions import MASK, Mention
from casework.claims.terms import phrase
from casework.records.claims import Claim, Verdict

_SECONDS = {"sec": 1, "min": 60, "hou": 3600, "day": 86400}
_MOST_MOMENTS = 100
_SHARE = re.compile(r"(?<![\w.,])(\d{1,3}(?:\.\d{1,6})?) ?(?:%|percent\b)")
_RANGE = re.compile(rf"[ {MASK}]*(?:to|and|until|[-–])[ {MASK}]*")


def faults(parts: Sequence[Clause], masked: str) -> Iterator[Claim]:
    """Yield a warning for each wrong amount of a statement, given as its clauses and its text with values masked."""
    if not any(each.is_unsure or each.is_negated for each in parts):
        clause = parts[0]
        for start, end, right in (*_duration(parts, masked), *_share(clause, masked), *_total(clause, masked)):
            text = clause.statement.text[start:end]
            on = Mention("count", start, end, text, phrase(text))
            yield clause.claim(on, Verdict.UNSUPPORTED, f"does not fit the values beside it, which give {right}")


def _duration(parts: Sequence[Clause], masked: str) -> Iterator[tuple[int, int, str]]:
    clause, words = parts[0], vocabulary.listed("small_numbers")
    length = rf"(?<![\w.,-])(\d{{1,5}}(?:\.\d)?|{'|'.join(words)})( and a half)? (sec(?:ond)?|min(?:ute)?|hour|day)s?\b"
    found = list(re.finditer(length, masked.lower()))
    if not found or found[2:] or (found[1:] and masked[found[0].end() : found[1].start()] not in (" ", " and ")):
        return
    start, end = found[0].start(), found[-1].end()
    before, own = masked[:start], [x for x in clause.siblings if x.readings and not x.is_day]
    units = [_SECONDS[x[3][:3]] for x in found]
    amounts = [float(words.index(x[1]) if x[1] in words else x[1]) + bool(x[2]) / 2 for x in found]
    said, is_limit = sum(map(mul, amounts, units)), vocabulary.closes("below", before)
    slack = max(units[-1] / (2 if found[-1][2] else 1), said / 10) + 60 * any(not x.readings[0].second for x in own)
    gap = vocabulary.without("about", masked[end : own[0].start] + masked[own[-1].end : start]) if own else ""
    is_beside = vocabulary.topics(gap) <= vocabulary.concepts("between span utc later")
    is_range = len(own) == 2 and is_beside and _RANGE.fullmatch(masked[own[0].end : own[1].start])
    at = max(index for index, each in enumerate(parts) if not index or each.masked[end - 1 : end + 2].strip(" ,;"))
    here, pairs = _moments(parts if own else parts[: at + 1]), list[tuple[datetime, ...]]()
    if any(not any(map(x.is_at, here)) for x in own) or (vocabulary.closes("at_most", before) and not is_limit):
        return
    if not is_range and vocabulary.opens("later", masked[end:]):
        is_bare = not parts[at].mentions and vocabulary.topics(parts[at].masked[end:]) <= {"later", "earlier"}
        first, second = parts[:at] if _moments(parts[:at]) else clause.previous, parts[at : at + 1 + is_bare]
        pairs += product(_moments(first), _moments(second))
        # An event that is not given with its time, or not by name, may be any that the results have.
        others = {x for table in clause.tables for row in table.rows for x in row.moments if pairs and not is_limit}
        pairs += product(_moments(second)[:2], () if any(x.times for x in first) else others)
        pairs += product(_moments(first)[:2], () if any(x.mentions for x in second) else others)
    elif is_range or (vocabulary.closes("lasting", before) and not vocabulary.opens("relative", masked[end:])):
        earlier = [] if is_range or (len(here) == 1 and not own) else _moments(clause.previous)
        rows = (row for x in own for table in clause.tables for row in x.rows_in(table) if row.moments[1:])
        pairs += [*combinations(here + earlier, 2), *((row.moments[0], row.moments[-1]) for row in rows)]
    gaps = [abs(each) for pair in pairs if (each := elapsed(*pair))]
    lengths = [x for table in clause.cited_tables for row in table.rows for y, x in row.figures.items() if "dur" in y]
    errors = [x - said for x in (*lengths, *(each.total_seconds() for each in gaps))]
    if gaps and all(x > slack or (-x > slack and not is_limit) for x in errors):
        yield start, end, str(gaps[0]).partition(".")[0]


def _moments(parts: Sequence[Clause]) -> list[datetime]:
    """Return the moments of the clauses, taken singly and together. Too many say nothing, so there are then none."""
    found = sorted({at for each in [parts, *([part] for part in parts)] for at in moments_of(each)})
    return found if len(found) <= _MOST_MOMENTS else []


def _share(clause: Clause, masked: str) -> Iterator[tuple[int, int, str]]:
    counts = [(x, x.number.value) for x in clause.siblings if x.kind == "count" and x.number]
    wholes = [value for x, value in counts if re.search(r"(?i)\bof(?: the| all)? +$", masked[: x.start])]
    if len(found := list(_SHARE.finditer(masked))) != 1 or len(counts) != 2 or not any(wholes):
        return
    share, (part, whole) = found[0], sorted(value for _, value in counts)
    before, after = masked[: share.start()], masked[share.end() :]
    # A share that goes on to name its own whole, as in "40% of those", need not be of these numbers.
    is_theirs = re.match(rf" *(?:[).|]|$)|[\w {MASK}]*\({MASK}+ of (?:the )?{MASK}+\)", after)
    slack = 5 if vocabulary.closes("about", before) else 1
    totals = [whole, *(total for table in clause.cited_tables for total in table.counts if total)]
    ratios = [100 * x / total for x in (part, whole - part, whole) for total in totals]
    if is_theirs and not vocabulary.closes("at_most", before) and all(abs(x - float(share[1])) > slack for x in ratios):
        yield *share.span(), f"{part / whole:.1%}"


def _total(clause: Clause, masked: str) -> Iterator[tuple[int, int, str]]:
    counts = [(x, x.number) for x in clause.siblings if x.kind == "count" and x.number]
    if len(counts) < 3 or any(number.is_rough for _, number in counts):
        return
    (last, total), values = counts[-1], [number.value for _, number in counts[:-1]]
    is_summed = re.fullmatch(rf"(?: +[a-z]+)? +{vocabulary.either('summed')}\W*", masked[last.end :])
    is_alike = len({number.words.split()[-1] for _, number in counts if number.words}) <= 1
    is_added = re.search(rf"\+ *{MASK}+ *= *$", masked[: last.start])
    # The sentence may name only the largest parts of a total that a result gives.
    wholes = {x.value for table in clause.tables for x in figures.totals(table, table.rows) if not x.is_distinct}
    wholes.update(x.value for table in clause.tables for x in figures.cells(table, table.rows))
    is_whole = total.value > sum(values) and total.value in wholes.union(*(table.counts for table in clause.tables))
    is_own = is_added or (is_summed and is_alike and not is_whole and re.search(r"[,;:(—] *$", masked[: last.start]))
    if is_own and total.value not in list(accumulate(reversed(values)))[1:]:
        yield last.start, last.end, f"{sum(values):,}"
