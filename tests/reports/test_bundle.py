"""Any change to a bundle fails, and a hostile one is refused."""

import json
import stat
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from casework.records.errors import StoreError
from casework.reports.bundle import reading
from casework.reports.bundle.reading import verify_bundle
from casework.store.redaction import redact
from casework.system import signing
from tests.support.independent_verifier import verify as verify_independently
from tests.support.sealed import SECRET, add_call, entry, filled_case, forged, ledger_of, packed, seal, sha256, unpacked

KEY, OTHER_KEY = bytes(range(32)), bytes(range(1, 33))


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    """The contents of a twice redacted case's bundle, by the key that sealed it."""
    root = tmp_path_factory.mktemp("sealed")
    filled_case(root).close()
    for secret in (SECRET, "Who used"):
        redact(root / "case", root / "heads", secret, "Pasted", "tester")
    made = {}
    for key in (KEY, OTHER_KEY, None):
        seal(root / "case", root / "case.zip", key)
        made[key] = unpacked(root / "case.zip")
    return made


def problems(entries):
    return "\n".join(verify_bundle(packed(entries)).problems)


@st.composite
def changed(draw, entries):
    name, other = draw(st.permutations(sorted(entries)))[:2]
    content, rest = entries[name], {key: value for key, value in entries.items() if key != name}
    at, byte = draw(st.integers(0, len(content) - 1)), draw(st.integers(1, 255))
    lines = entries["ledger.jsonl"].splitlines(keepends=True)
    line = draw(st.integers(0, len(lines) - 2))
    new_name = draw(st.sampled_from([name.upper(), f"./{name}", f"evidence/{'0' * 64}", "skills/a.md", "mcp.json"]))
    changes = {
        "flip": {name: content[:at] + bytes([content[at] ^ byte]) + content[at + 1 :]},
        "insert": {name: content[:at] + bytes([byte]) + content[at:]},
        "append": {name: content + b"\n"},
        "delete": {name: content[:at] + content[at + 1 :]},
        "truncate": {name: content[:at]},
        "exchange": {name: entries[other], other: content},
        "add": {new_name: content},
        "drop a line": {"ledger.jsonl": b"".join(lines[:line] + lines[line + 1 :])},
        "repeat a line": {"ledger.jsonl": b"".join(lines[: line + 1] + lines[line:])},
        "swap lines": {"ledger.jsonl": b"".join([*lines[:line], lines[line + 1], lines[line], *lines[line + 2 :]])},
    }
    wholes = {"remove": rest, "rename": rest | {new_name: content}}
    kind = draw(st.sampled_from([*changes, *wholes]))
    return wholes[kind] if kind in wholes else entries | changes[kind]


