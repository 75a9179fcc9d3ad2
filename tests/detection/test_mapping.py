"""Which events a rule for a log source sees, and under which field names."""

import json
import re

import pytest

from casework.detection import mapping
from casework.records.detection import RuleState
from casework.system.home import resource_table
from tests.support.detection import COLUMNS, matches, run, windows

DEFENDER = "Microsoft-Windows-Windows Defender/Operational"
PROCESS = "windows/process_creation/"


def rule(source, selection, exclusion=None):
    logsource = {
        key: name for key, name in zip(("product", "category", "service"), source.split("/"), strict=True) if name
    }
    detection = {"s": selection, "condition": "s"} | ({"x": exclusion, "condition": "s and not x"} if exclusion else {})
    return json.dumps({"title": "Test", "logsource": logsource, "detection": detection})


def event(log_format, action=None, fields=None, **columns):
    return {"format": log_format, "action": action, "fields": fields or {}, **columns}


def security(event_id, **fields):
    return windows(event_id, "Security", **fields)


STARTED = security(
    4688,
    columns={"process_id": 420, "action": "process_start", "process": "C:\\Windows\\cmd.exe"},
    NewProcessName="C:\\Windows\\cmd.exe",
    ParentProcessName="C:\\Windows\\explorer.exe",
    NewProcessId="0x1a4",
    ProcessId="0x10",
    MandatoryLabel="S-1-16-16384",
    CommandLine="",
    SubjectUserSid="S-1-5-18",
    SubjectUserName="PC$",
    SubjectDomainName="CORP",
    SubjectLogonId="0x3e7",
    TargetUserName="-",
    TargetDomainName="-",
    TargetLogonId="0x0",
)
ENTRA_CHANGE = {
    "properties.activityDisplayName": "Update user",
    "properties.targetResources": [{"modifiedProperties": [{"displayName": "A"}, {"displayName": "Mfa"}]}],
}
REQUEST = event("access", "http_request", {"status": 200, "user_agent": "a b", "referer": "-"}, target="/a/b.php?c=1")
SEEN = [
    (
        PROCESS,
        {"Image": "*\\cmd.exe", "User": "A\\b"},
        windows(1, columns={"user": "b"}, Image="C:\\cmd.exe", User="A\\b"),
    ),
    (PROCESS, {"Image": "*\\cmd.exe", "ParentImage": "*\\explorer.exe", "IntegrityLevel": "System"}, STARTED),
    (PROCESS, {"User": "NT AUTHORITY\\SYSTEM", "LogonId": "0x3e7", "ProcessId": 420}, STARTED),
    (PROCESS, {"Image": "*\\net.exe"}, event("ecar", "process_start", process="C:\\Windows\\net.exe")),
    (PROCESS, {"Image": "*\\net.exe"}, event("csv", "process_start", command="net user x /add")),
    (
        PROCESS,
        {"Image": "*\\a.exe", "ParentCommandLine": "b /c"},
        event("defender", "process_start", {"InitiatingProcessCommandLine": "b /c"}, process="a.exe"),
    ),
    ("windows/process_creation/sysmon", {"Image": "a"}, windows(1, Image="a")),
    ("/process_creation/", {"CommandLine": "id"}, event("json", "process_start", command="id")),
    (
        "windows//system",
        {"Provider_Name": "Service Control Manager"},
        windows(7045, "System", Provider_Name="Service Control Manager"),
    ),
    ("windows//security", {"EventID": 4624}, windows(4624, None, Provider_Name="Microsoft-Windows-Security-Auditing")),
    ("windows//windefend", {"ThreatName": "x"}, windows(1116, DEFENDER, **{"Threat Name": "X"})),
    ("windows//security", {"subjectusername": "x"}, security(4624, SubjectUserName="x")),
    ("windows//application", {"Data|contains|all": ["one", "two"]}, windows(1, "Application", Data=["one", "two"])),
    (
        "/antivirus/",
        {"Signature": "Hack*", "Filename": "C:\\a.exe"},
        windows(1116, DEFENDER, Path="file:_C:\\a.exe", **{"Threat Name": "HackTool"}),
    ),
    ("windows/create_remote_thread/", {"StartModule": None}, windows(8, StartModule="")),
    ("windows/network_connection/", {"Initiated": "true"}, windows(3, Initiated=True)),
    (
        "windows/network_connection/",
        {"Initiated": "true", "Image": "C:\\Windows\\a.exe", "DestinationPort": 445, "Protocol": "tcp"},
        security(
            5156,
            Application="\\device\\harddiskvolume2\\windows\\a.exe",
            Direction="%%14593",
            DestPort="445",
            Protocol="6",
        ),
    ),
    ("windows/registry_delete/", {"TargetObject": "k"}, windows(12, EventType="DeleteKey", TargetObject="k")),
    (
        "windows/registry_set/",
        {"TargetObject": "HKLM\\System\\CurrentControlSet\\A\\B", "Details": "DWORD (0x00000001)"},
        security(
            4657,
            ObjectName="\\REGISTRY\\MACHINE\\SYSTEM\\ControlSet001\\A",
            ObjectValueName="B",
            OperationType="%%1905",
            NewValueType="%%1876",
            NewValue="1",
        ),
    ),
    (
        "windows/registry_set/",
        {"TargetObject": "HKLM\\A", "Details": "x"},
        event("ecar", "registry_set", {"properties.registry_value": "x"}, target="HKEY_LOCAL_MACHINE\\A"),
    ),
    ("windows/file_event/", {"TargetFilename": "*.dmp"}, event("defender", "file_create", target="C:\\a.dmp")),
    ("linux/process_creation/", {"Image": "*/nc"}, event("shell_history", "command", command="cat x | sudo nc h 1")),
    (
        "linux/process_creation/",
        {"Image": "/usr/bin/wget"},
        event("syslog", "sudo", process="sudo", command="/usr/bin/wget x"),
    ),
    ("linux/process_creation/", {"Image": "/bin/sh"}, event("ecar", "process_start", process="/bin/sh")),
    ("linux/process_creation/", {"Image": "*/curl"}, event("auditd", "process_start", command="curl x")),
    ("linux//auditd", {"type": "EXECVE", "a0": "id"}, event("auditd", None, {"a0": "id"}, event_type="EXECVE")),
    ("linux//sshd", ["bad packet"], event("syslog", process="sshd", raw="sshd[1]: Bad packet length")),
    ("/webserver/", {"cs-uri-query": "c=1", "cs-uri-stem": "/a/b.php", "sc-status": 200}, REQUEST),
    ("/webserver/", {"cs-uri-query|contains": "b.php?c", "c-uri-extension": "php", "cs-user-agent": "a b"}, REQUEST),
    (
        "/webserver/",
        {"cs-uri-query|contains": "/a?b", "cs-user-agent": "a b"},
        event("iis", "http_request", {"cs-uri-stem": "/a", "cs-uri-query": "b", "cs(User-Agent)": "a+b"}, target="/a"),
    ),
    (
        "/proxy/",
        {"cs-host": "a.example", "c-uri": "/x.exe", "c-uri-extension": "exe"},
        event("squid", "http_request", target="http://a.example:81/x.exe"),
    ),
    (
        "/dns/",
        {"query": "*.example", "record_type": "TXT"},
        event("zeek", "dns_query", {"qtype_name": "TXT"}, target="a.example"),
    ),
    (
        "/firewall/",
        {"dst_port": 23, "action": "accept"},
        event("cisco_asa", "connection", dest_port=23, outcome="success"),
    ),
    (
        "zeek//rdp",
        {"id.orig_h|cidr": "192.0.2.0/24"},
        event("zeek", None, {"id.orig_h": "192.0.2.1"}, event_type="rdp"),
    ),
    (
        "aws//cloudtrail",
        {"eventName": "A", "userIdentity.type": "Root"},
        event("cloudtrail", None, {"Event name": "A", "useridentity_type": "Root"}),
    ),
    (
        "aws//cloudtrail",
        {"requestParameters|contains": '"a":"b"'},
        event("cloudtrail", None, {"requestParameters.a": "b"}),
    ),
    (
        "aws//cloudtrail",
        {"requestParameters.a.b": 1},
        event("cloudtrail", None, {"RequestParameters": '{"a": {"b": 1}}'}),
    ),
    (
        "azure//auditlogs",
        {"OperationName": "Update user", "TargetResources.ModifiedProperties.DisplayName": "Mfa"},
        event("entra", None, ENTRA_CHANGE),
    ),
    ("azure//signinlogs", {"ResultType": 50053}, event("entra", "login", {"status.errorCode": 50053})),
    ("azure//activitylogs", {"operationName": "A/WRITE"}, event("azure", None, {"operationName.value": "a/write"})),
    (
        "gcp//gcp.audit",
        {"gcp.audit.method_name": "m", "data.protoPayload.methodName": "m"},
        event("gcp", None, {"protoPayload.methodName": "m"}),
    ),
    ("m365//audit", {"Parameters|contains": "ForwardTo"}, event("m365", None, {"Parameters": [{"Name": "ForwardTo"}]})),
    (
        "okta//okta",
        {"eventtype": "a", "target.displayName": "B"},
        event("okta", None, {"eventType": "a", "target": [{"displayName": "B"}]}),
    ),
    ("azure//auditlogs", {"properties.message": "Add a"}, event("entra", None, {"activityDisplayName": "Add a "})),
    (
        "gcp//google_workspace.admin",
        {"new_value": "false"},
        event(
            "gcp",
            None,
            {
                "protoPayload.serviceName": "admin.googleapis.com",
                "protoPayload.metadata.event": [{"parameter": [{"name": "NEW_VALUE", "value": "false"}]}],
            },
        ),
    ),
    ("casework/login/okta", {"user": "a"}, event("okta", "login", user="a")),
]
UNSEEN = [
    (PROCESS, {"Image": "a"}, windows(1, "Application", Image="a")),
    ("windows//security", {"EventID": 1102}, windows(1102, "Application", Provider_Name="Microsoft-Windows-Eventlog")),
    (PROCESS, {"CommandLine": "id"}, event("ecar", "process_start", process="/usr/bin/id", command="id")),
    (PROCESS, {"CommandLine": None}, STARTED),
    (PROCESS, {"OriginalFileName": "*"}, STARTED),
    (
        "linux/process_creation/",
        {"CommandLine": "id"},
        event("ecar", "process_start", process="C:\\id.exe", command="id"),
    ),
    ("linux/process_creation/", {"Image": "*/cron"}, event("syslog", "command", process="CRON", command="id")),
    ("windows/registry_delete/", {"TargetObject": "k"}, windows(12, EventType="CreateKey", TargetObject="k")),
    ("windows/registry_add/", {"TargetObject": "k"}, windows(12, EventType="DeleteKey", TargetObject="k")),
    (
        "windows/network_connection/",
        {"Initiated": "true"},
        event("ecar", "connection", {"properties.direction": "INBOUND"}, process="C:\\a.exe"),
    ),
    ("linux//sshd", ["bad packet"], event("syslog", process="ntpd", raw="ntpd[1]: Bad packet length")),
    ("/proxy/", {"c-useragent": "a b"}, REQUEST),
    ("casework/login/okta", {"user": "a"}, event("entra", "login", user="a")),
]


