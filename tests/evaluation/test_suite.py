"""The bundled tasks have the answers that they claim, by a reading of their files that shares nothing with them."""

import csv
import re
from collections import Counter

import pytest

from casework.evaluation.suite import bundled_tasks


@pytest.fixture(params=range(1, 21))
def tasks(request, work):
    return {task.name: task.terms for task in bundled_tasks(request.param, work)}


def test_every_expected_answer_follows_from_the_files(tasks, work):
    auth, dns, access = ((work / name).read_text() for name in ("auth.log", "dns.log", "access.log"))
    assets = list(csv.DictReader((work / "assets.csv").read_text().splitlines()))
    departments = dict(csv.reader((work / "staff.csv").read_text().splitlines()))

    def asked(task, pattern):
        return re.search(pattern, tasks[task].question)[0]

    def asset(**known):
        (found,) = [row for row in assets if known.items() <= row.items()]
        return found

    (user,) = [
        name for name in departments if re.search(rf"\b{name}\b", tasks["lookup-login"].question) and name != "user"
    ]
    (source,) = re.findall(rf"for {user} from (\S+)", auth)
    domain = asked("lookup-resolution", "[a-z]+[.]example")
    ((client, answer),) = re.findall(rf"client=(\S+) query={domain} answer=(\S+)", dns)
    owner = asset(hostname=asked("lookup-owner", r"ws-\d+"))["owner"]
    (busiest, most), (_, second) = Counter(line.split()[0] for line in access.splitlines()).most_common(2)
    (listed,) = [address for address in (work / "blocklist.txt").read_text().split() if address in access]
    failures = auth.count(f"Failed password for root from {asked('count-failures', r'[0-9.]{9,}[0-9]')} ")
    found = {
        "lookup-owner": owner,
        "lookup-login": source,
        "lookup-resolution": answer,
        "count-phrase": auth.count("Invalid user"),
        "count-failures": failures,
        "count-requests": access.count(f"GET {asked('count-requests', r'/[^ ?]*[a-z]')} "),
        "count-busiest": busiest,
        "correlate-domain-owner": asset(address=client)["owner"],
        "correlate-login-host": asset(address=source)["hostname"],
        "correlate-blocklist": listed,
        "correlate-department": departments[owner],
        "recall-count": failures,
    }

    assert {name: tasks[name].expect for name in found} == {name: (str(value),) for name, value in found.items()}
    assert most > second
    assert asked("unmeetable-host", r"ws-\d+") not in [row["hostname"] for row in assets]


def test_a_seed_fixes_the_tasks_and_no_answer_holds_for_every_seed(tmp_path):
    def made(seed):
        (folder := tmp_path / str(len(list(tmp_path.iterdir())))).mkdir()
        return [(task.terms, task.fingerprint) for task in bundled_tasks(seed, folder)]

    first, *others = map(made, range(1, 6))

    assert first == made(1)
    assert Counter(Counter(terms.kind for terms, _ in first).values()) == {4: 8}
    for versions in zip(first, *others, strict=True):
        answers = {terms.expect for terms, _ in versions}
        assert answers == {()} or len(answers) > 1
