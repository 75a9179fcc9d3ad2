"""Check a count against the rows that its clause is about."""

import re
from collections.abc import Iterator, Sequence

from casework.claims import figures, terms, vocabulary
from casework.claims.clauses import Clause, described_by, outcome_in, rows_about
from casework.claims.evidence import EvidenceSet
from casework.claims.figures import RowFigure
from casework.claims.lookup import absent, uncited
from casework.claims.mentions import Mention
from casework.claims.tables import ResultRow, ResultTable
from casework.records.claims import Claim, Verdict
from casework.records.query_notes import QueryNoteKind

_CONTEXT = 4
# A number up to this is in most results by chance.
_SMALL = 20
_REPEATED = terms.phrase("message repeated")
# The words that make a count plainly that of the name before it, or of the name after it.
_AFTER_ITS_OWNER = re.compile(r" +(?:made|had|has|sent|ran|accounts? for|[a-z]+ed(?: in| on)?)(?: all)? +")
_BEFORE_ITS_OWNER = re.compile(r"(?: +[a-z]+){1,3} +(?:came|were|are) +(?:from|by|for) +")


class CountCheck:
    """The check of one count in a clause."""

    def __init__(self, mention: Mention, clause: Clause) -> None:
        assert mention.number
        self._mention, self._clause, self._number, self._value = mention, clause, mention.number, mention.number.value
        self._noun = vocabulary.concepts(" ".join(mention.number.words.split()[-1:]))
        # For each result that has some of the clause's names, the rows that hold those.
        self._own = {table: rows for table in clause.tables if (rows := self._rows_in(table)) is not None}

    def verdict(self, evidence_set: EvidenceSet, stated: Sequence[int]) -> Claim | None:
        """Return the verdict, or None to leave the count unmarked. `stated` are the other counts of the answer."""
        clause, mention = self._clause, self._mention
        if clause.is_unsure or clause.is_negated or not self._value:
            return None
        if fault := self._miscounted() or self._too_many() or self._of_another_kind():
            return fault
        fitting = [(x, self._objection(x)) for table in self._own for x in self._figures(table) if self._may_be(x)]
        # Some part of the rows may fit by chance, and an objection to that part says nothing about the clause.
        plain = (x for x in fitting if x[0].is_stated or x[0].rows == self._own[x[0].table])
        faults = [(x, why) for x, why in plain if why and x.table in (clause.cited_tables or clause.tables)]
        fault = clause.fault(faults[0][1], faults[0][0].table, faults[0][0].rows[0], mention) if faults else None
        if accepted := [figure for figure, why in fitting if not why]:
            best = min(accepted, key=lambda each: (each.table not in clause.cited_tables, not each.is_stated))
            is_sure = best.table in clause.cited_tables or (best.is_stated and best.value > _SMALL and not fault)
            if is_sure or not (fault or self._of_another_row() or self._recount()):
                return self._found(best)
        beside = [x.number.value for x in clause.siblings if x.kind == "count" and x.number and x is not mention]
        if self._value in figures.arithmetic(beside) and not fault:
            return clause.claim(mention, Verdict.DERIVED, "follows from the other numbers of its sentence")
        if self._number.is_rough:
            return None
        return fault or self._of_another_row() or self._recount() or self._elsewhere(evidence_set, stated)

    def _rows_in(self, table: ResultTable) -> list[ResultRow] | None:
        names, times = self._clause.names, self._clause.times
        known = [name for name in names if name.rows_in(table) or name.was_sought_by(table)]
        if not known and any(name.columns_in(*self._clause.tables) for name in names):
            return None
        # A day picks a row only in a result that is grouped by day.
        days = [x for x in times if x.is_day and x.rows_in(table)]
        days = [x for x in days if "day" in table.columns or not x.rows_in(table)[0].moments]
        return table.rows if table.is_document else rows_about(known + days[: len(times) == 1], table)

    def _figures(self, table: ResultTable) -> Iterator[RowFigure]:
        """Yield the figures of the clause's rows, and of each part that its words, context or citation may pick."""
        clause, rows = self._clause, self._own[table]
        if len(rows) == len(table.rows):
            yield from (RowFigure(x, table, table.totals, is_stated=True) for x in table.counts if x != len(rows))
            yield from figures.cells(table, table.totals)
        yield from figures.cells(table, rows)
        parts = [rows, *([row for row in rows if row.succeeded is outcome] for outcome in (True, False))]
        for held in filter(None, (set(x.rows_in(table)) for x in [*clause.times, *clause.context[-_CONTEXT:]])):
            parts += [[row for row in part if row in held] for part in parts[:3]]
        parts += [[row for row in rows if x.covers(row.line)] for x in clause.cited if x.evidence is table.evidence]
        parts += [described_by(words, rows) for words in (clause.words, self._number.words)]
        for part in {tuple(part): part for part in parts if part}.values():
            yield from figures.totals(table, part)

    def _counted_columns(self, table: ResultTable) -> set[str]:
        """Return the columns that hold what is counted, such as `source_ip` for "3 addresses"."""
        noun = self._noun & vocabulary.concepts("ip, user, host") if not table.is_document else set()
        columns = table.columns - table.fixed.keys() if noun else ()
        return {each for each in columns if noun & vocabulary.concepts(each.replace("actor", "user"))}

    def _may_be(self, figure: RowFigure) -> bool:
        """Tell whether a figure can be the count, and does not only happen to equal it."""
        if not self._number.fits(figure.value):
            return False
        columns = self._counted_columns(figure.table)
        if figure.is_distinct:
            counts_events = vocabulary.closes("events", self._number.words)
            return figure.column in (*columns, "target", "name") if columns else not counts_events
        is_named = vocabulary.concepts(figure.column) & vocabulary.concepts(self._number.words)
        return not (columns and figure.column) or bool(is_named or self._clause.names or self._clause.context)

    def _objection(self, figure: RowFigure) -> str:
        """Return why a figure that equals the count is not what the clause says that it is, or ""."""
        finders = (self._other_meaning, self._other_column, self._misread)
        return next(filter(None, (finder(figure) for finder in finders if figure.rows)), "")

    def _other_meaning(self, figure: RowFigure) -> str:
        table, rows, column, words = figure.table, figure.rows, figure.column, self._number.words
        said = outcome_in(self._clause.words if words in ("", "times") and len(self._clause.counts) == 1 else words)
        stated = outcome_in(column.replace("_", " ")) if not figure.is_distinct else None
        if said is not None and ({row.succeeded for row in rows} if stated is None else {stated}) == {not said}:
            return f"is in {{}} as a number of {'failures' if said else 'successes'}"
        if not self._noun & vocabulary.concepts(column) and (table.is_document or not figure.is_distinct):
            row = table.totals[0] if table.is_document else rows[0] if len(rows) == 1 and column else None
            lead = self._clause.masked[: self._mention.start].split()[-1:] * (words != "times")
            noun = self._noun | vocabulary.concepts(" ".join(lead))
            cells = row.figures.items() if row and not noun & vocabulary.concepts(column) else ()
            named = [figure for name, figure in cells if noun & vocabulary.concepts(name)]
            counted = () if column or table.is_cut else self._counted_columns(table)
            named += [each.value for each in figures.totals(table, rows) if each.column in counted]
            # A count may be a part of what a column counts, but never more.
            if named and max(named) < self._value:
                return f"is in {{}}, but the figure for that is {max(named):,.0f}"
        return ""

    def _misread(self, figure: RowFigure) -> str:
        """Return what the result's own notes say against the count, or ""."""
        clause, table = self._clause, figure.table
        is_all = len(figure.rows) == len(table.rows) > 1 and figure.value >= len(table.rows)
        is_total = is_all or (clause.says("only") and not figure.is_stated and not clause.names)
        is_picked = clause.statement_says("partial") or any(each.ranges for each in clause.cited)
        is_picked = is_picked or any(clause.masked[: x.start].lower().endswith("the ") for x in clause.counts)
        if (note := table.note(QueryNoteKind.LIMIT)) and is_total and not is_picked and clause.statement.own:
            return f"is no total: the LIMIT of {{}} kept only {note.given:,} of {note.actual or 'its'} rows"
        if (note := table.note(QueryNoteKind.COUNT)) and self._value == note.given and not clause.says("records"):
            return f"is in {{}}, but it counts records: the events number {note.actual:,}"
        return ""

    def _miscounted(self) -> Claim | None:
        """Return a warning if all that the clause cites is a join that multiplied its rows to this number."""
        tables = [x for x in self._clause.cited_tables if self._value in x.counts or x.holding(self._mention.term)]
        notes = [x for table in tables if (x := table.note(QueryNoteKind.JOIN)) and x.given == self._value]
        if not notes or len(notes) < len(tables) or self._clause.says("records"):
            return None
        note = f"is in {{}}, but its join counts some twice: the events number {notes[0].actual:,}"
        return self._clause.fault(note, tables[0], None, self._mention)

    def _too_many(self) -> Claim | None:
        """Return a warning if there are more events than all the cited rows with the clause's names come to."""
        clause, tables = self._clause, self._clause.cited_tables
        rows = [(table, row) for table in tables for row in rows_about(clause.names, table)]
        is_whole = all(x.shows_events and not (x.is_cut or x.holding(_REPEATED)) for x in tables)
        is_plain = clause.names and clause.statement.own and len(tables) == len(clause.cited) and not clause.counts[1:]
        is_over = self._value > sum(max([1, *x.figures.values()]) for _, x in rows) > 0 and not self._number.is_rough
        if is_whole and is_plain and is_over and vocabulary.closes("events", self._number.words):
            note = "is more than the rows of {} come to"
            return self._of_another_row() or clause.claim(self._mention, Verdict.UNSUPPORTED, note, rows[0][0].id)
        return None

    def _of_another_kind(self) -> Claim | None:
        """Return a warning if the one cited result has the count, but not for the kind of event that is named."""
        clause, words = self._clause, self._number.words
        for table in clause.cited_tables if len(clause.cited) == 1 and vocabulary.topics(words) else ():
            rows = [x for x in described_by(words, table.rows) if x.figures or not table.is_cut]
            given = [*figures.totals(table, table.rows), *figures.cells(table, table.rows)]
            is_one_kind = rows and {x.kind for x in table.rows} - {x.kind for x in rows}
            if is_one_kind and not figures.is_a_part(self._value, rows) and self._value in (x.value for x in given):
                return clause.fault(f"is in {{}}, but not for the {words}", table, rows[0], self._mention)
        return None

    def _other_column(self, figure: RowFigure) -> str:
        """Return an objection if a number of events is told as one of different values, or the reverse."""
        distinct, row, words = figure.table.distinct_of, figure.rows[0], self._number.words
        is_events, is_different = vocabulary.closes("events", words), vocabulary.within("different", words)
        if of := distinct.get(figure.column):
            is_named = self._noun & vocabulary.concepts(f"{of}, {figure.column}")
            is_wrong = (
                is_events and not (is_different or is_named) and vocabulary.within("things", of.replace("_", " "))
            )
            return f"is in {{}} as the number of different values of {of}" if is_wrong else ""
        # The target of GetSecretValue is a secret.
        acted_on = vocabulary.concepts(" ".join(re.findall(r"\B[A-Z][a-z]+", " ".join(x for _, x in row.kind))))
        for column, of in distinct.items() if figure.column and figure.is_stated and not is_events else ():
            is_meant = self._noun & (vocabulary.concepts(f"{of}, {column}") | (acted_on if of == "target" else set()))
            if is_meant and row.figures.get(column, self._value) < self._value:
                return f"is in {{}}, but the figure for that is {row.figures[column]:,.0f}"
        return ""

    def _found(self, figure: RowFigure) -> Claim:
        verdict, note = Verdict.SUPPORTED, "is in {}"
        if figure.value != self._value:
            verdict, note = Verdict.DERIVED, f"is near {figure.value:,.0f}, which {{}} gives"
        elif not figure.is_stated:
            verdict, note = Verdict.DERIVED, "was calculated from the rows of {}"
        line = figure.rows[0].line if len(figure.rows) == 1 else None
        claim = self._clause.claim(self._mention, verdict, note, figure.table.id, line)
        return claim if figure.table in self._clause.cited_tables else uncited(claim)

    def _of_another_row(self) -> Claim | None:
        """Return a warning if the count is another row's cell or the total, where the clause's rows have their own."""
        clause, mention, value = self._clause, self._mention, self._value
        if vocabulary.closes("part_of", clause.masked[: mention.start]):
            return None
        subject = " with ".join(each.value for each in clause.names or clause.times)
        is_owned = len(clause.counts) == 1 and any(
            _AFTER_ITS_OWNER.fullmatch(clause.masked[name.end : mention.start])
            or _BEFORE_ITS_OWNER.fullmatch(clause.masked[mention.end : name.start])
            for name in clause.names
        )
        for table in clause.cited_tables or (clause.tables if value > _SMALL else ()):
            own = self._own.get(table, [])
            columns = {column for row in own for column in row.figures}
            for cell in figures.cells(table, table.rows):
                if cell.value == value and cell.column in columns and cell.rows[0] not in own:
                    return clause.fault(f"is in {{}}, but not in the row of {subject}", table, cell.rows[0], mention)
            sums = [sum(row.figures.get(column, 0) for row in table.rows) for column in columns]
            is_total = value in (len(table.rows), *table.call.counts[:1], *sums) and (columns or not table.is_cut)
            is_counted = columns and table in clause.cited_tables and vocabulary.closes("events", self._number.words)
            if is_owned and own and (is_total or is_counted) and not figures.is_a_part(value, own):
                return clause.fault(f"is not the number that {{}} has for {subject}", table, own[0], mention)
        return None

    def _recount(self) -> Claim | None:
        """Return a warning if the cited results hold all that the clause counts, and give other numbers."""
        clause, tables, topics = self._clause, self._clause.cited_tables, vocabulary.topics(self._clause.words)
        others = [each for each in clause.siblings if each.is_name and each not in clause.names]
        is_narrowed = clause.times or clause.inherited or (clause.context and not clause.names)
        is_part = vocabulary.closes("part_of", clause.masked[: self._mention.start]) or (
            others and not clause.says("only")
        )
        is_plain = self._number.words and len(clause.counts) == 1 and (clause.names or topics)
        is_summed = vocabulary.closes("summing", clause.masked[: self._mention.start])
        if is_part or is_narrowed or not (is_plain or is_summed) or any(x.is_cut or x.is_document for x in tables):
            return None
        for table in tables:
            rows, columns = described_by(clause.words, rows_about(clause.names, table)), self._counted_columns(table)
            rows = rows or (rows_about(clause.names, table) if is_summed or topics == {"start"} else [])
            given = [*figures.totals(table, rows), *figures.cells(table, rows if clause.names or not columns else [])]
            if rows and not any(self._may_be(x) and (x.column in columns or x.is_stated or not columns) for x in given):
                return clause.claim(self._mention, Verdict.UNSUPPORTED, "is not what the rows of {} come to", table.id)
        return None

    def _elsewhere(self, evidence_set: EvidenceSet, stated: Sequence[int]) -> Claim | None:
        """Return the verdict on a count that its own rows do not give. It warns only if nothing could give it."""
        clause, mention, value = self._clause, self._mention, self._value
        read, cited = {table.evidence: table for table in clause.tables}, [each.evidence for each in clause.cited]
        for evidence in [*cited, *(evidence_set.others(clause.cited) if value > _SMALL or not cited else ())]:
            call, table = evidence.call, read.get(evidence)
            if evidence.provenance.excluded_because:
                if clause.statement_says("request") and mention.term.is_in(call.error or ""):
                    return None
            elif value in call.counts and not table:
                claim = clause.claim(mention, Verdict.SUPPORTED, "is in {}", evidence.id)
                return claim if evidence in cited else uncited(claim)
            elif value in call.counts or (table.mentions(mention.term, value) if table else evidence in cited):
                return None
        if mention.term.is_in(evidence_set.given):
            return clause.claim(mention, Verdict.GIVEN, "is only in what the analyst typed")
        tables = clause.cited_tables or clause.tables
        # "The 4688 events" may be named from general knowledge.
        may_be_a_code = re.fullmatch(r"\d{4}", mention.value) and vocabulary.is_one("coded", self._number.words)
        is_shown = self._number.words or re.search(r"(?:^|[:|]) *$", clause.statement.text[: mention.start].strip("* "))
        is_baseless = any(each.provenance.excluded_because for each in cited)
        is_claim = mention.value[0].isdigit() and (is_shown or is_baseless) and (cited or value > _SMALL)
        totals = [total for table in clause.tables for total in table.counts]
        names = [x for x in clause.siblings if x.is_name and clause.names and len(clause.counts) > 1] or clause.names
        parts = [list({row for name in names for row in name.rows_in(x)}) or x.rows for x in tables]
        is_possible = value in figures.arithmetic([*stated, *totals]) or any(figures.is_a_part(value, x) for x in parts)
        return absent(mention, clause, "is a count in") if is_claim and not may_be_a_code and not is_possible else None
