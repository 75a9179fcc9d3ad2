"""Cases with a great deal in memory, written through the ledger like any other. Their content is made up."""

import random
from contextlib import closing
from datetime import UTC, datetime, timedelta
from ipaddress import IPv4Address

from casework.records.calls import Author, Call, CallStatus
from casework.records.conversations import Conversation, Message, StopReason, TurnRecord
from casework.records.formatting import now, stamp
from casework.records.memory import (
    ChangeAuthor,
    Entity,
    EntityKind,
    EntityVerdict,
    Finding,
    FindingState,
    Level,
    OpenQuestion,
    Relation,
    TimelineEvent,
    Todo,
    TodoState,
)
from casework.store.case import Case, create_case

START = datetime(2026, 3, 1, tzinfo=UTC)
DAYS = 30
_FIRST_ADDRESS = IPv4Address("198.18.0.1")


def build(workspace, title, *, entities=10_000, events=100_000, notes=200, messages=20):
    """Returns the folder of a new case. It has as many relations as entities, and `notes` of each other kind."""
    folder = workspace.library.unused_folder(title)
    create_case(folder, title)
    with closing(Case(folder, workspace.home.heads)) as case, case.database.transaction():
        chance = random.Random(title)
        _talk(case, messages)
        origin = {"author": Author.ANALYST, "writer": ChangeAuthor(Author.ANALYST), "created_at": now()}
        for kind, fields in (*_graph(chance, entities), *_timeline(chance, events), *_notes(chance, notes)):
            case.memory.of(kind).add("recorded", kind(evidence=("E1:1",), **origin, **fields))
    return folder


def _talk(case, messages):
    conversation = case.conversations.add("created", Conversation(title="Did anyone get in?", created_at=now())).id
    ended = TurnRecord(conversation=conversation, generation=0, started_at=now(), stop_reason=StopReason.COMPLETED)
    where = {"conversation": conversation, "turn": case.turns.add("admitted", ended).id}
    for number in range(messages):
        text = f"Step {number}. " + "The address failed many times and then logged in with a password. " * 8
        author = Author.MODEL if number % 2 else Author.ANALYST
        case.messages.add("said", Message(author=author, text=text, created_at=now(), **where))
    spool = case.blobs.new_writer()
    spool.write(b"Failed password for admin from 198.18.0.1\n")
    spool.seal()
    case.blobs.keep(spool)
    output = {"sha256": spool.digest.sha256, "size": spool.digest.size, "lines": 1, "status": CallStatus.OK}
    request = {"tool": "files__read", "arguments_raw": "{}", "asked_by": Author.ANALYST, "started_at": now()}
    case.calls.add("requested", Call(message=None, generation=0, preview="E1 ok.", **request, **output, **where))


def _graph(chance, count):
    for number in range(count):
        kind, value = [
            (EntityKind.ADDRESS, str(_FIRST_ADDRESS + number)),
            (EntityKind.DOMAIN, f"site-{number}.example.org"),
            (EntityKind.ACCOUNT, f"user_{number}"),
            (EntityKind.HASH, chance.randbytes(32).hex()),
        ][number % 4]
        yield Entity, {"kind": kind, "value": value, "verdict": chance.choice(list(EntityVerdict))}
    for number in range(2, count + 1):
        # Most lead to a few hubs, as in a real case.
        hub = 1 + int((number - 1) * chance.random() ** 4)
        yield Relation, {"subject": f"X{number}", "label": "contacted", "target": f"X{hub}"}


def _timeline(chance, count):
    for number in range(count):
        at = stamp(START + timedelta(days=chance.triangular(0, DAYS)))
        yield TimelineEvent, {"text": f"Failed password for user_{number % 997}", "at": at, "time_text": at}


def _notes(chance, count):
    for number in range(count):
        state = chance.choice([FindingState.DRAFT, FindingState.CONFIRMED])
        yield Finding, {"observation": f"user_{number} failed to log in, then succeeded", "state": state}
        yield OpenQuestion, {"text": f"Who owns the account user_{number}?"}
        fields = {"priority": chance.choice(list(Level)), "state": chance.choice(list(TodoState))}
        yield Todo, {"title": f"Reset the password of user_{number}", **fields}
