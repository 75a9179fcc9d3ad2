"""Windows events in every form, and the endpoint products that tell of the same things."""

import csv
import io
import json
from xml.sax.saxutils import escape

SECURITY = "Microsoft-Windows-Security-Auditing"
SYSMON = "Microsoft-Windows-Sysmon"
WHEN = "2026-03-14T09:20:00Z"
FAILED = "0x8010000000000000"
DATA = {
    "SubjectUserName": "-",
    "TargetUserName": "anna",
    "TargetDomainName": "CORP",
    "Status": "0xC000006D",
    "SubStatus": "0xC000006A",
    "LogonType": "3",
    "IpAddress": "192.0.2.17",
    "IpPort": "50123",
}
MESSAGE = (
    "An account failed to log on.\n\nSubject:\n\tAccount Name:\t\t-\n\nLogon Type:\t\t\t3\n\n"
    "Account For Which Logon Failed:\n\tAccount Name:\t\tanna\n\tAccount Domain:\t\tCORP\n\n"
    "Failure Information:\n\tStatus:\t\t\t0xC000006D\n\tSub Status:\t\t0xC000006A\n\n"
    "Network Information:\n\tSource Network Address:\t192.0.2.17\n\tSource Port:\t\t50123"
)


def xml(event_id=4625, data=DATA, provider=SECURITY, keywords="0x0", record=7):
    items = data.items() if isinstance(data, dict) else [(None, value) for value in data]
    body = "".join(f"<Data{f' Name={name!r}' if name else ''}>{escape(value)}</Data>" for name, value in items)
    channel = "Security" if provider == SECURITY else "Other"
    return (
        f"<Event xmlns='http://schemas.microsoft.com/win/2004/08/events/event'><System><Provider Name='{provider}'/>"
        f"<EventID>{event_id}</EventID><Keywords>{keywords}</Keywords><TimeCreated SystemTime='{WHEN}'/>"
        f"<EventRecordID>{record}</EventRecordID><Execution ProcessID='4'/><Channel>{channel}</Channel>"
        f"<Computer>pc1</Computer></System><EventData>{body}</EventData></Event>"
    )


