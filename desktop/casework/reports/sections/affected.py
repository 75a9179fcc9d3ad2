"""List the hosts and accounts in the incidents and findings, with what was seen of each."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from casework.analysis.identities import may_be_one_account
from casework.records.formatting import series
from casework.records.incidents import IncidentStep
from casework.records.memory import EntityKind, FindingState
from casework.reports.document import BREAK, Block, ReportTable, Spans, TextSpan, sentence
from casework.reports.incidents import span, worst
from casework.reports.phrases import inert
from casework.reports.sections.contents import MOST_ROWS, ReportContents, clock
from casework.reports.sections.incidents import level_span
from casework.reports.wording import said, table
from casework.workflows.triage.outline import account_used, is_only_an_attempt, without_relays

StepsByName = dict[str, list[IncidentStep]]


def section(contents: ReportContents) -> Iterator[Block]:
    steps = contents.serious_steps
    hosts, accounts = _host_rows(contents, steps), _account_rows(contents, steps)
    yield sentence(said("affected", "about" if hosts or accounts else "none"), "muted")
    for noun, rows in (("Host", hosts), ("Account", accounts)):
        columns = [(noun, 22), ("First and last (UTC)", 22), ("What was seen", 41), ("Where", 15)]
        if rows:
            yield ReportTable(columns, rows[:MOST_ROWS], f"The affected {noun.lower()}s")
        yield from contents.limit_warning(rows, MOST_ROWS, f"{noun.lower()}s", "The case")


def hosts_used(steps: Sequence[IncidentStep]) -> StepsByName:
    """Return the steps by host, without those that show only an attempt, a mail, or a proxy passing requests on."""
    used = (each for each in without_relays(steps) if not is_only_an_attempt(each) and each.action != "mail")
    return _grouped((each.host, each) for each in used)


def accounts_used(steps: Sequence[IncidentStep]) -> StepsByName:
    """Return the steps by account. Spellings of one account are joined under the first."""
    found: StepsByName = {}
    for step in (each for each in steps if not is_only_an_attempt(each) and each.action != "mail"):
        for name in filter(None, (account_used(replace(step, user=step.actor)), account_used(step))):
            first = next((each for each in found if may_be_one_account(name, each)), name)
            found.setdefault(first, []).append(step)
    return found


def activities(steps: Iterable[IncidentStep]) -> list[str]:
    """Return what some steps show, in plain words and in the order of an attack."""
    tactics = {tactic for step in steps for tactic in step.tactics[:1]}
    return list(dict.fromkeys(words for tactic, words in table("tactics").items() if tactic in tactics))


def _grouped(pairs: Iterable[tuple[str | None, IncidentStep]]) -> StepsByName:
    found: StepsByName = {}
    for name, step in pairs:
        if name:
            found.setdefault(name, []).append(step)
    return found


def _host_rows(contents: ReportContents, steps: Sequence[IncidentStep]) -> list[list[Spans]]:
    rows = {host: _row(contents, host, own, series(activities(own))) for host, own in hosts_used(steps).items()}
    for role, pairs in (
        ("origin", ((each.origin, each) for each in steps)),
        ("attacked", ((each.host, each) for each in steps if is_only_an_attempt(each))),
    ):
        for host, own in _grouped(pairs).items():
            rows.setdefault(host, _row(contents, host, own, said("affected", role)))
    return [*rows.values(), *_named_in_findings(contents, EntityKind.HOST, rows)]


def _account_rows(contents: ReportContents, steps: Sequence[IncidentStep]) -> list[list[Spans]]:
    rows = {}
    for account, own in accounts_used(steps).items():
        hosts = series(list(dict.fromkeys(each.host for each in own if each.host)))
        rows[account] = _row(contents, account, own, series(activities(own)) + (hosts and f", on {hosts}"))
    return [*rows.values(), *_named_in_findings(contents, EntityKind.ACCOUNT, rows)]


def _row(contents: ReportContents, name: str, steps: Sequence[IncidentStep], seen: str) -> list[Spans]:
    first, last = map(clock, span(steps))
    times = [TextSpan(first), *([BREAK, TextSpan(last)] if last != first else [])]
    ids, places = {each.incident for each in steps}, list[TextSpan]()
    for incident in (each for each in contents.incidents if each.incident.id in ids):
        places += [BREAK, TextSpan(incident.name), *([] if incident.is_confirmed else [TextSpan(" draft", "warn")])]
    told = [level_span(worst(steps)), TextSpan(inert(f": {seen}" if seen else "", 600))]
    return [[TextSpan(inert(name, 200), "strong")], times, told, places[1:]]


def _named_in_findings(contents: ReportContents, kind: EntityKind, known: Iterable[str]) -> Iterator[list[Spans]]:
    listed = {each.casefold() for each in known}
    for entity in (
        each for each in contents.case.entities if each.kind is kind and each.value.casefold() not in listed
    ):
        places: list[TextSpan] = []
        for finding in (each for each in contents.own_findings if entity.id in each.links or each.id in entity.links):
            is_draft = finding.state is FindingState.DRAFT
            places += [BREAK, TextSpan(finding.id), *([TextSpan(" draft", "warn")] if is_draft else [])]
        if places:
            yield [
                [TextSpan(inert(entity.value, 200), "strong")],
                [],
                [TextSpan(said("affected", "named"))],
                places[1:],
            ]
