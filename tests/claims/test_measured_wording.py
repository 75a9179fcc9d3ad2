"""Which zeros of `events__measure` only show that the logs do not use the question's words."""

import pytest

from casework.claims import check
from tests.claims.scene import staged

pytestmark = pytest.mark.slow

LOG = b"""\
Mar  9 07:00:01 gate sshd[11]: Failed password for root from 192.0.2.9 port 4001 ssh2
Mar  9 07:00:05 gate sshd[12]: Accepted password for ana from 192.0.2.7 port 4002 ssh2
Mar  9 07:01:00 gate useradd[13]: new user: name=svc_x, UID=1004, GID=1004, home=/home/svc_x, shell=/bin/sh
"""
NEW, ROOT = "Were any extra accounts created?", "Any successful root logins over ssh with a password?"
BY_ROOT = {"user": "root", "outcome": "success"}
ZEROS = [
    (NEW, {"text": "extra account"}, "own_wording"),
    (NEW, {"where": {"text": "extra account"}}, "own_wording"),
    (NEW, {"where": {"text": "accounts"}}, "own_wording"),
    (NEW, {"where": {"anywhere": "extra account"}}, "own_wording"),
    (NEW, {"where": {"anywhere": ["extra account", "accounts created"]}}, "own_wording"),
    (NEW, {"where": {"summary": "*extra account*"}}, "own_wording"),
    (NEW, {"where": {"host": "gate", "action": "add_user"}, "text": "extra account"}, "own_wording"),
    ("Any login failures?", {"where": {"action": "login"}, "text": "login failure"}, "own_wording"),
    (ROOT, {"where": BY_ROOT | {"anywhere": "ssh"}}, "evidence"),
    (ROOT, {"where": BY_ROOT | {"anywhere": "password"}}, "evidence"),
    (ROOT, {"where": BY_ROOT | {"action": "login"}, "text": "password"}, "evidence"),
    (ROOT, {"where": BY_ROOT | {"summary": "*password*"}}, "evidence"),
]


def test_a_zero_is_put_down_to_the_wording_only_if_no_such_event_has_the_words():
    calls = [("events__measure", {"measure": "count"} | arguments) for _, arguments, _ in ZEROS]
    with staged({"auth.log": LOG}, calls, attach=True) as scene:
        assert [call.status for call in scene.calls.values()] == ["empty"] * len(ZEROS)
        found = [
            [check(answer, scene.evidence_reader, [question], "T1").basis for answer in (f"No [{x}].", f"{{{{{x}}}}}")]
            for x, (question, _, _) in zip(scene.calls, ZEROS, strict=True)
        ]
    assert found == [[basis] * 2 for _, _, basis in ZEROS]
