"""export, verify and import, as a script meets them."""

import json

import pytest

from tests.support.desk import casework
from tests.support.independent_verifier import verify as verify_independently
from tests.support.sealed import filled_case, tamper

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
