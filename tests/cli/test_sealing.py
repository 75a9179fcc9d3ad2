"""export, verify and import, as a script meets them."""

import json
from argparse import Namespace

import pytest

from casework.cli import sealing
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


async def test_verify_prints_the_signers_fingerprint(desk, work, capsys):
    await sealing.export(
        desk.workspace, Namespace(case="Test case", format="bundle", output=work / "case.zip", json=True)
    )
    fingerprint = json.loads(capsys.readouterr().out)["fingerprint"]

    assert await sealing.verify(desk.workspace, Namespace(case="case.zip", json=False)) == 0

    assert f"Signer's fingerprint: {verify_independently(work / 'case.zip')}" in capsys.readouterr().out
    assert len(fingerprint) == 64


async def test_whatever_does_not_verify_exits_1_with_its_problems_as_json(desk, log, capsys):
    tamper(desk.case.store, "UPDATE conversations SET title = 'Another'")

    for name, words in (("Test case", "Conversation C1"), ("auth.log", "not a bundle"), ("absent", "no case")):
        assert await sealing.verify(desk.workspace, Namespace(case=name, json=True)) == 1
        printed = json.loads(capsys.readouterr().out)
        assert (printed["ok"], words in printed["problems"][0]) == (False, True)
