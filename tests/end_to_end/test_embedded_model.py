"""The main job with nothing scripted: the real command line, the real model, a real tool."""

import json
import os
import re
import subprocess
from contextlib import suppress

import pytest

from casework.workflows.sample import QUESTION, files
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
def test_the_real_model_counts_with_a_tool_and_cites_evidence_that_outlives_it(real_log):
    expected = sum(b"Accepted publickey" in line for line in real_log.read_bytes().split(b"\n"))
    flags = ("--attach", real_log, "--model", real_model.SMALLEST, "--json")

    children = set()
    with started("ask", "c", QUESTION, *flags, env=os.environ | real_model.ENVIRONMENT, stderr=None) as app:
        while app.returncode is None:
            children |= set(descendants(app.pid))
            with suppress(subprocess.TimeoutExpired):
                value = json.loads(app.communicate(timeout=0.5)[0])

    assert (app.returncode, value["stop_reason"]) == (0, "completed")
    assert re.search(rf"\b{expected}\b", value["answer"])
    (cited,) = set(re.findall(r"\[(E\d+)", value["answer"]))
    (record,) = [record for record in value["calls"] if record["id"] == cited]
    assert (record["tool"], record["asked_by"], record["status"]) == ("files__search", "model", "ok")
    lines = casework("evidence", "c", cited).stdout.splitlines()
    assert (len(lines), lines[-1].split()[0]) == (expected + 1, b"%d" % expected)
    assert children
    assert not living(children)
    print(value["answer"])


@pytest.mark.model
@pytest.mark.timeout(900)
def test_the_real_model_answers_the_question_of_the_demo():
    expected = files()["auth.log"].count(b"Accepted publickey")

    demo = casework("demo", "--json", "--model", real_model.SMALLEST, environment=real_model.ENVIRONMENT)

    value = json.loads(demo.stdout)
    print(value["answer"])
    assert (demo.returncode, value["stop_reason"]) == (0, "completed")
    assert [(record["asked_by"], record["status"]) for record in value["calls"]] == [("model", "ok")]
    assert re.search(rf"\[{value['calls'][0]['id']}\b.*\b{expected}\b", value["answer"])
