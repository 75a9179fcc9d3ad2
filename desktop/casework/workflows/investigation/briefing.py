"""Write what the model is told of an item or a finding. Everything from the case is fenced as untrusted."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from string import Template

from casework.analysis.citations import Citation, brackets
from casework.analysis.identities import account_of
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
from casework.workflows.investigation.notebook import LEAD, InvestigationNotebook, kind_of
from casework.workflows.investigation.plan import plan
from casework.workflows.investigation.subjects import InvestigationSubject
from casework.workflows.triage.results import Cited
from casework.workflows.triage.sentences import main_steps
from casework.workflows.triage.summary import topic_lines

# The steps, and the findings so far, may each take this part of the context window, up to this many tokens. The
# conclusions may take half as much.
_SHARE, _MOST_TOKENS = 10, 12_000
_LONGEST_LINE, _LONGEST_FINDING, _LONGEST_ARGUMENTS = 400, 700, 2000
_COVERAGE = (Topic.READ, Topic.NOT_LOGGED, Topic.NO_SECURITY_LOG, Topic.UNREAD, Topic.UNKNOWN_FORMAT, Topic.NOTE)
_LINES_OF_A_TOPIC = 3
_MOST_CITED = 12
# Earlier findings and conclusions are all cut to the first of these lengths at which they fit.
_LENGTHS = (3000, 1200, 600, 300)
_SENTENCE_END = re.compile(r"(?:[.!?][”\"')]?(?: ?\[E[^][]{1,80}\])*)(?= [^[]|$)")
_NAME = re.compile(r"\w+(?:[.-]\w+)*")


def prompt(section: str, name: str, /, **values: object) -> str:
    """Return a text of `prompts.toml`, with its values filled in."""
    return Template(resource_table("investigation/prompts.toml")[section][name]).substitute(values)


def of_item(
    notebook: InvestigationNotebook, todo: Todo, together: Sequence[Todo], model: ModelFacts, steps: int
) -> str:
    """Return the question for one item, and those that go with it. Blocking: call it from a thread."""
    item, subject, triage = notebook.item_of(todo), notebook.subject, notebook.triage
    tokens = min(model.window // _SHARE, _MOST_TOKENS)
    items = list(filter(None, [item, *map(notebook.item_of, together)]))
    taken = {each.id: each for each in (todo, *together)}
    others = [each for each in notebook.todos() if each.id not in taken and not each.removed]
    own = [step for each in items for step in subject.steps_of(each)] if item else _named_steps(subject, todo.title)
    most = plan().limits.steps_of_a_lead if kind_of(todo) == LEAD else len(subject.steps)
    sections = {
        "item": [f"{each.id}: {each.title}" for each in taken.values()],
        "incident": list(_incident_lines(subject)),
        "steps": _step_lines(subject, own, most, tokens),
        "coverage": [line for topic in _COVERAGE for line in topic_lines(triage.results, topic, _LINES_OF_A_TOPIC)],
        "plan": [f"{each.id} {each.state}: {shortened(each.title, _LONGEST_LINE)}" for each in others],
        "conclusions": _conclusion_lines(notebook, others, tokens // 2),
        "findings": _finding_lines(notebook, tokens),
    }
    question = [prompt("item", "together", ids=", ".join(each.id for each in together))] if together else []
    question += [each.question for each in items] or [prompt("item", "as_worded")]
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


def _named_steps(subject: InvestigationSubject, question: str) -> list[Cited[IncidentStep]]:
    """Return the steps whose host, account or address a question names."""
    named = set(_NAME.findall(question.casefold()))

    def names(step: IncidentStep) -> set[str]:
        values = (step.host, step.origin, step.user and account_of(step.user).name, step.source_ip, step.dest_ip)
        return {each.casefold() for each in values if each}

    return [each for each in subject.steps if named & names(each.value)]


def _step_lines(
    subject: InvestigationSubject, own: Sequence[Cited[IncidentStep]], limit: int, tokens: int
) -> list[str]:
    """Return as many steps as fit, in time order. The item's own are chosen first, and then the most serious."""
    marked = {each.value.step for each in own}
    others = [each for each in subject.steps if each.value.step not in marked]

    def lines(most: int) -> list[str]:
        chosen = [*main_steps(own, most), *main_steps(others, max(0, most - len(own)))]
        return [_step_line(each, each.value.step in marked) for each in sorted(chosen, key=lambda x: x.value.step)]

    fitting = bisect_left(
        range(1, min(limit, len(subject.steps)) + 1), True, key=lambda n: estimate("\n".join(lines(n))) > tokens
    )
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
    """Return the latest findings that fit, each with its interpretation and what has become of it."""
    facts, findings = FactReader(notebook.case.database), notebook.findings()

    def line(finding: Finding, longest: int) -> str:
        labels = ["removed" if finding.removed else finding.state, f"for {' '.join(finding.links)}"]
        labels += ["only measured by code"] if finding.author is Author.COMMAND else []
        observation, meaning = (each.plain(" ") for each in facts.in_finding(finding))
        parts = [f"{finding.id} ({', '.join(labels)}): {whole_sentences(observation, longest)}"]
        parts += [f"Interpretation: {whole_sentences(meaning, longest)}"] if meaning else []
        if challenge := finding.challenge:
            parts.append(whole_sentences(challenge.told, longest) if challenge.casts_doubt else f"{challenge.label}.")
        return " ".join(parts)

    return _fitting(lambda longest: [line(each, longest) for each in findings], tokens, "more_findings")


def _conclusion_lines(notebook: InvestigationNotebook, todos: Sequence[Todo], tokens: int) -> list[str]:
    """Return what the model concluded about other items, unless the sources have changed since."""
    concluded = [
        (f"{todo.id}{'' if notebook.findings(todo) else ', with no finding'}", examination.cannot_show)
        for todo in todos
        if (examination := todo.examination) and examination.author is Author.MODEL and examination.cannot_show
        if not notebook.is_outdated(todo)
    ]

    def lines(longest: int) -> list[str]:
        return [f"{name}: {whole_sentences(text, longest)}" for name, text in concluded]

    return _fitting(lines, tokens, "more_conclusions")


def _fitting(lines_at: Callable[[int], list[str]], tokens: int, more: str) -> list[str]:
    """Return the lines at the greatest length at which all fit, or else the last ones that do."""
    for longest in _LENGTHS:
        if estimate("\n".join(lines := lines_at(longest))) <= tokens:
            return lines
    first = bisect_left(range(len(lines)), True, key=lambda n: estimate("\n".join(lines[n:])) <= tokens)
    return [prompt("headings", more), *lines[first:]]


def whole_sentences(text: str, longest: int) -> str:
    """Return a text that is cut, if it must be, after a sentence and its citations, or else before a citation."""
    if len(text := " ".join(text.split())) <= longest:
        return text
    if ends := [found.end() for found in _SENTENCE_END.finditer(text) if found.end() <= longest]:
        return f"{text[: ends[-1]]} […]"
    end = next((each.start for each in brackets(text) if each.start < longest < each.end), longest)
    return f"{text[:end].rpartition(' ')[0] or text[:end]} […]"
