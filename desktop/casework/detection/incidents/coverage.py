"""Say what the rules saw and what they could not see, so that no list of incidents reads as an all-clear."""

from collections import Counter
from collections.abc import Iterator

from casework.analysis.identities import HostNames
from casework.records.coverage import Coverage
from casework.records.incidents import CoverageLine, Topic
from casework.system.home import resource_table


def coverage_lines(coverage: Coverage) -> Iterator[CoverageLine]:
    """Yield the lines about the files: what was read and assumed, what was not read, and what is not logged."""
    records: Counter[str] = Counter()
    for counts in (each for file in coverage.files for each in file.formats):
        records[counts.title] += counts.records
    read = [file for file in coverage.files if not file.skipped]
    formats = ", ".join(title for title, _ in records.most_common())
    span = {"first": coverage.first, "last": coverage.last}
    yield CoverageLine(Topic.READ, {"records": coverage.records, "files": len(read), "formats": formats, **span})
    for note in Coverage(tuple(read)).caveats:
        names = [file.name for file in read if note in file.notes or note.text == file.ambiguity]
        about = dict(zip(("file", "second"), names, strict=False)) if len(read) > 1 else {}
        others = {"others": len(names) - len(about)} if 0 < len(about) < len(names) else {}
        yield CoverageLine(Topic.NOTE, {"note": note.text, **about, **others}, note.assumed)
    for file in coverage.files:
        if file.skipped and file.is_unread:
            yield CoverageLine(Topic.UNREAD, {"file": file.name, "reason": file.skipped.text.removesuffix(".")})
        elif file.skipped:
            yield CoverageLine(Topic.EMPTY, {"file": file.name})
        if unknown := sum(each.records for each in file.formats if not each.understood):
            yield CoverageLine(Topic.UNKNOWN_FORMAT, {"file": file.name, "records": unknown})
    yield from (CoverageLine(Topic.NO_SECURITY_LOG, {"host": host}) for host in _without_security_log(coverage))
    expected = resource_table("detection/incidents.toml")["expected"]
    answers = {what: _is_logged(coverage, kinds) for what, kinds in expected.items()} if coverage.records else {}
    for topic, answer in ((Topic.NOT_LOGGED, False), (Topic.NOT_RECOGNISED, None)):
        if missing := [what for what, found in answers.items() if found is answer]:
            yield CoverageLine(topic, {"kinds": "; ".join(missing)})


def _without_security_log(coverage: Coverage) -> list[str]:
    """Return the hosts whose Windows events hold no logon, if those of another host do."""
    kinds = [(kind.host, kind.action) for kind in coverage.kinds if kind.host and kind.format == "windows"]
    names = HostNames(host for host, _ in kinds)
    logged = {names.name(host) for host, action in kinds if action in ("login", "logout")}
    return sorted({names.name(host) for host, _ in kinds} - logged) if logged else []


def _is_logged(coverage: Coverage, kinds: str) -> bool | None:
    """Return whether any of some kinds of event is logged. A kind is an action, perhaps with `:` and an outcome."""
    answers = {coverage.is_logged(*kind.split(":")) for kind in kinds.split()}
    return True if True in answers else None if None in answers else False
