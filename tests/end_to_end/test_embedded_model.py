"""The main job with nothing scripted: the real command line, the real model, a real tool."""

import json
import os
import subprocess
from contextlib import suppress

import pytest

from tests.support import real_model
from tests.support.case_driver import casework, sample
from tests.support.processes import descendants, living, started
from tests.support.ssh_log import auth_log


@pytest.fixture
def real_log(work):
    with suppress(pytest.skip.Exception):
        return sample("elastic-examples/auth.log")
    (work / "auth.log").write_bytes(auth_log())
    return work / "auth.log"


@pytest.mark.model
@pytest.mark.timeout(600)
def test_the_real_model_answers_with_a_fact_whose_evidence_outlives_it(real_log):
    expected = sum(b"Accepted publickey" in line for line in real_log.read_bytes().split(b"\n"))
    question = "How many successful logins used a public key?"
    flags = ("--attach", real_log, "--model", real_model.SMALLEST, "--json")

    children = set()
    with started("ask", "c", question, *flags, env=os.environ | real_model.ENVIRONMENT, stderr=None) as app:
        while app.returncode is None:
            children |= set(descendants(app.pid))
            with suppress(subprocess.TimeoutExpired):
                value = json.loads(app.communicate(timeout=0.5)[0])

    assert (app.returncode, value["stop_reason"]) == (0, "completed")
    (fact,) = value["facts"]
    assert (fact["value"], fact["sentence"]) == (expected, value["answer"])
    (record,) = [record for record in value["calls"] if record["id"] == fact["id"]]
    assert (record["tool"], record["asked_by"], record["status"]) == ("events__measure", "model", "ok")
    assert len(casework("evidence", "c", fact["id"]).stdout.splitlines()) == expected + 1
    assert children
    assert not living(children)


@pytest.mark.model
@pytest.mark.timeout(900)
def test_the_real_model_answers_the_question_of_the_demo():
    demo = casework("demo", "--json", "--model", real_model.SMALLEST, environment=real_model.ENVIRONMENT)

    value = json.loads(demo.stdout)
    assert (demo.returncode, value["stop_reason"]) == (0, "completed")
    assert [fact["value"] for fact in value["facts"]] == ["deploy"]
