"""Say how a query's files were read: in full where that bears on its rows, and otherwise in one sentence."""

import re
from dataclasses import dataclass, field

from casework.records.coverage import Coverage, LoadNote
from casework.records.formatting import counted, series

_ROW_WITH_A_REF = re.compile(rb'^(?=\{).*?[{,]"ref":"(S[\d.]+):\d+"', re.MULTILINE)


@dataclass
class ResultFiles:
    """Learns from a query's output which files its rows come from."""

    files: set[str] = field(default_factory=set)
    rows_with_a_ref: int = 0

    def add(self, lines: bytes) -> None:
        found = _ROW_WITH_A_REF.findall(lines)
        self.files.update(each.decode() for each in set(found))
        self.rows_with_a_ref += len(found)

    def notes(self, coverage: Coverage, rows: int) -> list[LoadNote]:
        """Return the coverage's notes, with one sentence for those that no row is known to depend on.

        An empty result keeps them all, since a wrong time may be why it is empty.
        """
        read, is_known = [file for file in coverage.files if file.records], self.rows_with_a_ref == rows
        kept = {note for file in coverage.files if file.ref in self.files or file.partial for note in file.notes}
        kept.update(set.intersection(*(set(file.notes) for file in read)) if read else ())
        brief = {note for file in read for note in file.notes if note.assumed or is_known} - kept
        if not (rows and brief):
            return coverage.caveats
        files = sum(not brief.isdisjoint(file.notes) for file in read)
        assumed = series(sorted({note.assumed.replace("_", " ") for note in brief if note.assumed}))
        text = f"logs__describe has notes on {counted(files, 'file')}"
        text += f" ({assumed} assumed)" if assumed else ""
        text += ", to which no ref here points." if is_known else "."
        return [*(note for note in coverage.caveats if note not in brief), LoadNote(text)]
