"""Alerts that belong together become one incident, each link says why, and the worst comes first."""

import pytest

from casework.analysis.identities import HostNames, account_of
from casework.detection.incidents.coverage import coverage_lines
from casework.records.cases import Dismissal
from casework.records.coverage import Coverage, EventKind, FileCoverage, LoadNote, SkippedFile, SkipReason
from casework.records.incidents import Topic
from casework.workflows.triage.outline import outline
from tests.support.detection import incidents

HOUR, DAY = 3600, 86_400
TACTICS = {"a": "execution", "b": "persistence", "c": "credential-access", "d": "exfiltration", "e": "discovery"}
LEVEL = {"a": "medium", "b": "medium", "c": "high", "d": "medium", "e": "low"}
# The rule `a` matches an event whose reason holds an a, and so on.
RULES = "---\n".join(
    f"title: Rule {name}\nid: 00000000-0000-4000-8000-00000000000{name}\nauthor: Tester\nlevel: {LEVEL[name]}\n"
    f"tags: [attack.{tactic}]\nlogsource: {{product: casework}}\n"
    f"detection: {{seen: {{reason|contains: {name}}}, condition: seen}}\n"
    for name, tactic in TACTICS.items()
)


def event(rules, at, host="ws-1", **columns):
    return {"reason": rules, "at": at, "host": host, "summary": "Something", **columns}


def start(rules, at, pid, name, parent_id, parent, **columns):
    process = {"process": f"C:\\Windows\\System32\\{name}", "parent": f"C:\\Windows\\System32\\{parent}"}
    return event(rules, at, action="process_start", process_id=pid, parent_id=parent_id, **process, **columns)


def owns(host, address):
    return event("", 0, host, format="windows", action="connection", source_ip=address, dest_ip="10.0.0.53")


def told(*events):
    """Each incident as its steps: the rule's letter, and the reason for the link if there is one."""
    return [
        [(step.title[-1], step.joined.reason) if step.joined else step.title[-1] for step in incident.steps]
        for incident in incidents(RULES, events).incidents
    ]


def test_rules_on_one_event_and_logs_of_one_process_start_are_one_step():
    (incident,) = incidents(
        RULES,
        [
            start("ac", 0, 7, "cmd.exe", 1, "explorer.exe", format="windows", event_type="1"),
            start("a", 1, 7, "cmd.exe", 1, "explorer.exe", format="windows", event_type="4688"),
        ],
    ).incidents
    (step,) = incident.steps
    assert (step.title, step.level, step.refs, step.author) == ("Rule c", "high", ("S1:1", "S1:2"), "Tester")
    assert [rule.title for rule in step.other_rules] == ["Rule a"] and incident.alerts == 3


def test_a_step_shows_the_record_that_its_rule_matched():
    first = start("a", 0, 7, "cmd.exe", 1, "explorer.exe", format="ecar")
    (incident,) = incidents(RULES, [first, first | {"reason": "ac", "at": 1, "format": "windows"}]).incidents
    assert [(step.title, step.ref) for step in incident.steps] == [("Rule c", "S1:2")]


def test_among_rules_of_one_level_the_rarest_names_the_step():
    (incident,) = incidents(RULES, [event("ab", 0), event("a", 60)]).incidents
    assert [step.title for step in incident.steps] == ["Rule b", "Rule a"]


def test_a_process_tree_is_one_incident_through_processes_with_no_alert_and_stops_below_explorer():
    assert told(
        start("a", 0, 7, "cmd.exe", 1, "explorer.exe"),
        start("", 10, 8, "wscript.exe", 7, "cmd.exe"),
        start("c", 5 * HOUR, 9, "rundll32.exe", 8, "wscript.exe"),
        start("b", 9 * HOUR, 10, "reg.exe", 1, "explorer.exe"),
    ) == [["a", ("c", "started by the process of that step")], ["b"]]


@pytest.mark.parametrize("other", [{"parent": "C:\\other.exe"}, {"parent_guid": "two"}], ids=["name", "guid"])
def test_a_process_id_that_was_used_again_links_nothing(other):
    child = start("c", 5 * HOUR, 9, "rundll32.exe", 7, "cmd.exe") | other
    assert told(start("a", 0, 7, "cmd.exe", 1, "explorer.exe", process_guid="one"), child) == [["c"], ["a"]]


