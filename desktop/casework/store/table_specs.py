"""List the tables of `resources/schema/`, each with the type of record that it stores."""

from typing import Any, TypeVar

from casework.records.calls import Call
from casework.records.cases import CaseInfo, Dismissal, Grant, Note, Notice, Source, SourceOptions
from casework.records.claims import ClaimCheck
from casework.records.conversations import Conversation, Message, TurnRecord
from casework.records.jobs import Job, Schedule
from casework.records.marks import Mark, SavedView, ViewExport
from casework.records.memory import (
    EditConflict,
    Entity,
    Finding,
    MemoryPrompt,
    OpenQuestion,
    Relation,
    TimelineEvent,
    Todo,
)
from casework.records.report import ReportPlan
from casework.store.tables import TableSpec

R = TypeVar("R")

TABLE_SPECS: dict[str, TableSpec[Any]] = {}


def _spec(name: str, noun: str, prefix: str, record: type[R], free_text: str) -> TableSpec[R]:
    TABLE_SPECS[name] = spec = TableSpec(name, noun, prefix, record, frozenset(free_text.split()))
    return spec


INFO = _spec("info", "case", "I", CaseInfo, "title")
SOURCES = _spec("sources", "source", "S", Source, "name path")
SOURCE_OPTIONS = _spec("source_options", "set of options", "O", SourceOptions, "path")
DISMISSALS = _spec("dismissals", "dismissal", "H", Dismissal, "rule_id program reason")
MARKS = _spec("marks", "mark", "A", Mark, "text")
SAVED_VIEWS = _spec("saved_views", "saved view", "Y", SavedView, "name view")
VIEW_EXPORTS = _spec("view_exports", "export", "Z", ViewExport, "view path")
REPORT_PLANS = _spec(
    "report_plans", "report", "U", ReportPlan, "title prepared_by prepared_for summary recommendations proposed_text"
)
CONVERSATIONS = _spec("conversations", "conversation", "C", Conversation, "title")
TURNS = _spec("turns", "turn", "T", TurnRecord, "instructions cause")
MESSAGES = _spec("messages", "message", "M", Message, "text reasoning opaque")
CALLS = _spec(
    "calls", "evidence", "E", Call, "tool arguments_raw effects policy summary error reads notes preview affected"
)
JOBS = _spec("jobs", "job", "J", Job, "")
SCHEDULES = _spec("schedules", "schedule", "P", Schedule, "command")
CHECKS = _spec("checks", "check", "K", ClaimCheck, "result")
NOTES = _spec("notes", "note", "R", Note, "text")
GRANTS = _spec("grants", "grant", "G", Grant, "destination")
NOTICES = _spec("notices", "notice", "N", Notice, "text")
ENTITIES = _spec("entities", "entity", "X", Entity, "value tags")
RELATIONS = _spec("relations", "relation", "L", Relation, "label")
FINDINGS = _spec("findings", "finding", "F", Finding, "observation interpretation assessment key affected challenge")
QUESTIONS = _spec("questions", "question", "Q", OpenQuestion, "text")
EVENTS = _spec("events", "event", "V", TimelineEvent, "text time_text affected")
TODOS = _spec("todos", "to-do", "D", Todo, "title key examination")
CONFLICTS = _spec("conflicts", "refused change", "W", EditConflict, "entry")
BRIEFS = _spec("briefs", "brief", "B", MemoryPrompt, "text")
