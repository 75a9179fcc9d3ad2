"""Check a clause which says that something never happened, or happened in only one way."""

import re
from collections.abc import Iterator

from casework.claims import figures, vocabulary
from casework.claims.clauses import Clause, described_by, outcome_in, rows_about
from casework.claims.provenance import arguments_of
from casework.claims.statements import StatementKind
from casework.claims.tables import ResultTable
from casework.records.claims import Claim
from casework.records.query_notes import QueryNoteKind


def faults(clause: Clause, is_timed: bool) -> Iterator[Claim]:
    """Yield a warning if the results do not bear the clause out. `is_timed` is whether its paragraph names a period."""
    if is_denial(clause):
        reasons = [_why_unsound(clause, table, is_timed) for table in clause.cited_tables]
        if reasons and all(reasons) and len(reasons) == len(clause.cited):
            yield clause.fault(f"does not follow from {{}}, {reasons[0]}", clause.cited_tables[0])
        yield from _contradiction(clause)


def is_denial(clause: Clause) -> bool:
    """Tell whether a clause says that something did not happen, and not only that a search found nothing."""
    is_zero = clause.is_negated and not clause.says("negation") and clause.statement.kind is not StatementKind.ROW
    is_denied = (
        clause.says("denial") and not clause.words.lstrip(", ").startswith(("not ", "that ")) and not clause.counts
    )
    is_report = clause.statement_says("request") or clause.says("declining") or clause.is_unsure
    is_denied = is_denied and not vocabulary.within("sole", clause.masked)
    return (is_denied or is_zero) and not is_report and clause.statement.kind is not StatementKind.LISTING


def exceptions(clause: Clause) -> Iterator[Claim]:
    """Yield a warning where "only A" or "all came from A" is said of cited rows of which some have another value."""
    leads = ("sole", "predicate") if clause.says("universal") and not clause.is_negated else ("sole",)
    sole = [x for x in clause.mentions for y in leads if vocabulary.closes(y, clause.masked[: x.start])]
    if clause.is_unsure or not sole or clause.statement_says("hedged"):
        return
    value, counts, found = sole[0], {x.number.value for x in clause.counts if x.number}, []
    others = [x for x in [*clause.names, *clause.times] if x is not value]
    topics = vocabulary.topics(vocabulary.without("universal", vocabulary.without("sole", clause.masked)))
    for table in (x for x in clause.cited_tables if x.shows_events and value.rows_in(x)):
        own, columns = set(value.rows_in(table)), value.columns_in(table)
        rows = [x for x in rows_about(others, table) if columns & x.names.keys() or (value.is_day and x.moments)]
        if counts:
            rows *= any(x.value in counts and not x.is_distinct for x in figures.totals(table, rows))
        else:
            asked = vocabulary.concepts(" ".join([table.query, *table.columns, "start them they these"]))
            rows = [x for x in rows if topics - asked <= x.concepts and x.succeeded in (outcome_in(clause.words), None)]
        # It may be meant only of something that was named before.
        parts = [{*rows}, *({*rows} & {*x.rows_in(table)} for x in clause.context[-3:] if not counts)]
        if any(part and part <= own for part in parts) or sum(value.is_like(x, [table]) for x in clause.siblings) > 1:
            return
        found += [(table, row) for row in rows if row not in own]
    yield from (clause.fault(f"is contradicted by line {row.line} of {{}}", table, row) for table, row in found[:1])