def test_a_logon_joins_alerts_but_the_systems_own_does_not():
    assert told(event("a", 0, logon_id="0x1a2"), event("b", 5 * HOUR, logon_id="0x1a2")) == [
        ["a", ("b", "the same logon session as that step")]
    ]
    assert told(event("a", 0, logon_id="0x3e7"), event("b", 5 * HOUR, logon_id="0x3e7")) == [["a"], ["b"]]


def test_a_link_by_time_alone_says_so_and_holds_only_on_one_host():
    first, second = incidents(
        RULES, [event("a", 0), event("b", 600, "WS-1.corp.example"), event("d", 601, "ws-2")]
    ).incidents
    assert first.steps[1].joined.only_time and "only nearness in time" in first.steps[1].joined.reason
    assert (len(first.hosts), second.hosts) == (1, ("ws-2",))


def test_hosts_are_linked_by_a_logon_from_an_address_that_the_events_show_to_be_the_others():
    login = event(
        "", 2 * HOUR, "dc", action="login", outcome="success", user="admin", source_ip="10.0.0.5", logon_id="0x9"
    )
    steps = [event("a", HOUR), login, event("c", 2 * HOUR + 900, "dc", logon_id="0x9")]

    assert told(owns("ws-1", "10.0.0.5"), *steps) == [
        ["a", ("c", "its account had logged in from ws-1, the host of that step")]
    ]
    assert told(owns("ws-2", "10.0.0.5"), *steps) == [["c"], ["a"]]


def logon(at, address, **columns):
    return event("", at, "dc", action="login", outcome="success", user="admin", source_ip=address, **columns)


def context(*events):
    (incident,) = incidents(RULES, events).incidents
    return [(step.step, each.kind, each.origin or each.file) for step in incident.steps for each in step.context]


def outlined(*events):
    (incident,) = incidents(RULES, events).incidents
    return [(line.label, line.text(), line.step and line.step.step) for line in outline(incident.steps)]


def test_the_logon_of_a_session_is_shown_once_and_an_accounts_last_logon_only_from_a_place_in_question():
    session = [event(rule, at, "dc", logon_id="0x9") for rule, at in (("a", 60), ("c", 90))]
    assert context(logon(0, "10.0.0.5", logon_id="0x9"), *session) == [(1, "logon", "10.0.0.5")]
    assert context(logon(0, "10.0.0.5"), event("a", 60, "dc", user="admin")) == []
    assert context(logon(0, "203.0.113.9"), event("a", 60, "dc", user="admin")) == [(1, "last_logon", "203.0.113.9")]


def test_an_archive_that_the_host_used_just_before_it_sent_data_is_named():
    def used(action, name, at=100, host="ws-1"):
        return event("", at, host, action=action, target=f"C:\\Temp\\{name}")

    steps = event("a", 0, command="7z a C:\\Temp\\Loot.7z D:\\"), event("d", 200)
    others = used("file_create", "own.zip", 150), used("file_read", "late.zip", 300), used("file_read", "a.zip", 9, "b")
    assert context(*steps, *others, used("file_create", "loot.7z")) == [(2, "file", "C:\\Temp\\loot.7z")]
    assert context(*steps, *others) == []


def test_an_outline_gives_the_way_in_each_host_and_account_and_what_was_sent():
    assert outlined(
        owns("dc", "10.0.0.5"),
        logon(0, "203.0.113.9"),
        event("a", 60, "dc", user="admin"),
        event("b", 90, "dc", user="NT AUTHORITY\\SYSTEM"),
        event("d", 120, user="bob", source_ip="10.0.0.5"),
    ) == [
        ("Way in", "A logon to dc as admin, from 203.0.113.9", 1),
        ("Spread", "dc, account admin, from 203.0.113.9", 1),
        ("Spread", "ws-1, account bob, from dc", 3),
        ("Data sent", "From ws-1: Something", 3),
    ]


def test_the_outline_of_guesses_that_failed_claims_no_entry_and_no_all_clear():
    lines = outlined(event("c", 0, action="login", outcome="failure", user="root", source_ip="203.0.113.9"))
    assert [(text[:8], step) for _, text, step in lines] == [("Not seen", None)] * 3


def test_a_sensors_alert_is_about_the_host_that_has_the_address():
    seen = event("d", 60, "sensor", format="zeek", action="connection", source_ip="10.0.0.5", dest_ip="203.0.113.9")
    (incident,) = incidents(RULES, [owns("ws-1", "10.0.0.5"), event("a", 1), seen]).incidents
    assert (incident.hosts, incident.addresses) == (("ws-1",), ("203.0.113.9",))


