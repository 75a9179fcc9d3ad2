"""Which record lives in which table of `resources/schema/`."""

from typing import Any, TypeVar

from casework.records.calls import Call
from casework.records.cases import CaseInfo, Grant, Note, Notice, Source
from casework.records.claims import Check
from casework.records.conversations import Conversation, Message, TurnRecord
from casework.records.jobs import Job, Schedule
from casework.records.memory import Brief, Conflict, Entity, Finding, Question, Relation, TimelineEvent, Todo
from casework.store.tables import Layout

R = TypeVar("R")

LAYOUTS: dict[str, Layout[Any]] = {}


def _layout(name: str, noun: str, prefix: str, record: type[R], prose: str) -> Layout[R]:
    LAYOUTS[name] = layout = Layout(name, noun, prefix, record, frozenset(prose.split()))
    return layout


INFO = _layout("info", "case", "I", CaseInfo, "title")
SOURCES = _layout("sources", "source", "S", Source, "name path")
CONVERSATIONS = _layout("conversations", "conversation", "C", Conversation, "title")
TURNS = _layout("turns", "turn", "T", TurnRecord, "instructions cause")
MESSAGES = _layout("messages", "message", "M", Message, "text reasoning opaque")
CALLS = _layout("calls", "evidence", "E", Call, "tool arguments_raw effects policy summary error reads preview")
JOBS = _layout("jobs", "job", "J", Job, "")
SCHEDULES = _layout("schedules", "schedule", "P", Schedule, "command")
CHECKS = _layout("checks", "check", "K", Check, "result")
NOTES = _layout("notes", "note", "R", Note, "text")
GRANTS = _layout("grants", "grant", "G", Grant, "destination")
NOTICES = _layout("notices", "notice", "N", Notice, "text")
ENTITIES = _layout("entities", "entity", "X", Entity, "value tags")
RELATIONS = _layout("relations", "relation", "L", Relation, "label")
FINDINGS = _layout("findings", "finding", "F", Finding, "observation interpretation assessment")
QUESTIONS = _layout("questions", "question", "Q", Question, "text")
EVENTS = _layout("events", "event", "V", TimelineEvent, "text time_text")
TODOS = _layout("todos", "to-do", "D", Todo, "title")
CONFLICTS = _layout("conflicts", "refused change", "W", Conflict, "entry")
BRIEFS = _layout("briefs", "brief", "B", Brief, "text")
