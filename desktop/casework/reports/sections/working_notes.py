"""Write the sections that are left out unless they are asked for: the open items, the chat and the tool calls."""

from collections.abc import Iterator

from casework.records.calls import Call
from casework.records.claims import Assessment, check_summary, remarks
from casework.records.conversations import StopReason
from casework.records.formatting import moment
from casework.records.placed_facts import Prose
from casework.reports.appendix import outcome
from casework.reports.document import BREAK, Block, Paragraph, ReportCard, Spans, TextSpan, sentence
from casework.reports.phrases import inert
from casework.reports.sections.contents import MOST_ROWS, ReportContents, table_or
from casework.reports.snapshot import QuestionAndAnswer
from casework.reports.wording import said


def open_items(contents: ReportContents) -> Iterator[Block]:
    items = [(each, "open question") for each in contents.case.questions] + [
        (each, f"{each.priority} priority, {each.state}" + (f", due {each.due}" if each.due else ""))
        for each in contents.case.todos
    ]
    rows = [
        [
            [TextSpan(item.id)],
            [TextSpan(f"{inert(item.headline)} "), *contents.exhibits.cite_for(item)],
            [TextSpan(inert(state))],
        ]
        for item, state in items[:MOST_ROWS]
    ]
    yield table_or(
        "No question or to-do is open.", [("Id", 8), ("Item", 68), ("State", 24)], rows, "What is still open"
    )
    yield from contents.limit_warning(items, MOST_ROWS, "open items", "The case")


def chat(contents: ReportContents) -> Iterator[Block]:
    yield sentence(said("chat", "about" if contents.case.exchanges else "none"), "muted")
    yield from (_exchange(contents, each) for each in contents.case.exchanges)


def calls(contents: ReportContents) -> Iterator[Block]:
    columns = [("Id", 8), ("Call, and SHA-256 of its output", 68), ("Status", 24)]
    rows = [_call(call) for call in contents.case.calls.values()]
    yield table_or("No tool was called.", columns, rows, "Every tool call")


def _exchange(contents: ReportContents, exchange: QuestionAndAnswer) -> ReportCard:
    turn, assessment = exchange.turn, exchange.assessment
    blocks: list[Block] = [
        sentence(inert(exchange.question, 2000) or "Continued", "strong"),
        sentence(f"{moment(turn.started_at)} · {inert(turn.model) or 'no model'}", "muted"),
        *([sentence("Superseded: the question was asked again.", "warn")] if exchange.replaced else []),
        *contents.importer.answer(exchange.answer, assessment.claims if assessment else ()),
    ]
    if assessment:
        blocks += _claim_notes(assessment)
    elif any(isinstance(part, Prose) and part.text for part in exchange.answer.parts()):
        blocks.append(sentence("This answer was not checked against the evidence.", "warn"))
    if turn.stop_reason is not StopReason.COMPLETED:
        reason = (turn.stop_reason or "still running").replace("_", " ")
        blocks.append(sentence(f"Incomplete: {reason}. {inert(turn.cause, 400)}", "warn"))
    return ReportCard("plain", blocks)


def _claim_notes(assessment: Assessment) -> Iterator[Paragraph]:
    warns = any(claim.verdict.warns for claim in assessment.claims)
    if count := check_summary(assessment):
        yield sentence(count, "bad" if warns else "muted")
    for remark in remarks(assessment):
        yield Paragraph([TextSpan(inert(remark), "" if warns else "muted")], "•", 1)


def _call(call: Call) -> list[Spans]:
    request = [TextSpan(f"{inert(call.tool, 80)} ", "strong"), TextSpan(inert(call.arguments_raw, 140), "muted")]
    if not call.status.succeeded and (cause := call.error or call.summary):
        request += [BREAK, TextSpan(inert(cause, 300))]
    request += [BREAK, TextSpan(inert(call.sha256), "code") if call.sha256 else TextSpan("No output", "muted")]
    status = [outcome(call), BREAK, TextSpan(moment(call.started_at), "muted")]
    if call.policy and call.policy.approver:
        status += [BREAK, TextSpan(f"approved by {inert(call.policy.approver, 60)}", "muted")]
    return [[TextSpan(call.id)], request, status]