def table(*rows, separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue()


def as_table(record):
    return table(record, record.values())


def lines(*records):
    return "".join(f"{json.dumps(each)}\n" for each in records)


def exports():
    """Return one failed logon as each program exports it. Those that lack the record's id are named with a dash."""
    event, time = xml(keywords=FAILED), "3/14/2026 9:20:00 AM"
    flat = {"EventID": 4625, "Channel": "Security", "SourceName": SECURITY, "Hostname": "pc1"}
    system = {"Provider": {"#attributes": {"Name": SECURITY}}, "TimeCreated": {"#attributes": {"SystemTime": WHEN}}}
    system |= {"EventID": {"#text": 4625}, "EventRecordID": 7, "Channel": "Security", "Computer": "pc1"}
    winlog = {"event_id": "4625", "channel": "Security", "computer_name": "pc1", "event_data": DATA}
    payload = json.dumps({"EventData": {"Data": [{"@Name": name, "#text": value} for name, value in DATA.items()]}})
    ecmd = {"EventRecordId": "7", "TimeCreated": "2026-03-14 09:20:00.0000000", "EventId": 4625, "Provider": SECURITY}
    ecmd |= {"Channel": "Security", "Computer": "pc1", "Keywords": "Audit failure", "Payload": payload}
    wazuh = {"eventID": "4625", "channel": "Security", "computer": "pc1", "eventRecordID": "7", "systemTime": WHEN}
    sentinel = {"TimeGenerated [UTC]": "3/14/2026, 9:20:00.000 AM", "EventID": 4625, "Computer": "pc1"}
    shell = {"Message": MESSAGE, "Id": 4625, "RecordId": 7, "ProviderName": SECURITY, "LogName": "Security"}
    shell |= {"MachineName": "pc1", "TimeCreated": time, "Properties": "{System.Diagnostics}"}
    values = ["", "-", "", 0, "", "anna", "CORP", -1073741715, "", -1073741718, 3, *[""] * 8, "192.0.2.17", "50123"]
    german = {"Message": "Fehler beim Anmelden eines Kontos.", "Properties": [{"Value": each} for each in values]}
    classic = (
        f"03/14/2026 09:20:00 AM\nLogName=Security\nSourceName=Microsoft Windows security auditing.\nEventCode=4625\n"
        f"ComputerName=pc1\nRecordNumber=7\nKeywords=Audit Failure\nMessage={MESSAGE}\n"
    )
    viewer = [["Keywords", "Date and Time", "Source", "Event ID", "Task Category"]]
    viewer += [["Audit Failure", time, SECURITY, "4,625", "Logon", MESSAGE]]
    return {
        "viewer.xml": f'<?xml version="1.0" encoding="utf-8"?>\n<Events>{event}</Events>',
        "wevtutil.xml": event.replace("><", ">\r\n<").encode("utf-16"),
        "syslog.log": f"{WHEN} pc1 sysmon: {event}\n",
        "splunk.csv": as_table({"_time": WHEN, "host": "pc1", "sourcetype": "XmlWinEventLog", "_raw": event}),
        "splunk_classic.csv": as_table({"_time": WHEN, "host": "pc1", "sourcetype": "WinEventLog", "_raw": classic}),
        "classic.txt": classic,
        "-otrf.json": lines(flat | {"TimeCreated": WHEN, "@timestamp": "2026-04-01T00:00:00Z"} | DATA),
        "nxlog.json": lines(
            flat
            | {"EventTime": "2026-03-14 09:20:00", "EventReceivedTime": "2026-03-14 10:00:00", "RecordNumber": 7}
            | {"Keywords": -9218868437227405312, "ProcessID": 4, "AccountName": "SYSTEM"}
            | DATA
        ),
        "dump.json": json.dumps({"Event": {"System": system, "EventData": DATA | {"LogonType": 3}}}, indent=2),
        "beat.json": lines({"@timestamp": WHEN, "winlog": winlog | {"record_id": 7}}),
        "old_beat.json": lines(winlog | {"@timestamp": WHEN, "log_name": "Security", "record_number": "7"}),
        "ecmd.json": lines(ecmd),
        "ecmd.csv": as_table(ecmd),
        "wazuh.json": lines(
            {"data": {"win": {"system": wazuh, "eventdata": {k[0].lower() + k[1:]: v for k, v in DATA.items()}}}}
        ),
        "-security_event.csv": as_table(sentinel | {"Activity": "4625 - Failed", "ObjectName": ""} | DATA),
        "-event.csv": as_table(
            sentinel
            | {"EventLog": "Security", "Source": SECURITY}
            | {"EventData": f"<DataItem>{event[event.index('<EventData') : -len('</Event>')]}</DataItem>"}
        ),
        "shell.csv": "#TYPE System.Diagnostics.Eventing.Reader.EventLogRecord\n" + as_table(shell),
        "shell.json": json.dumps([shell | german | {"TimeCreated": "/Date(1773480000000)/"}]),
        "shell.txt": "".join(f"\n{k:13}: {str(v).replace(chr(10), chr(10) + ' ' * 15)}" for k, v in shell.items()),
        "-viewer.csv": table(*viewer),
        "-viewer.txt": table(*viewer, separator="\t"),
        "-wevtutil.txt": f"Event[0]:\n  Log Name: Security\n  Source: {SECURITY}\n  Date: 2026-03-14T09:20:00.000\n"
        f"  Event ID: 4625\n  Keyword: Audit Failure\n  User: N/A\n  Computer: pc1\n  Description: \n{MESSAGE}\n",
    }


def test_one_event_gives_one_row_in_every_form_and_its_copies_are_duplicates(events):
    (folder := events.folder / "exports").mkdir(parents=True)
    for name, content in exports().items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    own = ", ".join(f"fields->>'{name}'" for name in ("EventID", "Channel", "Provider_Name", "SubStatus", "LogonType"))

    rows = events.read(folder, f"source, duplicate_of, format, timestamp, action, domain, source_port, summary, {own}")

    summary = "Network logon (type 3) of anna from 192.0.2.17 failed: wrong password"
    row = ("windows", WHEN, "login", "CORP", 50123, summary, "4625", "Security", SECURITY, "0xc000006a", "3")
    assert {each[0].rpartition("/")[2]: each[2:] for each in rows} == dict.fromkeys(exports(), row)
    assert sum(not copy for name, copy, *_ in rows if "-" not in name.rpartition("/")[2]) == 1


def test_a_bad_event_in_xml_costs_only_itself_and_no_entity_is_expanded(events):
    entity = '<!DOCTYPE Events [<!ENTITY name "expanded">]>'
    pieces = [xml(record=1), xml(record=2)[:200], xml(record=3).replace("</System>", "")]
    pieces += [xml(record=4).replace("anna", "&name;\x02"), xml(record=5)[:-30]]

    rows = events.read(f"{entity}<Events>{''.join(pieces)}", "user, parse_error IS NOT NULL")

    assert rows == [("anna", False), (None, True), (None, True), ("&name; ", False), (None, True)]
    assert events.original("S1:1") == xml(record=1).encode()


def test_events_are_mapped_by_provider_and_id(events):
    zero, guid = "{00000000-0000-0000-0000-000000000000}", "0A1B2C3D-0000-1111-2222-333344445555"
    creator = {"SubjectUserName": "bo", "SubjectLogonId": "0x00000000000003E7", "TargetLogonId": "0x0"}
    task = "<Task><Exec><Command>cmd.exe</Command>\n<Arguments>/c a &amp; b</Arguments></Exec></Task>"
    forged = "Failed password for invalid user x from 10.0.0.1 port 1 ssh2 from 192.0.2.9 port 5 ssh2"
    cases = [
        (4688, creator | {"NewProcessId": "0x10", "ProcessId": "0x8", "TargetUserName": "-"}, SECURITY),
        (4768, {"TargetUserName": "bo", "Status": "0x19"}, SECURITY, FAILED),
        (4771, {"Status": "0x18", "IpAddress": "::ffff:192.0.2.9"}, SECURITY),
        (4776, {"Status": "0x0"}, SECURITY),
        (4728, {"MemberName": "CN=Bo Li,DC=corp", "TargetUserName": "Domain Admins"}, SECURITY),
        (4698, {"TaskName": "\\t", "TaskContent": task}, SECURITY, "0x8020000000000000"),
        (4625, {"Colour": "red"}, "Printer"),
        (1, {"ProcessGuid": guid, "ParentProcessGuid": zero, "Hashes": "MD5=AB"}, SYSMON),
        (10, {"SourceImage": "a.exe", "TargetImage": "lsass.exe", "SourceProcessId": "9"}, SYSMON),
        (12, {"EventType": "DeleteKey"}, SYSMON),
        (104, {"Channel": "System"}, "Microsoft-Windows-Eventlog"),
        (400, ["Available", "None", "\tHostApplication=powershell -e QQ\r\n\tEngineVersion=2.0"], "PowerShell"),
        (18456, ["[CLIENT: 10.0.0.1]", " Reason: no.", " [CLIENT: 192.0.2.9]"], "MSSQL$SHOP"),
        (4, {"process": "sshd", "payload": forged}, "OpenSSH"),
    ]
    expected = [
        {"user": "bo", "process_id": 16, "parent_id": 8, "logon_id": "0x3e7"},
        {"action": None, "outcome": None},
        {"action": "login", "outcome": "failure", "reason": "wrong password", "source_ip": "192.0.2.9"},
        {"action": "login", "outcome": "success", "method": "NTLM", "reason": None},
        {"action": "add_to_group", "user": "Bo Li", "target": "Domain Admins"},
        {"action": "task_create", "command": "cmd.exe /c a & b", "outcome": "success"},
        {"action": None, "summary": "Printer event 4625: Colour: red"},
        {"process_guid": guid.lower(), "parent_guid": None, "hashes": "MD5=AB"},
        {"action": "process_access", "process": "a.exe", "target": "lsass.exe", "process_id": 9},
        {"action": "registry_delete"},
        {"action": "log_clear", "target": "System"},
        {"command": "powershell -e QQ"},
        {"action": "login", "outcome": "failure", "source_ip": "192.0.2.9"},
        {"action": "login", "outcome": "failure", "source_ip": "192.0.2.9"},
    ]

    rows = events.read("\n".join(xml(*case) for case in cases))

    assert [{name: row.get(name) for name in wanted} for row, wanted in zip(rows, expected, strict=True)] == expected


def test_a_message_cannot_forge_its_address_and_one_that_is_not_english_is_reported(events):
    shell = {"Id": 4625, "ProviderName": SECURITY, "TimeCreated": WHEN}
    forged = MESSAGE.replace("anna", "anna\n\tSource Network Address:\t10.0.0.1\nLogon Type:\t2")
    nxlog = {"EventID": 12, "SourceName": SYSMON, "Hostname": "pc1", "EventTime": WHEN, "EventType": "INFO"}
    nxlog |= {
        "Image": "a.exe",
        "ProcessId": "9",
        "Message": "Registry object added or deleted:\r\nEventType: DeleteKey",
    }

    text = lines(shell | {"Message": forged}, shell | {"Message": "Fehler beim Anmelden."}, nxlog)

    assert events.read(text, "action, source_ip, method") == [
        ("login", "192.0.2.17", "network"),
        ("login", None, None),
        ("registry_delete", None, None),
    ]
    assert "no message in English" in events.notes


def test_endpoint_products_fill_the_same_columns(events):
    ecar = {"timestamp_ms": 1773480000000, "hostname": "pc1", "objectID": "b", "actorID": "a", "principal": "bo"}
    started = {"image_path": "C:\\a.exe", "command_line": "a 1", "parent_image_path": "C:\\p.exe", "logon_id": "0x3e7"}
    hunted = {"Timestamp": WHEN, "DeviceName": "pc1", "InitiatingProcessFolderPath": "C:\\p.exe"}
    created = {"ActionType": "ProcessCreated", "FolderPath": "C:\\a.exe", "ProcessCommandLine": "a 1", "LogonId": 999}
    created |= {"AccountName": "bo", "ProcessId": 9, "InitiatingProcessId": 8}
    inbound = {"ActionType": "InboundConnectionAccepted", "RemoteIP": "192.0.2.9", "Protocol": "Tcp"}
    inbound |= {"LocalIP": "10.0.0.2", "LocalPort": 22}
    opened = {"ActionType": "OpenProcessApiCall", "FolderPath": "C:\\Windows", "FileName": "lsass.exe"}
    mail = {"NetworkMessageId": "1", "SenderFromAddress": "a@example.org", "Subject": "Hello", "Timestamp": WHEN}

    rows = events.read(
        lines(
            ecar | {"object": "PROCESS", "action": "CREATE", "pid": 9, "ppid": 8, "properties": started},
            hunted | created,
            {"category": "AdvancedHunting-DeviceProcessEvents", "properties": hunted | created},
            hunted | inbound,
            hunted | opened,
            hunted | {"ActionType": "LogonFailed", "LogonType": "RemoteInteractive", "AccountName": "bo"},
            mail,
            {"Timestamp": WHEN, "AlertId": "1", "Title": "Odd", "ServiceSource": "Endpoint", "Severity": "High"},
        )
    )

    names = ("timestamp", "action", "user", "process", "parent", "process_id", "parent_id", "logon_id", "summary")
    start = (WHEN, "process_start", "bo", "C:\\a.exe", "C:\\p.exe", 9, 8, "0x3e7", "bo ran a 1 (parent p.exe)")
    assert [tuple(row[name] for name in names) for row in rows[:3]] == [start] * 3
    assert [row["format"] for row in rows] == ["ecar", *["defender"] * 7]
    assert [(row["action"], row["summary"]) for row in rows[3:]] == [
        ("connection", "Inbound tcp connection from 192.0.2.9 to 10.0.0.2 port 22 by p.exe"),
        ("process_access", "p.exe opened C:\\Windows\\lsass.exe"),
        ("login", "Remote desktop logon of bo failed"),
        ("mail", "Mail from a@example.org: Hello"),
        ("alert", "Alert: Odd (High)"),
    ]
