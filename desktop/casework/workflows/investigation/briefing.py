"""Write what the model is told of an item or a finding. Everything from the case is fenced as untrusted."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from string import Template

from casework.analysis.citations import Citation, brackets
from casework.analysis.tokens import estimate
from casework.engine.preview import escape_chat_markup, stably_fenced
from casework.records.calls import Author
from casework.records.formatting import shortened
from casework.records.incidents import IncidentStep, Topic
from casework.records.memory import Finding, Todo
from casework.records.models import ModelFacts
from casework.store.case import Case
from casework.store.facts import FactReader
from casework.system.home import resource_table
from casework.workflows.investigation.notebook import InvestigationNotebook
from casework.workflows.investigation.plan import PlanItem, plan
from casework.workflows.investigation.subjects import InvestigationSubject
from casework.workflows.triage.results import Cited
from casework.workflows.triage.sentences import main_steps
from casework.workflows.triage.summary import topic_lines

# The steps, and the findings so far, may each take this part of the context window, up to this many tokens.
_SHARE, _MOST_TOKENS = 10, 12_000
_LONGEST_LINE, _LONGEST_FINDING, _LONGEST_ARGUMENTS = 400, 700, 2000
_COVERAGE = (Topic.READ, Topic.NOT_LOGGED, Topic.NO_SECURITY_LOG, Topic.UNREAD, Topic.UNKNOWN_FORMAT, Topic.NOTE)
_LINES_OF_A_TOPIC = 3
_MOST_CITED = 12


def prompt(section: str, name: str, /, **values: object) -> str:
    """Return a text of `prompts.toml`, with its values filled in."""
    return Template(resource_table("investigation/prompts.toml")[section][name]).substitute(values)


def of_item(notebook: InvestigationNotebook, todo: Todo, model: ModelFacts, steps: int) -> str:
    """Return the question for one item. Blocking: call it from a thread."""
    item, subject, triage = notebook.item_of(todo), notebook.subject, notebook.triage
    tokens = min(model.window // _SHARE, _MOST_TOKENS)
    others = (each for each in notebook.todos() if each.id != todo.id and not each.removed)
    sections = {
        "item": [f"{todo.id}: {todo.title}"],
        "incident": list(_incident_lines(subject)),
        "steps": _step_lines(subject, item, tokens),
        "coverage": [line for topic in _COVERAGE for line in topic_lines(triage.results, topic, _LINES_OF_A_TOPIC)],
        "plan": [f"{each.id} {each.state}: {shortened(each.title, _LONGEST_LINE)}" for each in others],
        "findings": _finding_lines(notebook, tokens),
    }
    question = [item.question if item else prompt("item", "as_worded")]
    question += [] if subject.incident else [prompt("item", "no_incident")]
    return prompt(
        "item",
        "question",
        id=todo.id,
        question=" ".join(question),
        steps=steps,
        findings=plan().limits.findings_of_an_item,
        data=_fenced([f"{prompt('headings', name)}:", *lines] for name, lines in sections.items() if lines),
    )


def of_finding(case: Case, finding: Finding, steps: int) -> str:
    """Return the question for an attempt to refute a finding. Blocking: call it from a thread."""
    observation, interpretation = FactReader(case.database).in_finding(finding)
    calls = map(case.calls.get, dict.fromkeys(each.evidence for each in citations(finding)))
    sections = {
        "finding": [observation.plain(" ")],
        "interpretation": list(filter(None, [interpretation.plain(" ")])),
        "calls": [f"{each.id}: {each.tool} {shortened(each.arguments_raw, _LONGEST_ARGUMENTS)}" for each in calls],
        "doubted": finding.assessment.doubts if finding.assessment else [],
    }
    data = _fenced([f"{prompt('headings', name)}:", *lines] for name, lines in sections.items() if lines)
    return prompt("challenge", "question", steps=steps, data=data)


def citations(finding: Finding) -> list[Citation]:
    """Return the evidence of a finding that its challenger is shown."""
    return [each for cited in finding.evidence[:_MOST_CITED] for each in brackets(f"[{cited}]")[0].citations]


def _fenced(sections: Iterator[Sequence[str]]) -> str:
    # One line each, so that text from a log cannot pass for a heading or for another step.
    text = "\n\n".join("\n".join(" ".join(line.split()) for line in lines) for lines in sections)
    return stably_fenced(escape_chat_markup(text))


def _incident_lines(subject: InvestigationSubject) -> Iterator[str]:
    if cited := subject.incident:
        incident = cited.value
        yield f"{incident.id}, {incident.level}: {incident.title} [{cited.citation}]"
        names = {"Hosts": incident.hosts, "Accounts": incident.users, "Outside addresses": incident.addresses}
        yield from (f"{name}: {shortened(', '.join(each), _LONGEST_FINDING)}" for name, each in names.items() if each)


def _step_lines(subject: InvestigationSubject, item: PlanItem | None, tokens: int) -> list[str]:
    """Return as many steps as fit, in time order. The item's own are chosen first, and then the most serious."""
    own = subject.steps_of(item) if item else []
    marked = {each.value.step for each in own}
    others = [each for each in subject.steps if each.value.step not in marked]

    def lines(most: int) -> list[str]:
        chosen = [*main_steps(own, most), *main_steps(others, max(0, most - len(own)))]
        return [_step_line(each, each.value.step in marked) for each in sorted(chosen, key=lambda x: x.value.step)]

    fitting = bisect_left(range(1, len(subject.steps) + 1), True, key=lambda n: estimate("\n".join(lines(n))) > tokens)
    return lines(fitting) + [prompt("headings", "more_steps")] * (fitting < len(subject.steps))


def _step_line(cited: Cited[IncidentStep], marked: bool) -> str:
    step = cited.value
    parts = [
        f"{'* ' * marked}{step.step}. {step.start or 'no time'}",
        step.level,
        step.host,
        step.title,
        f"{step.events} events until {step.end}" if step.events > 1 else "",
        f"linked to step {step.joined.step} only by time" if step.joined and step.joined.only_time else "",
        f"ref {step.ref}: {shortened(step.summary, _LONGEST_LINE)} [{cited.citation}]",
    ]
    return " | ".join(filter(None, parts))


def _finding_lines(notebook: InvestigationNotebook, tokens: int) -> list[str]:
    """Return the latest findings that fit, each with what has become of it."""
    facts, lines = FactReader(notebook.case.database), list[str]()
    for finding in reversed(notebook.findings()):
        labels = ["removed" if finding.removed else finding.state, f"for {' '.join(finding.links)}"]
        labels += ["only measured by code"] if finding.author is Author.COMMAND else []
        line = f"{finding.id} ({', '.join(labels)}): {shortened(facts.headline(finding), _LONGEST_FINDING)}"
        line += f" {shortened(finding.challenge.told, _LONGEST_LINE)}" if finding.challenge else ""
        if (tokens := tokens - estimate(line)) < 0:
            return [prompt("headings", "more_findings"), *lines]
        lines.insert(0, line)
    return lines
