"""Every entity with its verdict, as CSV. `value` is as it was seen, for tools to match on."""

from casework.records.exports import Rendering
from casework.reports.dossier import Dossier
from casework.reports.phrases import inert, judged_by
from casework.reports.sheets import sheet

_COLUMNS = ("type", "value", "verdict", "judged_by", "defanged", "tags", "evidence", "item")


def render(dossier: Dossier) -> Rendering:
    rows = (
        (
            *(entity.kind, entity.value, entity.verdict, judged_by(dossier, entity), inert(entity.value)),
            *(", ".join(entity.tags), " ".join(entity.evidence), entity.id),
        )
        for entity in dossier.entities
    )
    return sheet(dossier, _COLUMNS, rows)
