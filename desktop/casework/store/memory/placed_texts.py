"""Let a search find answers and findings by the sentences of their facts, which are not in their rows."""

from collections.abc import Sequence
from typing import Any

from casework.records.conversations import Message
from casework.store import table_specs
from casework.store.database import Database
from casework.store.facts import FactReader
from casework.store.ledger import compact_json
from casework.store.memory.matching import searchable_text, words_in
from casework.store.tables import TableSpec

# The facts of a case in an older format are not read, because it has none.
_HAS_FACTS = "SELECT 1 FROM sqlite_master WHERE name = 'measures_by_arguments'"


def placed_texts(database: Database, spec: TableSpec[Any]) -> dict[int, str]:
    """Return the searchable text of each row that has a placement, with its sentences in place, by the row's number."""
    if spec not in (table_specs.MESSAGES, table_specs.FINDINGS) or not database.value(_HAS_FACTS):
        return {}
    facts, texts = FactReader(database), {}
    for row in database.rows(f"SELECT * FROM {spec.name} WHERE instr({searchable_text(spec)}, '{{{{')"):
        number, item = row["number"], spec.load(row)
        if isinstance(item, Message):
            texts[number] = facts.in_message(item).plain(" ")
        else:
            texts[number] = " ".join([*(each.plain(" ") for each in facts.in_finding(item)), item.technique])
    return texts


def among(database: Database, texts: dict[int, str], variants: Sequence[str]) -> str:
    """Return an SQL condition that is true for the rows whose text in `texts` has every word of one of the variants."""
    matches, patterns = words_in("value", variants)
    rows = (
        database.rows(f"SELECT key FROM json_each(?) WHERE {matches}", [compact_json(texts), *patterns])
        if texts
        else []
    )
    return f"number IN ({', '.join(str(int(row['key'])) for row in rows)})"
