"""A case with something in every table, and ways to tamper with it and its bundles."""

import hashlib
import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

from casework.records.calls import Author, Call, CallStatus, Decision, Effect, EffectKind, FileRead, PolicyDecision
from casework.records.cases import Grant, Note, Notice, NoticeKind
from casework.records.claims import Assessment, Claim, ClaimCheck, Verdict
from casework.records.conversations import StopReason, TurnOutcome
from casework.records.formatting import now
from casework.reports.bundle.writing import write_bundle
from casework.reports.destination import ExportTarget
from casework.store import conversations, sources, turns
from casework.store.blobs import INLINE_LIMIT
from casework.store.case import Case, create_case
from casework.system.home import Home
from casework.system.temporary import staging_folder

SECRET = 'hunter2/"pä$$\\word'


def add_call(case, output, turn="T1", **fields):
    """A finished call with this raw output, or one that never ran."""
    given = {"conversation": "C1", "tool": "files__read", "arguments_raw": "{}", "started_at": now()} | fields
    call = Call(turn=turn, message=None, generation=0, asked_by=Author.MODEL, **{"status": CallStatus.OK} | given)
    with case.database.transaction():
        call = case.calls.add("requested", call)
        if output is None:
            return call
        spool = case.blobs.new_writer()
        spool.write(output)
        spool.seal()
        case.blobs.keep(spool)
        spool.discard()
        tally = spool.digest
        return case.calls.change("ended", call.id, sha256=tally.sha256, size=tally.size, lines=tally.lines)


def filled_case(root, secret=SECRET):
    """S1 is preserved, S2 linked; E1's output is in the database and E2's in a file."""
    create_case(root / "case", "Filled")
    case = Case(root / "case", root / "heads")
    for name, limit in (("kept.log", 1000), ("linked.log", 0)):
        (root / name).write_bytes(f"first\n{name} {secret}\n".encode())
        sources.attach(case, root / name, limit)
    turn, lock = turns.admit(case, conversations.start(case).id, f"Who used {secret}?")
    add_call(
        case,
        f"small\n{secret}\n".encode(),
        arguments_raw=json.dumps({"pattern": secret}),
        effects=(Effect(EffectKind.RUN, f"grep {secret}"),),
        reads=(FileRead("kept.log", "a" * 64, 1),),
        policy=PolicyDecision(Decision.ASK, "runs", "It runs a program.", "tester"),
        error=f"no {secret}",
        preview=f"2| {secret}",
    )
    add_call(case, b"x" * INLINE_LIMIT + f"\n{secret}\n".encode())
    claim = Claim(value=secret, kind="code", verdict=Verdict.UNSUPPORTED, start=9, end=9 + len(secret))
    case.checks.add("checked", ClaimCheck(turn=turn.id, message="M1", result=Assessment((claim,)), checked_at=now()))
    case.notes.add("noted", Note(evidence="E1", text=f"Saw {secret}", author="tester", created_at=now()))
    case.grants.add("granted", Grant(case_uid=case.info.uid, destination="host", approver="tester", granted_at=now()))
    case.notices.add("noticed", Notice(kind=NoticeKind.ROLLBACK, text="An older copy.", created_at=now()))
    turns.end(case, turn.id, TurnOutcome(StopReason.COMPLETED))
    lock.release()
    return case


def tamper(case, script):
    """Edit the database as someone with an SQL shell would, who puts the triggers back afterwards."""
    with closing(sqlite3.connect(case.folder / "case.db")) as connection:
        triggers = connection.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'").fetchall()
        dropped = [f"DROP TRIGGER {name}" for name, _ in triggers]
        connection.executescript(";\n".join([*dropped, script, *(sql for _, sql in triggers)]))


def seal(folder, path, key=None):
    """Write a bundle of a case that `filled_case` made, whose home is the folder above it."""
    home = Home(folder.parent)
    with staging_folder(home, path.parent) as staging:
        return write_bundle(ExportTarget(path, staging, home, folder), key)


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def unpacked(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(entries, path="changed.zip"):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return Path(path)


def ledger_of(entries):
    """Each entry as a body and its texts."""
    lines = map(json.loads, entries["ledger.jsonl"].splitlines())
    return [(json.loads(line["body"]), json.loads(line["texts"])) for line in lines]


def forged(entries, ledger):
    """The bundle with another ledger, chained and sealed as well as can be done without a key."""
    lines, head = [], "0" * 64
    for seq, (fields, texts) in enumerate(ledger, 1):
        body = json.dumps(fields | {"seq": seq})
        head = sha256(f"{head}\n{body}".encode())
        lines.append(json.dumps({"seq": seq, "body": body, "texts": json.dumps(texts), "hash": head}) + "\n")
    content = "".join(lines).encode()
    changes = {"head": {"seq": len(lines), "hash": head}, "ledger_sha256": sha256(content), "public_key": None}
    seal = json.dumps(json.loads(entries["seal.json"]) | changes).encode()
    return entries | {"ledger.jsonl": content, "seal.json": seal, "seal.proof": sha256(seal).encode()}


def entry(table, item, action="changed", **fields):
    return {"at": now(), "action": action, "table": table, "id": item, "fields": fields, "hashes": {}}, {}
