"""Casework's own rules are complete, and each matches its cases in rule_cases/*.yml and none of its near misses.

    The title of a rule:
      match:
        - {action: login, user: root, fields: {Name: value}}     # One event, as columns of `events`.
        - {EventID: 4720, Channel: Security, TargetUserName: x}  # A Windows event, which is read as a file's would be.
        - 'Mar  9 06:00:01 web sshd[7]: Accepted ...'            # The text of a log: one line, or several.
        - {log: 'rm -rf /', file: .bash_history}                 # The same, where the file's name matters.
      miss:
        - [{action: login, user: 'u{n}', times: 9}, {action: logout, at: 600}]   # Several events.

`times` repeats an event or a text, with 1, 2, 3 in place of {n}. Events are one second apart, or `every` seconds, and
`at` is in seconds from the start of the case. A Windows event is Sysmon's, unless it has a `Channel`.
All cases run together, a year apart, so that no correlation joins two of them.
"""

import json
import tomllib
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from uuid import UUID

import pytest
import yaml

from casework.system.home import resource
from tests.support.detection import OWN, START, SYSMON, matches

TACTICS = """reconnaissance resource-development initial-access execution persistence privilege-escalation stealth
defense-impairment credential-access discovery lateral-movement collection command-and-control exfiltration impact"""
PROVIDERS = {
    SYSMON: "Microsoft-Windows-Sysmon",
    "Security": "Microsoft-Windows-Security-Auditing",
    "System": "Service Control Manager",
    "Windows PowerShell": "PowerShell",
}


def documents(folder):
    texts = (path.read_text("utf-8") for path in sorted(folder.rglob("*.yml")))
    return [each for text in texts for each in yaml.load_all(text, yaml.CSafeLoader) if each]


@cache
def all_rules():
    return documents(resource("rules"))


def alerting_rules():
    """Leaves out the rules that only feed a correlation."""
    correlations = [rule["correlation"] for rule in all_rules() if "correlation" in rule]
    silent = {name for each in correlations if not each.get("generate") for name in each["rules"]}
    silent -= {name for each in correlations if each.get("generate") for name in each["rules"]}
    return [rule for rule in all_rules() if not {rule.get("name"), rule.get("id")} & silent]


def artefact_titles():
    return [title for rule in all_rules() for title in rule.get("casework_titles", {}).values()]


@cache
def all_cases():
    """Each is a rule's title, "match" or "miss", and a list of events or texts."""
    return [
        (title, kind, case if isinstance(case, list) else [case])
        for document in documents(Path(__file__).with_name("rule_cases"))
        for title, kinds in document.items()
        for kind, cases in kinds.items()
        for case in cases
    ]


def expanded(case):
    """Yields each event of a case, with its time in seconds."""
    at = 0
    for item in case:
        event = {"log": item} if isinstance(item, str) else dict(item)
        at, every, times = event.pop("at", at), event.pop("every", 1), event.pop("times", None)
        for n in range(1, (times or 1) + 1):
            yield at, json.loads(json.dumps(event).replace("{n}", str(n))) if times else event
            at += every


def rows_of_cases(events):
    """Returns the events of each case, by its number, as columns of `events`."""
    rows, texts, windows, owners = defaultdict(list), defaultdict(str), [], []
    for number, (_, _, case) in enumerate(all_cases()):
        for at, event in expanded(case):
            time = START + timedelta(seconds=at)
            if "log" in event:
                texts[f"{number}/{event.get('file', 'a.log')}"] += event["log"].rstrip("\n") + "\n"
            elif "EventID" in event:
                channel = event.get("Channel", SYSMON)
                provider = PROVIDERS.get(channel, channel.partition("/")[0])
                usual = {"Channel": channel, "Provider_Name": provider, "Computer": "host-1"}
                windows.append(json.dumps(usual | {"SystemTime": f"{time.isoformat()}Z"} | event))
                owners.append(number)
            else:
                rows[number].append({"timestamp": time} | event)
    for name, text in (texts | {"windows/events.json": "\n".join(windows)}).items():
        (path := events.folder / "cases" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    events.add(events.folder / "cases")
    for row in events.query("SELECT * FROM events"):
        folder, line = row["source"].split("/")[-2], int(row.pop("ref").rpartition(":")[2])
        time = row["timestamp"] and datetime.fromisoformat(row["timestamp"]).replace(tzinfo=None)
        fields = json.loads(row["fields"]) if isinstance(row["fields"], str) else row["fields"]
        changed = {"timestamp": time, "fields": fields, "duplicate_of": None}
        rows[owners[line - 1] if folder == "windows" else int(folder)].append(row | changed)
    return rows


def test_rules_have_distinct_ids_names_and_titles():
    for key in ("id", "name", "title"):
        counts = Counter(rule[key] for rule in all_rules() if key in rule)
        assert [value for value, count in counts.items() if count > 1] == []
    assert all(UUID(rule["id"]) and rule["author"] == "Casework" for rule in all_rules())


def test_rules_that_alert_are_described_and_tagged():
    known = {name.lower() for name in tomllib.loads(resource("reports/attack.toml").read_text("utf-8"))["names"]}
    tactics, faults = set(TACTICS.split()), []
    for rule in alerting_rules():
        tags = [tag.removeprefix("attack.") for tag in rule.get("tags", [])]
        faults += [(rule["title"], key) for key in ("description", "level", "falsepositives") if not rule.get(key)]
        faults += [(rule["title"], tag) for tag in tags if tag not in known | tactics]
        # What another product's alert is about is not known beforehand, so such a rule says `tags: []`.
        if rule.get("tags") != [] and not (tags and tags[0] in tactics and known.intersection(tags)):
            faults.append((rule["title"], "a tactic, then a technique"))
    assert faults == []


def test_each_rule_has_a_match_and_a_near_miss():
    wanted = {(rule["title"], kind) for rule in alerting_rules() for kind in ("match", "miss")}
    wanted |= {(title, kind) for title in artefact_titles() for kind in ("match", "miss")}
    assert sorted(wanted ^ {(title, kind) for title, kind, _ in all_cases()}) == []


@pytest.mark.slow
def test_rules_match_their_cases_and_no_near_miss(events):
    placed = []
    for number, rows in rows_of_cases(events).items():
        first = min((row["timestamp"] for row in rows if row["timestamp"]), default=START)
        # Whole weeks keep the day of the week and the hour.
        shift = timedelta(weeks=52 * number + (START - first).days // 7)
        placed += [
            row | {"ref": f"S{number + 1}:{line}", "timestamp": row["timestamp"] and row["timestamp"] + shift}
            for line, row in enumerate(rows, 1)
        ]
    found = {(match.title, int(match.ref[1:].partition(":")[0]) - 1) for match in matches(OWN, placed)}
    wrong = [
        f"{title}: should {kind} {case}"
        for number, (title, kind, case) in enumerate(all_cases())
        if ((title, number) in found) != (kind == "match")
    ]
    assert not wrong, "\n".join(wrong)
