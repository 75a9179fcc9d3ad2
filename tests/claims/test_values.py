import pytest

from casework.claims import evidence
from casework.claims.output import MemoryBudget
from tests.claims.scene import Remembered, verdicts


@pytest.mark.parametrize(
    "value",
    [
        "110.1.1.12",
        "110[.]1[.]1[.]12",
        "evil.com",
        "evil[.]com",
        "http://evil.com/drop/a.exe",
        "hxxps://cdn.example[.]net/x",
        "Bob@corp.example",
        "D41D8CD98F00B204E9800998ECF8427E",
        "d41d8cd98f00...",
        "CVE-2024-3094",
        "bad.example.org",
        r"C:\Users\Public\run.exe",
        "run.exe",
        "10.9.8.7",
        "2001:db8::a1",
        "March 9, 2026 at 2:30 PM",
        "2026-03-09 14:30:05",
        "2026-03-10T00:00:00Z",
        "10 March",
    ],
)
def test_a_value_is_supported_in_any_spelling(scene, value):
    assert verdicts(scene.check(f"It shows {value} [E3].")) == {value: "supported"}


@pytest.mark.parametrize(
    "value",
    [
        "10.1.1.1",
        "110.1.1.1",
        "vil.com",
        "good.com.au",
        "notgood.com",
        "http://evil.com/drop/a",
        "ob@corp.example",
        "d41d8cd98f00b204e9800998ecf8427f",
        "CVE-2024-30941",
        "/etc/passwd",
        r"C:\Users\Public\ru.exe",
        "2001:db8::a",
        "14:30:06",
        "2025-03-09 14:30:05",
        "14:30:05 UTC",
        "March 12",
    ],
)
def test_a_near_miss_or_a_part_of_a_value_is_unsupported(scene, value):
    assert verdicts(scene.check(f"It shows {value} [E3].")) == {value: "unsupported"}


@pytest.mark.parametrize("value", ["12:30:05 UTC", "2026-03-09T12:30:05Z", "13:30 CET", "March 11 at 04:30 UTC"])
def test_the_same_instant_in_another_zone_is_derived(scene, value):
    assert verdicts(scene.check(f"It was at {value} [E3].")) == {value: "derived"}


def test_a_code_span_or_quotation_is_checked_by_its_inside(scene):
    text = 'It has `dns query`, "Zürich" and “beacon to … sent”, and says "beacon from" [E3].'
    assert verdicts(scene.check(text)) == {
        "dns query": "supported",
        "Zürich": "supported",
        "beacon to … sent": "supported",
        "beacon from": "unsupported",
    }


def test_utf16_with_windows_line_ends_reads_like_plain_text(scene):
    text = 'User deploy logged in from 203.0.113.77 at 06:21:44, with "port 40101 ssh2" [{}:5].'
    plain, windows = ([(c.value, c.verdict, c.line) for c in scene.check(text.format(e)).claims] for e in ("E2", "E5"))
    assert plain == windows
    assert {(verdict, line) for _, verdict, line in plain} == {("supported", 5)}


@pytest.mark.parametrize("budget", [0, 10**8])
def test_all_of_a_large_output_is_searched_whether_or_not_it_is_kept_in_memory(monkeypatch, budget):
    monkeypatch.setattr(evidence, "MemoryBudget", lambda: MemoryBudget(budget))
    evidence_reader = Remembered("files__read", {}, "nothing to see on this line\n" * 100_000 + "from 192.0.2.9\n")
    (claim,) = evidence_reader.check("It was 192.0.2.9 [E1].").claims
    assert (claim.verdict, claim.line) == ("supported", 100_001)


@pytest.mark.parametrize(
    "text",
    [
        "User admin logged in from 203.0.113.77 [E2].",
        "203.0.113.77 tried `admin` [E1].",
        "The deploy account came from 198.51.100.9 and the admin account from 203.0.113.77 [E2].",
        "203.0.113.77 connected at 06:20:11 [E2].",
        "203.0.113.77 used port 40001 [E2].",
        "`admin` was tried from 198.51.100.9 and 203.0.113.77 [E2].",
        "| Account | Address |\n|---|---|\n| `admin` | 203.0.113.77 |\n\n[E2]",
        "User admin logged in from 203.0.113.77.",
    ],
)
def test_real_values_that_no_record_holds_together_are_separate(scene, text):
    assert "separate" in verdicts(scene.check(text)).values()


@pytest.mark.parametrize(
    "text",
    [
        "The admin account came from 198.51.100.9 and the deploy account from 203.0.113.77 [E2].",
        "198.51.100.9 and 203.0.113.77 tried `admin` and `deploy` [E2].",
        "198.51.100.9 tried `admin`, and then `deploy` logged in [E2].",
        "203.0.113.77 never tried `admin` [E2].",
        "203.0.113.77 reached the host `gate`, where `root` has a session [E2].",
    ],
)
def test_values_that_a_sentence_does_not_wrongly_tie_are_supported(scene, text):
    assert set(verdicts(scene.check(text)).values()) == {"supported"}


def test_a_value_that_only_the_analyst_typed_is_given(scene):
    found = scene.check("You asked about 192.0.2.99 and 203.0.113.77 [E1].", ["Is 192[.]0.2.99 or 203.0.113.77 bad?"])
    assert verdicts(found) == {"192.0.2.99": "given", "203.0.113.77": "supported"}


def test_output_that_cannot_be_read_supports_nothing_and_says_so(monkeypatch, tmp_path):
    evidence_reader = Remembered("files__read", {}, "from 192.0.2.9\n")
    monkeypatch.setattr(evidence_reader, "open", lambda _: (tmp_path / "gone").open("rb"))
    found = evidence_reader.check("It was 192.0.2.9 [E1].")
    assert verdicts(found) == {"192.0.2.9": "unsupported"}
    assert "could not be read" in found.caveats[0].text


@pytest.mark.parametrize("value", ["ws-2653", "INC-62123", "SN0B5FD162", "90317dae", "i-0ab12cd34ef", "9.15.6"])
def test_an_invented_identifier_in_plain_prose_is_unsupported(scene, value):
    assert verdicts(scene.check(f"The answer is {value} [E3].")) == {value: "unsupported"}


@pytest.mark.parametrize("term", ["T1110", "TA0006", "RFC1918", "ed25519", "SHA-256", "x86-64", "mid-2026", "F1200"])
def test_a_term_of_the_trade_is_no_identifier(scene, term):
    assert term not in verdicts(scene.check(f"This is about {term} here [E3]."))
