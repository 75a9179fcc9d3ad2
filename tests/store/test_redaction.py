"""A redacted secret is in no file of the case, and the case still verifies."""

import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from casework.records.errors import BusyError, NotFoundError, StoreError, UsageError
from casework.records.review import CallFilter
from casework.store import redaction, turns
from casework.store.redaction_mask import RedactionMask
from casework.store.verification import verify_case
from casework.workspace import exports, search
from tests.support.scripted_model import call, says
from tests.support.sealed import SECRET, add_call, filled_case, sha256, unpacked

MASK = "REDACTED##·#######"


@pytest.fixture
def case(work):
    filled = filled_case(work)
    yield filled
    filled.close()


def redact(case, secret=SECRET, reason="Pasted by mistake"):
    return redaction.redact(case.folder, case.folder.parent / "heads", secret, reason, "tester")


def verified(case):
    return verify_case(case.folder, case.folder.parent / "heads")


def files_with(folder, text):
    needles = [text.encode(), text.encode("utf-16-le")]
    return [path.name for path in folder.rglob("*") if path.is_file() and any(map(path.read_bytes().count, needles))]


def output(case, evidence):
    with case.output(case.calls.get(evidence)).open() as stream:
        return stream.read()


def test_a_secret_leaves_every_file_and_the_redaction_is_on_record(case):
    for name in ("backups", "cache"):
        (case.folder / name).mkdir()
        (case.folder / name / "old").write_text(SECRET, encoding="utf-8")
    old = case.calls.get("E1")
    assert len(files_with(case.folder, "hunter2")) >= 5

    notice = redact(case, reason=f"{SECRET} was pasted").notice

    assert files_with(case.folder, "hunter2") == []
    assert (notice.kind, case.notices.last()) == ("redaction", notice)
    assert notice.text.startswith("tester redacted") and notice.text.endswith(f"Reason: {MASK} was pasted")
    new = case.calls.get("E1")
    assert output(case, "E1") == f"small\n{MASK}\n".encode()
    assert notice.details[old.sha256] == new.sha256 == sha256(output(case, "E1"))
    assert (new.size, new.lines, new.policy, new.status) == (old.size, old.lines, old.policy, old.status)
    assert json.loads(new.arguments_raw)["pattern"].startswith("REDACTED")
    claim = case.checks.get("K1").result.claims[0]
    assert (case.messages.get("M1").text[claim.start : claim.end], claim.verdict) == (MASK, "unsupported")
    found = verified(case)
    assert found.problems == ()
    assert any(notice.text in note for note in found.notes)
    assert all(item in found.notes[-1] for item in ("M1 text", "C1 title", "K1 result", "S1 bytes", "E2 bytes"))


def test_a_secret_can_come_back_and_be_redacted_again_among_others(case):
    redact(case)
    add_call(case, f"small\n{SECRET}\n".encode(), error=f"no {SECRET}")
    assert verified(case).problems == ()

    redact(case)
    redact(case, "Who used")

    assert case.messages.get("M1").text == f"REDACTED {MASK}?"
    assert (verified(case).problems, files_with(case.folder, "hunter2")) == ((), [])


@pytest.mark.parametrize(
    "encoded",
    [
        SECRET.encode("utf-16"),
        SECRET.encode("utf-16-be"),
        json.dumps(SECRET).encode(),
        json.dumps(SECRET, ensure_ascii=False).encode(),
        json.dumps(SECRET).replace("/", "\\/").replace("e4", "E4").encode(),
        json.dumps(json.dumps(SECRET)).encode("utf-16"),
        quote(SECRET, safe="").encode(),
        f"{SECRET[:11]}…".encode(),
    ],
)
def test_other_spellings_are_masked_at_their_own_length(encoded):
    masked = RedactionMask(f" {SECRET}\n").over_bytes(encoded)

    assert len(masked) == len(encoded)
    assert b"REDACTED" in masked.replace(b"\0", b"")


