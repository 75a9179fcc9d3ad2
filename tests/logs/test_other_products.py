"""Logs of further products, and logs that were copied, framed or flattened on their way to the analyst."""

import io
import json
import zipfile

import pytest

slow = pytest.mark.slow

PEER, OTHER = "203.0.113.7", "198.51.100.23"
NINE = "2025-03-14T09:00:00Z"
FAILED = f"web1 sshd[8]: Failed password for root from {PEER} port 4 ssh2"
LOGON = (
    "An account failed to log on.\n\nSubject:\n\tSecurity ID:\t\tS-1-0-0\n\tAccount Name:\t\t-\n\n"
    "Logon Type:\t\t\t3\n\n"
    "Account For Which Logon Failed:\n\tAccount Name:\t\tkim lee\n\tAccount Domain:\t\t\n\nNetwork Information:\n"
    f"\tWorkstation Name:\t\n\tSource Network Address:\t{PEER}\n\tSource Port:\t\t5000"
)
WHO = "timestamp, user, source_ip, action, outcome"
FAILED_LOGON = (NINE, "kim lee", PEER, "login", "failure")
MAIL = "From: a@example.net\nTo: b@example.com\nSUBJECT: Hello\nDate: Fri, 14 Mar 2025 09:00:00 +0000\n\nText\n"


def test_snare_events_are_windows_events_behind_any_header(events):
    event = (
        "MSWinEventLog\t1\tSecurity\t7\tFri Mar 14 09:00:00 2025\t4625\tMicrosoft-Windows-Security-Auditing\tN/A\tN/A"
        "\tFailure Audit\tDC1\tLogon\t\t" + LOGON.replace("\t", " ").replace("\n", "  ") + "\t55"
    )
    lines = [
        f"Mar 14 09:00:00 DC1 {event}",
        f"<13>1 {NINE} DC1 - - - - {event}",
        f"Mar 14 09:00:00 DC1 {event}".replace("\t", "#011"),
        f"DC1\t{event}",
    ]
    assert events.read("\n".join(lines), f"{WHO}, source_port") == [(*FAILED_LOGON, 5000)] * 4


def test_hayabusa_fields_get_the_names_of_windows(events):
    logon = f"Type: 3 - NETWORK ¦ TgtUser: kim lee ¦ SrcIP: {PEER}"
    text = (
        "Timestamp,RuleTitle,Level,Computer,Channel,EventID,RecordID,Details,ExtraFieldInfo\n"
        f"2025-03-14 18:00:00.000 +09:00,Logon Failure,low,DC1,Sec,4625,1,{logon},IpPort: 0\n"
        "2025-03-14 18:00:00.000 +09:00,Exec,info,DC1,Sysmon,1,2,Cmdline: a.exe /x ¦ Proc: C:\\a.exe ¦ User: bo,-\n"
    )
    assert events.read(text, f"{WHO}, command, fields->>'LogonType'") == [
        (*FAILED_LOGON, None, "3"),
        (NINE, "bo", None, "process_start", None, "a.exe /x", None),
    ]


@slow
def test_windows_events_whose_fields_have_unknown_names_are_reported(events):
    events.add(f"Timestamp,Computer,Channel,EventID,Who,Whence\n{NINE},DC1,Security,4625,kim,{PEER}\n")
    assert "are in no column" in events.notes


@pytest.mark.parametrize("in_cell", ["\n", pytest.param("\r\n", marks=slow), pytest.param("\r", marks=slow)])
def test_a_table_with_returns_for_line_ends_may_have_other_line_ends_in_its_cells(events, in_cell):
    message = LOGON.replace("\n", in_cell)
    row = f'Audit Failure,3/14/2025 9:00:00 AM,Microsoft-Windows-Security-Auditing,4625,Logon,"{message}"\r'
    rows = events.read("\ufeffKeywords,Date and Time,Source,Event ID,Task Category\r" + row * 2, f"ref, {WHO}")
    assert [each[1:] for each in rows] == [FAILED_LOGON] * 2
    assert events.original(rows[1][0]) == row.encode()


@slow
def test_a_return_and_a_quote_in_a_first_record_forge_no_other(events):
    text = f'Mar 14 09:00:00 web1 sshd[8]: Invalid user x\rMar 14 09:00:00 web1 app: "\nMar 14 09:00:01 {FAILED}\n'
    assert events.read(text, "process") == [("sshd",), ("sshd",)]


