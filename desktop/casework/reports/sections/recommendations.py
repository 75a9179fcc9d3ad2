"""Write what to do, from the kinds of step and finding that the report has. The analyst may replace the text."""

from collections.abc import Iterator

from casework.records.incidents import IncidentStep
from casework.reports.document import Block, sentence
from casework.reports.sections import affected, unseen
from casework.reports.sections.contents import ReportContents
from casework.reports.wording import said, table
from casework.workflows.triage.outline import account_used, is_only_an_attempt
from casework.workflows.triage.templates import Values, filled

_URGENT = "now"


def section(contents: ReportContents) -> Iterator[Block]:
    own = contents.case.plan.recommendations
    if (text := own or standard_text(contents)) and not own:
        yield sentence(said("recommendations", "about"), "muted")
    yield from contents.importer.edited(contents.case.facts.in_text(text), None)


def standard_text(contents: ReportContents) -> str:
    """Return the recommendations that code writes, as Markdown."""
    parts, number = [], 0
    for when, heading in table("recommendations")["headings"].items():
        if lines := [
            f"**{do}** {where} {how}".replace("  ", " ").strip() for do, where, how in _advice(contents, when)
        ]:
            parts += [f"**{heading}**", "\n".join(f"{n}. {each}" for n, each in enumerate(lines, number + 1))]
            number += len(lines)
    return "\n\n".join(parts)


def urgent(contents: ReportContents) -> list[str]:
    """Return each thing to do at once, in short and as Markdown."""
    return [f"{do} {where}".strip() for do, where, _ in _advice(contents, _URGENT)]


def _advice(contents: ReportContents, when: str) -> Iterator[tuple[str, str, str]]:
    """Yield what to do, where and how, for each piece of advice that applies."""
    steps = contents.serious_steps
    techniques = {each.technique.partition(".")[0] for each in contents.own_findings}
    topics = {str(line.topic) for line in unseen.coverage_of(contents)}
    for advice in (each for each in table("recommendations")["advice"] if each["when"] == when):
        causes = set(advice["for"])
        own = [each for each in steps if causes & _tags(each)]
        values = _values(own)
        if (own and values.get(advice.get("needs", ""), True)) or causes & techniques or causes & topics:
            yield advice["do"], filled(advice.get("where", ""), values, markdown=True), advice.get("how", "")


def _tags(step: IncidentStep) -> set[str]:
    """Return the words by which advice is chosen for a step. An attempt calls for less than a success does."""
    techniques = {each.partition(".")[0] for each in step.techniques}
    if is_only_an_attempt(step):
        return {"any", *techniques}
    is_grave = step.level in ("high", "critical") and step.action != "mail"
    grave = {"grave_on_a_host": is_grave and step.host, "grave_by_an_account": is_grave and account_used(step)}
    return {"any", *step.tactics[:1], *techniques, *filter(grave.get, grave)}


def _values(steps: list[IncidentStep]) -> Values:
    hosts = affected.hosts_used(steps) or dict.fromkeys(each.host for each in steps if each.host)
    return {"hosts": tuple(hosts), "accounts": tuple(affected.accounts_used(steps))}
