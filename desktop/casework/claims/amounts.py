"""Check a length of time, a share or a total against the operands that the answer itself gives."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import mul

from casework.claims import figures, vocabulary
from casework.claims.clauses import Clause
from casework.claims.mentions import MASK, Mention
from casework.claims.terms import phrase
from casework.records.claims import Claim, Verdict

_SECONDS = {"sec": 1, "min": 60, "hou": 3600, "day": 86400}
_SHARE = re.compile(r"(?<![\w.,])(\d{1,3}(?:\.\d{1,6})?) ?(?:%|percent\b)")
_RANGE = re.compile(rf"[ {MASK}]*(?:to|and|until|[-–])[ {MASK}]*")


def faults(parts: Sequence[Clause], masked: str) -> Iterator[Claim]:
    """Yield a warning for each wrong amount of a statement, given as its clauses and its text with values masked."""
    if not any(each.is_unsure or each.is_negated for each in parts):
        for finder in (_duration, _share, _total):
            for start, end, right in finder(parts[0], masked):
                text = parts[0].statement.text[start:end]
                on = Mention("count", start, end, text, phrase(text))
                yield parts[0].claim(on, Verdict.UNSUPPORTED, f"does not fit the values beside it, which give {right}")


def _duration(clause: Clause, masked: str) -> Iterator[tuple[int, int, str]]:
    words = vocabulary.listed("small_numbers")
    length = rf"(?<![\w.,-])(\d{{1,5}}(?:\.\d)?|{'|'.join(words)})( and a half)? (sec(?:ond)?|min(?:ute)?|hour|day)s?\b"
    found = list(re.finditer(length, masked.lower()))
    own, earlier = ([x for x in y if x.readings and not x.is_day] for y in (clause.siblings, clause.context))
    if not found or not 0 < len(own) <= 2 or not (pool := [*earlier, *own])[1:]:
        return
    start, end = found[0].start(), found[-1].end()
    is_later = re.fullmatch(rf" later[ ,({MASK}]*(?:at|to|on)?[ {MASK}]*(?:at +)?", masked[end : own[-1].start])
    gap = vocabulary.without("about", masked[end : own[0].start] + masked[own[-1].end : start])
    is_beside = vocabulary.topics(gap) <= vocabulary.concepts("between span utc")
    is_range = len(own) == 2 and is_beside and _RANGE.fullmatch(masked[own[0].end : own[1].start])
    is_span = vocabulary.closes("lasting", vocabulary.without("about", masked[:start]).replace("just", ""))
    is_bound = vocabulary.closes("at_most", masked[:start]) or vocabulary.opens("relative", masked[end:])
    is_one = len(found) == 1 or (len(found) == 2 and masked[found[0].end() : found[1].start()] in (" ", " and "))
    if is_bound or not is_one or not (is_later or is_range or is_span):
        return
    units = [_SECONDS[x[3][:3]] for x in found]
    amounts = [float(words.index(x[1]) if x[1] in words else x[1]) + bool(x[2]) / 2 for x in found]
    said = sum(map(mul, amounts, units))
    slack = max(units[-1] / (2 if found[-1][2] else 1), said / 10) + 60 * any(not x.readings[0].second for x in pool)
    # The rows give the date of a time that is written without one.
    rows = [[row for table in clause.tables for row in each.rows_in(table)] for each in pool]
    dated = [{at for row in held for at in row.moments if x.is_at(at)} for x, held in zip(pool, rows, strict=True)]
    ends = set().union(*dated)
    if not is_range and not (is_later and len(own) == 2):
        # The other end may be an event whose time the answer does not give.
        ends.update(at for table in clause.cited_tables for row in table.rows for at in row.moments)
    gaps = [abs(a - b) for each in dated[-len(own) :] if each for a in (min(each), max(each)) for b in ends]
    gaps += [row.moments[-1] - row.moments[0] for held in rows for row in held if row.moments]
    if all(dated) and all(abs(each.total_seconds() - said) > slack for each in gaps):
        yield start, end, str(abs(min(dated[-1]) - min(dated[-2]))).partition(".")[0]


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