def test_lines_of_further_products(events):
    packet = f"IN=eth0 OUT= SRC={PEER} DST=10.0.0.5 LEN=40 PROTO=TCP SPT=4 DPT=23 SYN"
    framed = f"<38>1 {NINE} web1 sshd 8 - - Failed password for root from {PEER} port 4 ssh2"
    request = '[2025-03-14T09:00:00.000Z] "GET /a HTTP/1.1" 403 -'
    right = {
        f"{len(framed)} {framed}": ("root", PEER, "login", "failure"),
        f"{NINE} {FAILED}".replace(" ", "\xa0"): ("root", PEER, "login", "failure"),
        f"[Fri Mar 14 09:00:00 2025] [UFW BLOCK] {packet}": (None, PEER, "connection", "failure"),
        "[Fri Mar 14 09:00:00 2025] eth0: link is up": (None, None, None, None),
        f'<134>1 {NINE} gw CheckPoint 26 - [action:"Drop"; dst:"10.0.0.5"; note:"a src:\\"{OTHER}\\""; src:"{PEER}"]': (
            None,
            PEER,
            "connection",
            "failure",
        ),
        f'{NINE} fw id=firewall sn=1 time="2025-03-14 09:00:00 UTC" fw=10.0.0.1 pri=1 m=33 '
        f'msg="User login denied due to bad credentials" usr="kim" src={PEER}:5:X1': ("kim", PEER, "login", "failure"),
        f"2025-03-14 09:00:00\tAuth.Info\t10.0.0.1\t{FAILED}": ("root", PEER, "login", "failure"),
        f"\x1b]0;root@web1\x07\x1b[?2004l\r{NINE} {FAILED}": ("root", PEER, "login", "failure"),
        f"{NINE} web1 app[1]: {FAILED}": (None, None, None, None),
        f"{NINE} fw vpn[3]: user_name=kim src_ip={PEER}": ("kim", PEER, None, None),
        f'{request} 0 5 2 1 "81.2.69.142" "curl" "id" "a.example" "10.0.2.1:80"': (
            None,
            "81.2.69.142",
            "http_request",
            "failure",
        ),
        f'{request} via_upstream - "-" 0 5 2 1 "-" "curl" "id" "a.example" "10.0.2.1:80" inbound|80|| '
        f"127.0.0.6:5 10.0.2.1:80 {PEER}:5 - default": (None, PEER, "http_request", "failure"),
    }
    assert events.read("\n".join(right), WHO) == [(NINE, *each) for each in right.values()]


def test_plain_lines_with_no_break_spaces_and_keys_of_two_words(events):
    text = f"2025-03-14\xa009:00:00\u202fAM INFO User Name=kim, Client IP={PEER}, Result=Failure\n"
    assert events.read(text, WHO) == [(NINE, "kim", PEER, None, "failure")]


def test_json_of_further_products(events):
    falcon = {"ContextTimeStamp": "1741942800.000", "timestamp": "1741949999000", "RemoteAddressIP4": PEER}
    google = {
        "id": {"time": NINE, "applicationName": "login", "uniqueQualifier": "1"},
        "actor": {"email": "kim@example.com"},
        "ipAddress": PEER,
        "events": [{"name": "login_failure"}],
    }
    lines = [
        json.dumps(falcon | {"event_simpleName": "UserLogonFailed2", "UserName": "kim"}),
        json.dumps(falcon | {"event_simpleName": "NetworkConnectIP4", "LocalAddressIP4": OTHER}),
        json.dumps(google),
        json.dumps({"time": NINE, "userId": 2, "uname": "kim"}),
        json.dumps({"time": NINE, "user": "(empty)"}),
        f'{{"time": "{NINE}", "tags": ["a",], "user": "a,}}",}}',
    ]
    assert events.read("\n".join(lines), WHO) == [
        (NINE, "kim", PEER, "login", "failure"),
        (NINE, None, OTHER, "connection", None),
        (NINE, "kim@example.com", PEER, "login", "failure"),
        *((NINE, user, None, None, None) for user in ("kim", None, "a,}")),
    ]