def test_a_key_of_several_lines_is_masked_in_a_numbered_preview_too():
    mask = RedactionMask("first-line-of-key\r\nsecond-line-of-key\r\nend")

    assert mask.over_text("first-line-of-key\nsecond-line-of-key\nend") == f"REDACTED{'#' * 9}\n{'#' * 18}\n###"
    assert "line" not in mask.over_text("1| first-line-of-key\n2| second-line-of-key")


@given(st.integers(1, 300), st.integers(0, 300))
def test_a_secret_is_found_wherever_the_blocks_break(size, offset):
    data = b"." * offset + SECRET.encode() + b"." * 200

    masked = RedactionMask(SECRET).over_stream(data[at : at + size] for at in range(0, len(data), size))

    assert b"".join(masked) == data.replace(SECRET.encode(), MASK.encode())


@pytest.mark.parametrize(
    ("secret", "reason", "error", "words"),
    [
        ("  hunter2  ", "why", UsageError, "from 8 to"),
        (SECRET, " ", UsageError, "needs a reason"),
        ("REDACTED", "why", UsageError, "leaves behind"),
        ("completed", "why", UsageError, "fixed part of the record of T1"),
        ("unsupported", "why", UsageError, "fixed part of the record of K1"),
        ("nowhere at all", "why", NotFoundError, "in no message"),
    ],
)
def test_a_refused_redaction_changes_nothing(case, secret, reason, error, words):
    ledger = case.database.rows("SELECT * FROM ledger")

    with pytest.raises(error, match=words):
        redact(case, secret, reason)

    assert case.database.rows("SELECT * FROM ledger") == ledger
    assert (verified(case).problems, list((case.folder / "scratch").iterdir())) == ((), [])


def test_a_case_with_a_running_turn_is_refused(case):
    _, lock = turns.admit(case, "C1", "Again")

    with pytest.raises(BusyError):
        redact(case)

    lock.release()
    assert SECRET in case.messages.get("M1").text


def test_a_redaction_does_not_launder_changed_bytes(case):
    path = case.blobs.path(case.calls.get("E2").sha256)
    path.write_bytes(path.read_bytes().replace(b"x", b"y", 1))

    with pytest.raises(StoreError, match="evidence E2"):
        redact(case)


def test_a_redaction_that_broke_off_after_its_commit_verifies_and_is_finished_by_another(case, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(redaction, "_remove_old_copies", lambda _: None)
        redact(case)
    assert verified(case).problems == ()
    assert files_with(case.folder, "hunter2")

    assert redact(case).notice is None

    assert files_with(case.folder, "hunter2") == []


async def test_a_real_case_works_on_after_a_redaction(desk, model, work):
    secret = "tok_9f8e7d6c5b4a39281706"
    (work / "app.log").write_text(f"start\ntoken={secret}\n", encoding="utf-16")
    await desk.attach(work / "app.log")
    model.script(call("files__search", path="app.log", pattern=secret), says(f"`{secret}` is there [E1]."))
    await desk.ask(f"Please look through the log for the token {secret}")
    assert desk.case.conversation(desk.conversation).title.endswith("…")
    assert await search.find_calls(desk.case, CallFilter(text=secret), 5)

    notice = (await exports.redact(desk.workspace, desk.case, secret, "A live token")).notice

    assert await search.find_calls(desk.case, CallFilter(text=secret), 5) == []
    assert await desk.case.evidence(desk.case.record("E1")).intact()
    reread = await desk.call("files__read", path="app.log")
    assert (reread.status, "token=REDACTED#" in desk.output(reread).decode("utf-16")) == ("ok", True)
    assert (await exports.verify_case(desk.workspace, desk.case.folder)).problems == ()
    sealed = await exports.export_bundle(desk.workspace, desk.case, work / "case.zip")
    assert any(notice.text in note for note in sealed.notes)
    assert not any(b"tok_9f8e" in content for content in unpacked(work / "case.zip").values())
    assert files_with(desk.case.folder, secret[:8]) == []
