"""export, verify and import, as a script meets them."""

import gzip
import json
import shutil
import subprocess

import keyring.errors
import pytest

from tests.support.case_driver import casework, command
from tests.support.independent_verifier import verify as verify_independently
from tests.support.sealed import filled_case, forged, ledger_of, packed, seal, tamper, unpacked

pytestmark = pytest.mark.slow


def test_with_no_keyring_a_bundle_is_unsigned_says_so_and_opens_in_another_home(work):
    filled_case(work).close()

    exported = casework("export", "./case", "--format", "bundle", "--output", "case.zip")
    verified = casework("verify", "case.zip")
    imported = casework("import", "case.zip", "--json", environment={"CASEWORK_HOME": str(work / "other")})

    assert [run.returncode for run in (exported, verified, imported)] == [0, 0, 0]
    assert b"unsigned" in exported.stdout and b"no keyring" in exported.stdout and b"unsigned" in verified.stdout
    assert json.loads(imported.stdout) == {"case": str(work / "other" / "cases" / "Filled"), "fingerprint": None}


def test_verify_prints_the_signers_fingerprint(cli, work):
    filled_case(work).close()
    fingerprint = cli("export", "./case", "--format", "bundle", "--output", "case.zip", "--json").json["fingerprint"]

    verified = cli("verify", "case.zip")

    assert (verified.status, len(fingerprint)) == (0, 64)
    assert f"Signer's fingerprint: {verify_independently(work / 'case.zip')}" in verified.out.decode()


def test_whatever_does_not_verify_exits_1_with_its_problems_as_json(cli, work, log):
    (case := filled_case(work)).close()
    tamper(case, "UPDATE conversations SET title = 'Another'")

    for name, words in (("./case", "Conversation C1"), ("auth.log", "not a bundle"), ("absent", "no case")):
        result = cli("verify", name, "--json")
        assert (result.status, result.json["ok"], words in result.json["problems"][0]) == (1, False, True)


@pytest.mark.parametrize("kind", ["timeline", "bundle"])
def test_export_needs_force_for_a_log_and_not_for_an_earlier_export(cli, work, log, kind):
    filled_case(work).close()
    original, export = log.read_bytes(), ("export", "./case", "--format", kind, "--output", log)

    refused = cli(*export)

    assert (refused.status, "--force" in refused.err, log.read_bytes()) == (2, True, original)
    assert [cli(*export, "--force").status, cli(*export).status] == [0, 0]
    assert log.read_bytes() != original


@pytest.fixture
def sealed(cli, work):
    """The JSON of a signed `case.zip`, beside which is `stripped.zip`, with its last entry and its signature gone."""
    filled_case(work).close()
    printed = cli("export", "./case", "--format", "bundle", "--output", "case.zip", "--json").json
    entries = unpacked("case.zip")
    packed(forged(entries, ledger_of(entries)[:-1]), "stripped.zip")
    return printed


@pytest.mark.parametrize("lost", ["heads", "seals"])
def test_a_stripped_signature_fails_on_the_computer_that_signed(cli, sealed, home, lost):
    """The heads go when a case is deleted, and an earlier release kept no record of its seals."""
    shutil.rmtree(home / lost)

    verified, imported = cli("verify", "stripped.zip"), cli("import", "stripped.zip")

    assert (verified.status, verified.out.startswith(b"NOT verified")) == (1, True)
    assert (imported.status, sealed["fingerprint"] in imported.err, list(home.glob("cases/*"))) == (1, True, [])
    assert [cli("verify", "case.zip").status, cli("verify", "stripped.zip", "--signer", "none").status] == [0, 0]


def test_a_replaced_signature_fails_on_the_computer_that_signed(cli, sealed, work):
    other = seal(work / "case", work / "other.zip", bytes(range(32)))

    assert "signed by another key" in cli("verify", "other.zip", "--json").json["problems"][0]
    assert cli("verify", "other.zip", "--signer", other.fingerprint).status == 0


def test_elsewhere_a_stripped_bundle_is_intact_but_never_called_verified(cli, sealed, work, monkeypatch):
    monkeypatch.setenv("CASEWORK_HOME", str(work / "elsewhere"))

    verified = cli("verify", "stripped.zip")

    assert (verified.status, verified.out.startswith(b"Intact, but not signed")) == (0, True)
    assert [cli("verify", name, "--json").json["signed"] for name in ("stripped.zip", "case.zip")] == [False, True]
    assert "Intact, but not signed" in cli("import", "stripped.zip").err


@pytest.mark.parametrize("verb", ["verify", "import"])
def test_another_signer_or_head_than_the_expected_one_fails(cli, sealed, work, monkeypatch, verb):
    monkeypatch.setenv("CASEWORK_HOME", str(work / "elsewhere"))
    signer, head = sealed["fingerprint"], sealed["head"]["hash"]
    earlier = json.loads(unpacked("case.zip")["ledger.jsonl"].splitlines()[0])["hash"]

    for arguments in (
        ("stripped.zip", "--signer", signer),
        ("stripped.zip", "--head", head),
        ("case.zip", "--signer", "0" * 64),
        ("case.zip", "--head", earlier),
    ):
        assert cli(verb, *arguments).status == 1
    assert cli(verb, "case.zip", "--head", "").status == 2
    assert list(work.glob("elsewhere/cases/*")) == []
    assert cli(verb, "case.zip", "--signer", signer.upper(), "--head", head).status == 0


def test_a_case_folder_has_a_head_and_no_signer(cli, sealed):
    expectations = (("--head", sealed["head"]["hash"]), ("--head", "0" * 64), ("--signer", sealed["fingerprint"]))

    assert [cli("verify", "./case", *each).status for each in expectations] == [0, 1, 1]


def test_a_bundle_that_was_written_here_unsigned_is_not_taken_for_a_stripped_one(cli, sealed, vault, monkeypatch):
    def refuse(*_):
        raise keyring.errors.KeyringLocked("locked")

    with monkeypatch.context() as patch:
        patch.setattr(vault, "get_password", refuse)
        cli("export", "./case", "--format", "bundle", "--output", "unsigned.zip")

    assert cli("verify", "unsigned.zip").out.startswith(b"Intact, but not signed")


def test_redact_reads_the_secret_from_standard_input_and_names_what_still_holds_it(cli, work):
    (work / "app.log").write_text("first tok_9f8e7d6c5b4a, then tok_0a1b2c3d4e5f\n")
    (work / "old.gz").write_bytes(gzip.compress(b"tok_0a1b2c3d4e5f\n"))
    cli("call", "leak", "files__read", {"path": "app.log"}, "--attach", "app.log", "--attach", "old.gz")

    def redact(secret):
        run = subprocess.run(command("redact", "leak", "--reason", "Live", "--json"), input=secret, capture_output=True)
        return run.returncode, json.loads(run.stdout).get("still_held")

    assert redact(b"tok_9f8e7d6c5b4a\n") == (0, [])
    assert redact(b"tok_0a1b2c3d4e5f") == (1, ["S2 old.gz"])
    assert redact(b"") == (2, None)
    assert (b"tok_" in cli("evidence", "leak", "E1").out, cli("verify", "leak").status) == (False, 0)