@slow
@pytest.mark.parametrize(
    "text",
    [
        "Date/Time - Tokyo Standard Time,User\n2025-03-14 18:00:00,kim\n",
        "Date;Heure;Utilisateur\n14 mars 2025;09h00;kim\n",
        "+--+--+\n| time | user |\n+---+---+\n| 2025-03-14 09:00:00 | kim |\n+---+---+\n1 row in set (0.00 sec)\n",
        f"'time','note','user'\n'{NINE}','a, b','kim'\n",
        "\nTimeCreated              Id User\n-----------              -- ----\n3/14/2025 9:00:00 AM   4625 kim\n",
        f"日時,ユーザー名\n{NINE},kim\n",
        f'timestamp,source,message\n{NINE},web1,"{FAILED.replace("root", "kim")}"\n',
        f'[\n {{\n  "time": "{NINE}",\n  "user": "kim",\n }}\n]\n',
        "\x1b[1m#Fields: date time cs-username\x1b[0m\n2025-03-14 09:00:00 \x1b[31mkim\x1b[0m\n",
        "-- Logs begin at Sat 2025-01-04 07:00:01 UTC, end at Sat 2025-05-03 09:00:00 UTC. --\n"
        f"Mar 14 09:00:00 {FAILED.replace('root', 'kim')}\n",
    ],
)
def test_one_record_however_it_was_saved(events, text):
    assert events.read(text, "timestamp, user") == [(NINE, "kim")]


@slow
def test_the_bytes_that_zsh_escapes_are_put_back(events):
    data = b": 1741942800:0;echo \xe2\x83\xa6\x83\xb2\n" + ": 1741942801:0;echo ッa\n".encode()
    assert events.read(data, "command") == [("echo →",), ("echo ッa",)]


@slow
def test_apple_mail_is_one_message_with_its_headers_as_written(events):
    text = f"{len(MAIL):<10}\n{MAIL}<plist>http://example.org/flags</plist>\n"
    assert events.read(text, "target, raw, fields->>'link_urls'") == [("Hello", MAIL.partition("\n\n")[0], None)]


def test_json_with_nested_names_or_an_original_line(events):
    audit = {"auditID": "1", "requestURI": "/", "verb": "get", "requestReceivedTimestamp": NINE}
    right = [
        (audit | {"sourceIPs": [PEER], "responseStatus": {"code": 403}}, (None, PEER, "api_call", "failure")),
        (
            {"timestamp": NINE, "webaclId": "a", "action": "BLOCK", "httpRequest": {"clientIp": PEER, "uri": "/"}},
            (None, PEER, "http_request", "failure"),
        ),
        (
            {"ClientIP": PEER, "ClientRequestURI": "/", "EdgeStartTimestamp": NINE, "EdgeResponseStatus": 200},
            (None, PEER, "http_request", "success"),
        ),
        (
            {"timestamp": NINE, "agent": {"name": "web1"}, "full_log": f"Mar 14 09:00:00 {FAILED}"},
            ("root", PEER, "login", "failure"),
        ),
        ({"timestamp": NINE, "line": f"Mar 14 09:00:00 {FAILED}"}, ("root", PEER, "login", "failure")),
        ({"time": NINE, "context": {"userName": "kim", "remoteAddress": f"/{PEER}:5"}}, ("kim", PEER, None, None)),
        (
            {"time": NINE, "request": {"headers": {"client-ip": OTHER}}, "successful": "No"},
            (None, None, None, "failure"),
        ),
    ]
    text = "\n".join(json.dumps(record) for record, _ in right)
    assert events.read(text, WHO) == [(NINE, *each) for _, each in right]


@slow
def test_event_viewer_in_another_language_gives_logins_and_says_what_is_missing(events):
    text = (
        "Schlüsselwörter,Datum und Uhrzeit,Quelle,Ereignis-ID,Aufgabenkategorie\n"
        'Überwachung gescheitert,14.03.2025 09:00:00,Microsoft-Windows-Security-Auditing,4625,Logon,"Kontoname: kim"\n'
    )
    assert events.read(text, WHO) == [(NINE, None, None, "login", "failure")]
    assert "are in no column" in events.notes


@slow
@pytest.mark.parametrize("name", ["auth_2025-03.log", "2025/03/14/web1/auth.log"])
def test_a_month_in_the_name_or_dated_folders_give_the_year(events, name):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(name, f"Mar 14 09:00:00 {FAILED}\n")
    assert events.read(data.getvalue(), "timestamp", "logs.zip") == [(NINE,)]