@pytest.mark.parametrize("key", [KEY, None], ids=["signed", "unsigned"])
@settings(max_examples=100, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(data=st.data())
@pytest.mark.slow
def test_any_single_change_to_a_bundles_contents_fails(bundles, key, data):
    assert not verify_bundle(packed(data.draw(changed(bundles[key])))).ok


@pytest.mark.parametrize("key", [KEY, None], ids=["signed", "unsigned"])
def test_a_verifier_written_from_the_manual_agrees(bundles, key):
    entries = bundles[key]
    found = verify_bundle(path := packed(entries | {"evidence/": b""}))

    assert (found.problems, found.fingerprint is None) == ((), key is None)
    assert verify_independently(path) == found.fingerprint
    ledger = ledger_of(entries)
    ledger[0][1]["title"] = "Another"
    with pytest.raises(AssertionError):
        verify_independently(packed(forged(entries, ledger)))


def test_each_changed_missing_added_or_reordered_item_is_named(bundles):
    entries = dict(bundles[KEY])
    output = max((name for name in entries if "/" in name), key=lambda name: len(entries[name]))
    other = min((name for name in entries if "/" in name), key=lambda name: len(entries[name]))
    lines = entries["ledger.jsonl"].replace(b"Saw", b"Hid").splitlines(keepends=True)
    entries |= {output: b"x", "mcp.json": b"{}", "ledger.jsonl": b"".join([lines[1], lines[0], *lines[3:]])}
    del entries[other]

    found = problems(entries)

    assert f"evidence E2 ({output[9:]}) were changed" in found
    assert f"evidence E1 ({other[9:]}) are missing" in found
    assert "The entry mcp.json was added" in found
    assert "Ledger entry 1 is out of order" in found
    assert "Ledger entry 3 is missing" in found
    assert "(note R1): its text was changed" in found


def test_a_stripped_or_swapped_signature_never_passes_as_the_signers(bundles):
    signed, by_another = bundles[KEY], bundles[OTHER_KEY]
    for proof in (b"", sha256(signed["seal.json"]).encode(), by_another["seal.proof"], signed["seal.proof"].upper()):
        found = verify_bundle(packed(signed | {"seal.proof": proof}))
        assert (found.ok, found.fingerprint) == (False, None)

    stripped = verify_bundle(packed(forged(signed, ledger_of(signed))))
    assert (stripped.ok, stripped.fingerprint, "unsigned" in stripped.notes[0]) == (True, None, True)
    assert verify_bundle(packed(by_another)).fingerprint == sha256(signing.public_key(OTHER_KEY))


@pytest.mark.parametrize(
    ("extra", "named"),
    [
        (entry("notes; DROP TABLE calls", "R1", text="x"), "is about nothing that a case can hold"),
        (entry("blobs", "B1", size=1), "is about nothing that a case can hold"),
        (entry("notes", "R1 OR 1", text="x"), "is about nothing that a case can hold"),
        (entry("notes", "R1", **{"text = 1 --": "x"}), "sets a column that it cannot set"),
        (entry("notes", "R1", number=7), "sets a column that it cannot set"),
        (entry("notes", "R2", text="x"), "does not fit its table"),
        (entry("calls", "E1", size=2**63), "(evidence E1) does not fit its table"),
        (entry("calls", "E1", status="splendid"), "The record of evidence E1 is damaged"),
        (entry("calls", "E1", counts="[" * 100_000), "The record of evidence E1 is damaged"),
        (entry("calls", "E1", sha256="../../settings.toml"), "something that is not a SHA-256"),
        (entry("calls", "E1", sha256="b" * 64), "swaps the bytes with no redaction on record"),
        (entry("calls", "E1", "redacted", status="error"), "changes what a redaction may not"),
    ],
)
def test_a_well_chained_but_hostile_entry_is_a_problem(bundles, extra, named):
    assert named in problems(forged(bundles[None], [*ledger_of(bundles[None]), extra]))


def test_a_forged_redaction_cannot_change_a_verdict(bundles):
    ledger = ledger_of(bundles[None])
    texts = next(texts for _, texts in ledger if "result" in texts)
    old, texts["result"] = texts["result"], texts["result"].replace("unsupported", "supported")
    details = json.dumps({sha256(old.encode()): sha256(texts["result"].encode())})
    ledger.append(entry("notices", "N9", kind="redaction", text="", details=details, created_at=""))

    assert "(check K1): its result was changed in more than its free text" in problems(forged(bundles[None], ledger))


@pytest.mark.parametrize("name", ["../out", "evidence/../../out", "/out", "C:out", "..\\out", "\\\\host\\share\\out"])
def test_an_entry_that_escapes_is_refused(bundles, name):
    assert "would escape the bundle's folder" in problems(bundles[KEY] | {name: b"x"})


def test_a_link_a_second_entry_of_one_name_and_another_compression_are_refused(bundles):
    link, squeezed = zipfile.ZipInfo("link"), zipfile.ZipInfo("squeezed")
    link.external_attr, squeezed.compress_type = stat.S_IFLNK << 16, zipfile.ZIP_BZIP2
    assert "would escape" in problems(bundles[KEY] | {link: b"elsewhere"})
    assert "another method" in problems(bundles[KEY] | {squeezed: b"x"})
    with pytest.warns(UserWarning, match="Duplicate"):
        twice = problems({zipfile.ZipInfo("ledger.jsonl"): b"", **bundles[KEY]})
    assert twice == "The entry ledger.jsonl is in the bundle more than once."


def test_a_bundle_that_would_expand_past_the_limit_is_refused_from_its_directory(bundles, work):
    with zipfile.ZipFile(packed(bundles[KEY]), "a") as archive:
        archive.writestr("big", b"x")
        archive.getinfo("big").file_size = 10**12

    assert "past its limit of 1.0 GB" in verify_bundle(work / "changed.zip").problems[0]


def test_our_own_compression_stays_under_the_ratio_that_is_refused(work):
    case = filled_case(work)
    add_call(case, bytes(20 * 10**6))
    case.close()

    seal(case.folder, work / "zeros.zip")

    with zipfile.ZipFile(work / "zeros.zip") as archive:
        assert max(each.file_size / each.compress_size for each in archive.infolist()) < reading.LARGEST_RATIO


@pytest.mark.parametrize("kept", [0, 10, 3000, -1])
def test_a_cut_off_file_is_a_problem_and_not_a_crash(bundles, kept):
    path = packed(bundles[KEY])
    path.write_bytes(path.read_bytes()[:kept])

    assert "not a bundle" in verify_bundle(path).problems[0]


def test_a_damaged_case_is_not_sealed_and_the_earlier_bundle_stays(work):
    case = filled_case(work)
    seal(case.folder, work / "case.zip", KEY)
    earlier = (work / "case.zip").read_bytes()
    case.blobs.path(case.sources.get("S1").sha256).write_text("changed")
    case.close()

    with pytest.raises(StoreError, match="source S1"):
        seal(case.folder, work / "case.zip", KEY)

    assert (work / "case.zip").read_bytes() == earlier