def _contradiction(clause: Clause) -> Iterator[Claim]:
    words = vocabulary.without("scope", clause.words)
    topics, names = vocabulary.topics(words), clause.names
    # Others log in, connect and run programs too. What else a cited result shows is taken to be the attacker's doing.
    is_attacker = "attacker" in topics and not topics & vocabulary.concepts("login connect request start fail")
    if is_attacker:
        words = re.sub(r"(?i)\battackers?\b", "", words)
    is_dated = clause.times or (not names and any(each.readings for each in clause.context))
    if is_dated or clause.statement_says("in_a_year") or not (topics or names):
        return
    # A denial may be meant only of the address, account or file that was named before it.
    has_subject = names and not clause.masked.lstrip().startswith((",", "and")) and not names[0].number
    is_own = (has_subject and names[0].kind != "path") or (clause.says("everywhere") and not clause.says("pronoun"))
    subject = [] if is_own else [each for each in clause.context if each.is_name][-2:]
    if clause.says("pronoun") and not (names or subject):
        return
    # A denial with no verb to go by, or one about "the web log", is only about the cited results.
    is_general = topics and not is_attacker and not re.search(r"\bthe \w+ (?:log|file)s?\b", clause.words)
    for table in clause.tables if is_general else clause.cited_tables:
        if table.is_document and [table] == clause.cited_tables and len(clause.cited) == 1:
            listed = "|".join(re.escape(name) for name, length in table.totals[0].figures.items() if length) or "(?!)"
            if re.search(rf"\b(?:has|had|contain\w*|were|are) no (?:\w+ or )?(?:{listed})(?:\W*$| or )", words):
                yield clause.fault("is contradicted by {}, which lists some", table)
        if not table.shows_events or not all(x.columns_in(table) or table.holding(x.term) for x in names):
            continue
        rows = [
            x
            for x in described_by(words, rows_about(names + subject, table))
            if any(x.figures.values()) or not x.figures
        ]
        # An attempt that failed did not do the thing.
        if not (clause.says("attempted") or topics & {"fail"} or topics <= {"request"}):
            rows = [row for row in rows if row.succeeded is not False]
        if rows:
            yield clause.fault(f"is contradicted by line {rows[0].line} of {{}}", table, rows[0])
            return


def _why_unsound(clause: Clause, table: ResultTable, is_timed: bool) -> str:
    """Return why a cited result cannot show that something is absent, or ""."""
    if (span := table.note(QueryNoteKind.OUTSIDE_SPAN)) and span.first and span.last:
        years = set(re.findall(r"\b(?:19|20)\d\d\b", table.query))
        is_other_year = years and not any(span.first[:4] <= year <= span.last[:4] for year in years)
        is_qualified = any(year in clause.statement.text for year in years) or clause.statement_says("period")
        if not is_qualified and (is_other_year or not is_timed):
            return f"which left out the records from {span.first[:10]} to {span.last[:10]}"
    if no_match := table.note(QueryNoteKind.NO_MATCH):
        # The note gives the condition, and then the values that do occur, each in double quotes before its count.
        condition, _, held = no_match.detail.lower().partition(". in ")
        sought = "|".join(re.escape(each.lower()) for each in table.fixed.values() if f"'{each}'" in no_match.detail)
        parts = "|".join(map(re.escape, re.findall(r"\blike '%([^%']+)%'", condition) * ("not " not in condition)))
        denied = [] if any(x.term.is_in(condition) for x in clause.names) or clause.says("excepting") else clause.names
        whole = "|".join(filter(None, [sought, *(re.escape(x.value.lower()) for x in denied)])) or "(?!)"
        is_misspelt = re.search(rf'(?:["/\\](?:{whole})(?:[@.][\w.-]+)?|(?:{parts or "(?!)"})[^"]*)" \(\d', held)
        if is_misspelt or table.fixed.get("outcome", "success") not in ("success", "failure"):
            return "which asked for a value that the logs spell in another way"
        column = re.match(r"no match: \(\"?(\w+)\"? = '", condition)
        if column and "is always null" in held and vocabulary.within("things", column[1].replace("_", " ")):
            return f"whose rows have no {column[1]} to match"
    asked, said = arguments_of(table.call), set(re.findall(r"[A-Za-z]{4,}", clause.statement.text))
    word = re.fullmatch(r"\W?([a-z]{4,})\W?", str(asked.get("pattern"))) if table.call.tool == "files__search" else None
    if word and not (table.rows or asked.get("ignore_case") or word[1] in said) and word[1] in map(str.lower, said):
        return "which matched only lower case"
    if not clause.statement.own or any(each.rows_in(table) or each.was_sought_by(table) for each in clause.names):
        return ""
    limit = table.note(QueryNoteKind.LIMIT)
    is_absolute = not clause.statement_says("partial") and not any(x.rows_in(table) for x in clause.context[-1:])
    return f"whose LIMIT kept only {limit.given:,} rows" if limit and clause.names and is_absolute else ""
