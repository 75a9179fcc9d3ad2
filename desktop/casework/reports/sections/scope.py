"""Write what was examined and how, and whether the case's record verified."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from casework import __version__
from casework.records.cases import Source
from casework.records.coverage import Coverage, FileCoverage
from casework.records.formatting import byte_size, counted, moment
from casework.records.incidents import Topic
from casework.records.report import ReportSection
from casework.reports import phrases
from casework.reports.document import BREAK, Block, Paragraph, ReportCard, ReportTable, Spans, TextSpan, sentence
from casework.reports.phrases import inert
from casework.reports.sections.contents import MOST_ROWS, ReportContents, clock, table_or
from casework.reports.wording import said

_MOST_PROBLEMS = 20


def section(contents: ReportContents) -> Iterator[Block]:
    coverage, triage = contents.material.coverage or Coverage(), contents.material.triage
    method = [said("scope", "about")]
    for line in (each for each in (triage.coverage if triage else ()) if each.topic is Topic.RULES):
        method.append(said("scope", "rules", ran=line.values["ran"], at=moment(triage.at if triage else "")))
    yield sentence(" ".join(method))
    files = defaultdict[str, list[FileCoverage]](list)
    for file in coverage.files:
        files[file.source].append(file)
    rows = [_source(each, Coverage(tuple(files[each.id]))) for each in contents.case.sources]
    columns = [("Id", 7), ("File and SHA-256", 69), ("Contents", 24)]
    yield table_or("No file is attached.", columns, rows, "The sources, as they were received")
    if kinds := _kinds(coverage):
        columns = [("Kind of record", 34), ("Files", 9), ("Records", 13), ("First (UTC)", 22), ("Last (UTC)", 22)]
        yield ReportTable(columns, kinds, "What the sources hold")


def verification(contents: ReportContents) -> Iterator[Block]:
    """Yield the closing part, which every report has."""
    case, found = contents.case, contents.case.verification
    head = [TextSpan(f"Ledger head, entry {case.head.seq}: "), BREAK, TextSpan(inert(case.head.hash), "code")]
    blocks: list[Block] = [sentence(phrases.verified_text(case), "good" if found.ok else "bad"), Paragraph(head)]
    blocks += [Paragraph([TextSpan(inert(problem))], "•", 1) for problem in found.problems[:_MOST_PROBLEMS]]
    blocks += contents.limit_warning(found.problems, _MOST_PROBLEMS, "problems", "Verifying the case")
    notes = list(found.notes[:MOST_ROWS])
    if not contents.has(ReportSection.CALLS):
        notes = [note for note in notes if not any(each.text in note for each in case.notices)]
        notes += [said("notices", each.kind, day=each.created_at[:10]) for each in case.notices]
    blocks += [sentence(f"Note: {inert(note)}") for note in notes]
    yield ReportCard("good" if found.ok else "bad", blocks)
    yield sentence(said("scope", "ledger", version=__version__), "muted")


def _source(source: Source, coverage: Coverage) -> list[Spans]:
    about = [TextSpan(byte_size(source.size) + (f", version {source.version}" if source.version > 1 else ""))]
    about += [TextSpan(counted(len(coverage.files), "file"))] if len(coverage.files) > 1 else []
    about += [TextSpan(counted(coverage.records, "record"))] if coverage.records else []
    about += [] if source.preserved else [TextSpan("linked, not preserved", "warn")]
    about += [TextSpan(f"the output of {inert(source.evidence)}")] if source.evidence else []
    about += [TextSpan("partial", "warn")] if source.partial or coverage.partial else []
    name = [TextSpan(inert(source.name)), BREAK, TextSpan(inert(source.sha256), "code")]
    return [[TextSpan(source.id)], name, [span for each in about for span in (BREAK, each)][1:]]


def _kinds(coverage: Coverage) -> list[list[Spans]]:
    files, records, times = Counter[str](), Counter[str](), defaultdict[str, list[str]](list)
    for counts in (each for file in coverage.files for each in file.formats):
        files[counts.title] += 1
        records[counts.title] += counts.records
        times[counts.title] += filter(None, (counts.first, counts.last))
    return [
        [
            [TextSpan(text)]
            for text in (
                *(inert(title), f"{files[title]:,}", f"{count:,}"),
                *(clock(min(times[title], default=None)), clock(max(times[title], default=None))),
            )
        ]
        for title, count in records.most_common()
    ]
