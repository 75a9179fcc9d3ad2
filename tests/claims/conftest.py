import json
import sys

import pytest

from tests.claims.scene import ssh_scene, staged
from tests.conftest import LOG

EVENTS = r"""110.1.1.12 fetched hxxp://evil[.]com/drop/a.exe for bob@corp.example
{"image": "C:\\Users\\Public\\run.exe", "url": "https:\/\/cdn.example.net\/x"}
{"city": "Z\u00fcrich", "text": "to\n10.9.8.7"}
md5 d41d8cd98f00b204e9800998ecf8427e exploits cve-2024-3094 on mail.bad.example.org
2026-03-09T14:30:05+02:00 beacon to 2001:0db8:0000:0000:0000:0000:0000:00a1 sent 1038 bytes
1773100800.25 dns query notgood.com.au
[10/Mar/2026:23:30:00 -0500] GET /etc/passwd.bak
"""
ROWS = [{"user": "admin", "port": 22, "failures": 1038}, {"user": "deploy", "port": 2222, "failures": 7}]
FILES = {
    "auth.log": LOG.encode(),
    "events.txt": EVENTS.encode(),
    "windows.log": LOG.replace("\n", "\r\n").encode("utf-16"),
    "rows.jsonl": "".join(f"{json.dumps(row)}\n" for row in ROWS).encode(),
    "logs/a.log": LOG.encode(),
}
CALLS = {
    "E1": ("files__search", {"path": "auth.log", "pattern": "Failed password"}),
    "E2": ("files__read", {"path": "auth.log"}),
    "E3": ("files__read", {"path": "events.txt"}),
    "E4": ("files__search", {"path": "auth.log", "pattern": r"192\.0\.2\.4"}),
    "E5": ("files__read", {"path": "windows.log"}),
    "E6": ("files__read", {"path": "rows.jsonl"}),
    "E7": ("files__read", {"path": "/missing/192.0.2.7.log"}),
    "E8": ("files__write", {"path": "logs/notes.txt", "content": "192.0.2.8 made 4242 attempts at the gate\n"}),
    "E9": ("files__search", {"path": "logs/notes.txt", "pattern": "attempts"}),
    "E10": ("files__search", {"path": "logs", "pattern": "gate"}),
    "E11": ("evidence__read", {"id": "E8"}),
    "E12": ("evidence__read", {"id": "E1", "start_line": 3}),
    "E13": ("files__search", {"path": "auth.log", "pattern": "deploy|192.0.2.13"}),
}


@pytest.fixture(scope="package")
def scene():
    with staged(FILES, CALLS.values()) as made:
        yield made


@pytest.fixture(scope="package")
def bastion():
    if sys.platform == "win32":
        pytest.skip("uses a POSIX shell")
    with ssh_scene() as made:
        yield made