@pytest.mark.parametrize(("source", "selection", "seen"), SEEN)
def test_a_rule_sees_the_events_of_its_log_source_once(source, selection, seen):
    assert len(matches(rule(source, selection), [seen])) == 1


@pytest.mark.parametrize(("source", "selection", "unseen"), UNSEEN)
def test_a_rule_does_not_see_other_events(source, selection, unseen):
    assert not matches(rule(source, selection), [unseen])


def test_an_empty_field_raises_an_alert_only_in_a_file_that_records_the_field():
    request = event("access", "http_request", target="http://a.example/")
    events = [request, request | {"fields": {"user_agent": "a"}}, request | {"source": "without-agents.log"}]
    assert [match.ref for match in matches(rule("/proxy/", {"c-useragent": ""}), events)] == ["S1:1"]


def test_an_exclusion_on_a_missing_field_keeps_the_event_and_says_so():
    text = rule(PROCESS, {"Image|endswith": "\\cmd.exe"}, {"ParentCommandLine": "x", "ParentImage": "*"})
    assert [match.unapplied for match in matches(text, [STARTED])] == [("ParentCommandLine",)]
    assert [match.unapplied for match in matches(text, [windows(1, Image="C:\\cmd.exe")])] == [()]


@pytest.mark.parametrize(
    ("source", "selection", "state"),
    [
        (PROCESS, {"Image": "other"}, RuleState.RAN),
        (PROCESS, {"Hashes": "a"}, RuleState.NOT_LOGGED),
        ("windows//security", {"EventID": 4688, "Absent": "x"}, RuleState.RAN),
        ("windows//security", {"EventID": 4625}, RuleState.NOT_LOGGED),
        ("windows/image_load/", {"Image": "a"}, RuleState.NOT_LOGGED),
        ("windows//unheard-of", {"EventID": 4688}, RuleState.UNMAPPED),
    ],
)
def test_the_report_says_whether_a_rule_could_have_matched(source, selection, state):
    found, report = run(rule(source, selection), [STARTED])
    assert (found, [status.state for status in report.statuses]) == ([], [state])
    assert bool(report.statuses[0].reason) == (state is not RuleState.RAN)


def test_the_mapping_names_only_tables_columns_and_conversions_that_exist():
    for route in mapping._routes():
        assert set(route.action) <= resource_table("logs/actions.toml").keys()
        for place in (place for places in mapping.field_names(route.fields).places.values() for place in places):
            assert set(re.findall(r"\$(\w+)", place)) <= COLUMNS.keys()
            if conversion := place.partition("|")[2]:
                mapping.converted(conversion, "text")


@pytest.mark.parametrize("name", resource_table("detection/fields.toml")["conversions"])
def test_a_conversion_ends_on_a_long_hostile_text(name):
    for text in ("a" * 100_000, "/a." * 30_000, "; " * 50_000, "a://" + "a@" * 50_000, ";a=" * 30_000):
        assert isinstance(mapping.converted(name, text), tuple)