def test_a_file_that_names_no_host_takes_that_of_its_folder():
    history = event("b", 60, None, source="logs/ws-1.corp.example/home/.bash_history")
    assert [each.hosts for each in incidents(RULES, [event("a", 0), history]).incidents] == [("ws-1",)]


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        ({"hashes": "SHA256=" + "ab" * 32}, {"hashes": "AB" * 32}, "the same file hash"),
        ({"action": "file_create", "target": "C:\\Temp\\Plan.docm"}, {"command": 'word "D:\\plan.docm"'}, "plan.docm"),
        (
            {"format": "mail", "fields": {"attachment_names": ["Plan 2.docm"]}},
            {"command": 'w "C:\\Plan 2.docm"'},
            "plan 2",
        ),
        ({"source_ip": "203.0.113.9"}, {"command": "nc 203.0.113.9 4444"}, "203.0.113.9"),
        (
            {"action": "dns_query", "target": "a.example.net"},
            {"command": "curl https://a.example.net/x"},
            "a.example.net",
        ),
        ({"user": "CORP\\Alice"}, {"actor": "alice@corp.example"}, "the same account"),
    ],
)
def test_what_two_hosts_have_in_common_links_them(first, second, reason):
    ((_, (_, found)),) = told(event("a", 0, **first), event("b", 2 * HOUR, "ws-2", **second))
    assert reason in found


@pytest.mark.parametrize(
    "both",
    [
        {"action": "process_start", "process": "C:\\Windows\\System32\\cmd.exe", "hashes": "ab" * 32},
        {"user": "root"},
        {"user": "alice", "action": "login", "outcome": "failure"},
        {"action": "dns_query", "dest_ip": "203.0.113.53"},
    ],
)
def test_what_all_hosts_have_in_common_links_nothing(both):
    assert told(event("a", 0, **both), event("b", 60, "ws-2", **both)) == [["a"], ["b"]]


def test_accounts_of_different_domains_and_strangers_who_attack_at_once_stay_apart():
    assert told(event("a", 0, user="ONE\\alice"), event("b", 60, "ws-2", user="TWO\\alice")) == [["a"], ["b"]]
    assert told(event("a", 0, source_ip="203.0.113.1"), event("b", 60, source_ip="203.0.113.2")) == [["a"], ["b"]]


def test_minor_alerts_join_an_incident_but_make_none_and_join_none_to_another():
    noise = [event("e", at, user="alice") for at in range(600, 9 * HOUR, 600)]
    grouped = incidents(RULES, [event("a", 0, user="alice"), *noise, event("b", 9 * HOUR, user="alice")])
    assert [[step.level for step in each.steps] for each in grouped.incidents] == [["medium", "low"], ["low", "medium"]]
    assert grouped.minor == len(noise) - 2 and incidents(RULES, noise).incidents == []


def test_one_noisy_rule_cannot_win_and_what_repeats_is_told_once():
    noise = [event("a", day * DAY + second, "noisy") for day in range(5) for second in range(100)]
    first, second = incidents(RULES, [*noise, event("b", 0), event("d", 60)]).incidents
    assert (first.id, first.title) == ("I1", "Rule b on ws-1, with exfiltration")
    assert (second.alerts, [step.events for step in second.steps]) == (500, [100] * 5)


def test_what_a_program_does_on_several_hosts_all_day_is_told_apart_and_last_unless_it_spreads_at_once():
    def agent(seconds):
        return [event("a", n * seconds, f"ws-{n}", process="C:\\ProgramData\\agent.exe") for n in (1, 2, 3)]

    first, second = incidents(RULES, [*agent(2 * HOUR), event("b", 2 * HOUR + 60)]).incidents
    assert (first.hosts, len(second.hosts)) == (("ws-1",), 3) and "routine" in second.steps[1].joined.reason
    assert len(incidents(RULES, [*agent(60), event("b", 90)]).incidents) == 1


def test_a_change_to_an_account_joins_the_command_that_names_it():
    steps = event("a", 0, command="useradd -G sudo Backup"), event("b", 1, action="add_user", user="backup")
    assert told(*steps) == [["a", ("b", "the command of that step names its account, backup")]]


def test_the_links_from_every_step_lead_to_the_first():
    own = {"logon_id": "0x5"}
    steps = [event("a", 0, user="alice"), event("b", 60, "ws-2", **own), event("d", 120, "ws-2", user="alice", **own)]
    (incident,) = incidents(RULES, steps).incidents
    assert [step.joined and step.joined.step for step in incident.steps] == [None, 3, 1]


