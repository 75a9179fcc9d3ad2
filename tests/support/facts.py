"""Make facts in a case without running the tool."""

import json

import msgspec

from casework.records.browsing import EventFilter
from casework.records.facts import MEASURE_TOOL, Fact
from tests.support.sealed import add_call

FAILED = {"measure": "count", "where": {"action": "login", "outcome": "failure"}}
BY_MALLORY = {"measure": "count", "where": {"action": "login", "user": "mallory"}}
MALLORY_LOG = "Mar 10 01:00:00 gate sshd[200]: Accepted password for mallory from 192.0.2.66 port 40200 ssh2\n"


def add_fact(case, sentence, value=1, arguments=FAILED, rows=b"", **fields):
    output = msgspec.json.encode(Fact(value, sentence, value, EventFilter())) + b"\n" + rows
    return add_call(case, output, **{"tool": MEASURE_TOOL, "arguments_raw": json.dumps(arguments)} | fields)