def test_alerts_with_no_time_are_kept():
    (incident,) = incidents(RULES, [event(rule, 0, None, timestamp=None) for rule in "ab"]).incidents
    assert incident.start is None and "neither has a time" in incident.steps[1].joined.reason


@pytest.mark.parametrize(
    ("scope", "left"),
    [
        ({"ref": "S1:1", "source_sha256": "hash"}, 1),
        ({"ref": "S1:1", "source_sha256": "another"}, 2),
        ({"program": "BACKUP.exe"}, 1),
        ({}, 0),
    ],
)
def test_an_alert_that_is_marked_harmless_is_left_out_and_counted(scope, left):
    mark = Dismissal(
        rule_id="00000000-0000-4000-8000-00000000000a", reason="Ours.", author="me", created_at="", **scope
    )
    grouped = incidents(RULES, [event("a", 0, process="C:\\backup.exe"), event("a", 1, process="C:\\x.exe")], [mark])
    assert (sum(each.alerts for each in grouped.incidents), grouped.harmless) == (left, 2 - left)


def test_spellings_of_one_account_or_host_are_known_as_one():
    alice = [
        account_of(each) for each in ("CORP\\alice", "Alice", "alice@corp.example", "arn:aws:iam::1:user/ops/alice")
    ]
    assert all(one.may_be(other) for one in alice for other in alice)
    assert not account_of("alice", "OTHER").may_be(alice[0])
    names = HostNames(["WS-1.corp.example", "ws-1", "dc.one.example", "dc.two.example", "10.0.0.1"])
    assert [names.name(each) for each in ("ws-1.corp.example", "dc.two.example", "10.0.0.1")] == [
        "WS-1",
        "dc.two.example",
        "10.0.0.1",
    ]


def test_a_long_incidents_title_goes_from_its_first_tactic_to_its_goal():
    steps = [event(rule, at * 60, user="alice") for at, rule in enumerate("acdb")]
    (incident,) = incidents(RULES, steps).incidents
    assert incident.title == "From execution to exfiltration on ws-1: Rule c"


def test_a_shell_and_its_child_are_one_step_and_another_command_is_another():
    shell = start("a", 0, 7, "cmd.exe", 1, "explorer.exe", command="cmd.exe /c net user x /add")
    child = start("a", 1, 8, "net.exe", 7, "cmd.exe", command="net user x /add")
    other = start("a", 2, 9, "sc.exe", 7, "cmd.exe", command="sc create x")
    (incident,) = incidents(RULES, [shell, child, other]).incidents
    assert [step.refs for step in incident.steps] == [("S1:1", "S1:2"), ("S1:3",)]


def test_an_incident_lists_the_host_that_a_step_came_from():
    (incident,) = incidents(RULES, [owns("laptop", "10.0.0.9"), event("a", 9, source_ip="10.0.0.9")]).incidents
    assert incident.hosts == ("laptop", "ws-1")


def test_time_alone_draws_in_another_host_only_if_it_has_more_than_one_medium_rule():
    logon = event("", 600, "dc", action="login", outcome="success", source_ip="10.0.0.9", user="bob")
    before = [owns("laptop", "10.0.0.9"), event("a", 1, "laptop")]
    assert len(told(*before, logon, event("c", 660, "dc"))) == 2
    assert len(told(*before, event("b", 2, "laptop"), logon, event("c", 660, "dc"))) == 1


def test_a_note_on_an_assumption_names_its_files():
    note = LoadNote("The log has no year.", "year")
    files = [FileCoverage(name, "S1", notes=() if name == "b" else (note,)) for name in "abcde"]
    (line,) = (each for each in coverage_lines(Coverage(tuple(files))) if each.topic is Topic.NOTE)
    assert line.values == {"note": note.text, "file": "a", "second": "c", "others": 2}


def test_a_windows_host_with_no_logon_and_an_empty_file_are_named():
    logged = [("dc", "process_start"), ("ws", "process_start"), ("WS.corp.example", "login")]
    kinds = tuple(EventKind(host, "windows", action, None, 1, None, None) for host, action in logged)
    wiped = FileCoverage("history", "S1", skipped=SkippedFile(SkipReason.EMPTY))
    lines = {line.topic: line.values for line in coverage_lines(Coverage((wiped,), kinds))}
    assert (lines[Topic.NO_SECURITY_LOG], lines[Topic.EMPTY]) == ({"host": "dc"}, {"file": "history"})
