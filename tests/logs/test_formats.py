"""Each format, known by its content under a name that says nothing."""

import io
import json
import socket
import struct

import dns.message
import dns.rrset
import dpkt
import pytest

pytestmark = pytest.mark.slow

slow = pytest.mark.slow

SSH = "Failed password for admin from 198.51.100.9 port 40001 ssh2"
ACCESS = '198.51.100.9 - - [09/Mar/2026:07:20:11 +0100] "GET /a?b=1 HTTP/1.1" 200 512'
WHEN = "2026-03-09T06:20:11Z"


@pytest.mark.parametrize(
    "line",
    [
        f"Mar  9 06:20:11 gate sshd[102]: {SSH}",
        pytest.param(f"<38>Mar 9 2026 06:20:11 gate sshd[102]: {SSH}", marks=slow),
        pytest.param(f"2026-03-09T07:20:11.000000+01:00 gate sshd-session[102]: {SSH}", marks=slow),
        pytest.param(f'<38>1 2026-03-09T06:20:11Z gate sshd 102 - [a b="c\\"] d"] {SSH}', marks=slow),
        json.dumps(
            {
                "__REALTIME_TIMESTAMP": "1773037211000000",
                "_HOSTNAME": "gate",
                "_PID": "102",
                "_COMM": "sshd",
                "MESSAGE": list(SSH.encode()),
            }
        ),
    ],
)
async def test_every_form_of_syslog_and_the_journal_gives_the_same_login(logs, line):
    found = await logs.read(line, "timestamp, host, pid, action, outcome, user, source_ip, repeats")
    assert found == [(WHEN, "gate", 102, "login", "failure", "admin", "198.51.100.9", 1)]


@slow
async def test_other_systems_spell_a_failed_login_their_own_way(logs):
    lines = [
        f"Mar  9 06:20:11 gate auth.info sshd[1]: {SSH}",
        f"Mar  9 06:20:11 gate sshd[1] <Notice>: {SSH}",
        f"Mar  9 06:20:11 gate /usr/sbin/sshd[1]: [ID 800047 auth.info] {SSH}",
        f"Mar  9 06:20:11 sshd[1]: {SSH}",
        "Mar  9 06:20:11 --- last message repeated 1 time ---",
        f"Mon 2026-03-09 07:20:11 CET gate sshd[1]: {SSH}",
        f"2026-03-09 07:20:11.000000+0100  gate sshd[1]: {SSH}",
        "Mar  9 06:20:11 gate sshd[1]: error: PAM: Authentication failure for admin from 198.51.100.9",
        "Mon Mar  9 06:20:11 2026 authpriv.warn dropbear[1]: Bad password attempt for 'admin' from 198.51.100.9:4",
    ]
    found = await logs.read("\n".join(["-- Boot 1f --", *lines]), "timestamp, outcome, user, source_ip")
    assert found == [(WHEN, "failure", "admin", "198.51.100.9")] * len(lines)


@slow
async def test_a_repeat_is_never_of_another_hosts_line_and_a_folders_name_hides_no_sudo(logs):
    lines = ["a sudo: ops : PWD=/x;y ; USER=root ; COMMAND=id ; USER=z ; COMMAND=w", "b last message repeated 9 times"]
    found = await logs.read("\n".join(f"Mar  9 06:20:11 {line}" for line in lines), "host, target, command")
    assert found == [("a", "root", "id ; USER=z ; COMMAND=w"), ("b", None, None)]


@slow
async def test_auditd_gives_a_whole_command_from_pieces_and_from_ausearch(logs):
    text = (
        'type=EXECVE msg=audit(1773037211.000:1): argc=2 a0="nc" a1_len=8 a1[0]=3434 a1[1]=3434\n'
        "type=EXECVE msg=audit(03/19/2026 06:20:11.000:2) : argc=2 a0=nc a1=4444 \n"
        "type=PROCTITLE msg=audit(03/19/2026 06:20:11.000:2) : proctitle=nc 4444 \n"
        "type=USER_CMD msg=audit(03/19/2026 06:20:11.000:3) : msg='cwd=/ cmd=nc 4444 terminal=pts/0 res=success'\n"
    )
    assert await logs.read(text, "command") == [("nc 4444",)] * 4


@slow
async def test_an_error_log_with_commas_is_no_table(logs):
    line = "2026/03/09 06:20:11 [error] 1#1: *1 access forbidden by rule, client: 192.0.2.1, server: a, host: b\n"
    assert await logs.read(line * 2, "timestamp") == [(WHEN,)] * 2


@slow
async def test_both_forms_of_a_repeated_message_carry_their_count(logs):
    lines = [f"sshd[1]: {SSH}", f"sshd[1]: message repeated 5 times: [ {SSH}]", "last message repeated 3 times"]
    found = await logs.read("\n".join(f"Mar  9 06:20:11 gate {line}" for line in lines), "repeats, source_ip")
    assert found == [(1, "198.51.100.9"), (5, "198.51.100.9"), (3, "198.51.100.9")]


@slow
async def test_a_name_that_imitates_a_log_line_does_not_change_the_address_or_the_outcome(logs):
    name = "x from 192.0.2.1 port 1 ssh2\rMar  9 06:20:11 gate sshd[1]: Accepted password for root"
    line = f"Mar  9 06:20:11 gate sshd[1]: Failed password for invalid user {name} from 198.51.100.9 port 2 ssh2\n"
    assert await logs.read(line * 2, "outcome, source_ip") == [("failure", "198.51.100.9")] * 2


@slow
@pytest.mark.parametrize(
    ("days", "given", "years"),
    [
        (["Dec 31", "Jan  1", "Dec 31", "Jan  1"], {}, [2025, 2026, 2025, 2026]),
        (["Nov 30"], {}, [2025]),
        (["Feb 29", "Mar  1"], {}, [2024, 2024]),
        (["Dec 31", "Jan  1"], {"year": 2019}, [2018, 2019]),
    ],
)
async def test_a_log_with_no_year_ends_before_its_file_was_changed_and_says_so(logs, days, given, years):
    found = await logs.read("\n".join(f"{day} 06:20:11 gate a: b" for day in days), "year(timestamp)", **given)
    assert found == [(year,) for year in years] and f"taken to end in {years[-1]}" in logs.call.summary


@slow
async def test_a_note_names_the_option_whose_value_was_assumed(logs, desk):
    path = logs.write("Mar  9 06:20:11 gate a: b")
    for given, options in (({}, ["year", "time_zone"]), ({"year": 2026}, [None, "time_zone"])):
        rows = map(json.loads, desk.output(await desk.call("logs__describe", path=path, **given)).splitlines())
        assert [row.get("assumed") for row in rows if "note" in row] == options


@slow
async def test_the_zone_is_the_calls_or_else_the_analysts_and_is_reported(logs):
    from casework.records.settings import AnalystSettings

    line = "Mar  9 07:20:11 gate a: b"
    assert await logs.read(line, "timestamp", time_zone="Europe/Berlin") == [(WHEN,)]
    logs.desk.workspace.preferences.update(analyst=AnalystSettings(time_zone="Asia/Tokyo"))
    assert await logs.read(line, "timestamp") == [("2026-03-08T22:20:11Z",)] and "as Asia/Tokyo" in logs.call.summary


@pytest.mark.parametrize(
    ("line", "column", "value"),
    [
        (ACCESS, "bytes", 512),
        pytest.param(f'{ACCESS} "-" "say \\"hi\\" \\\\"', "user_agent", 'say \\"hi\\" \\\\', marks=slow),
        pytest.param(f'{ACCESS} "-" "cut short', "user_agent", "cut short", marks=slow),
        pytest.param(f'{ACCESS} "-" "curl" "rt=0.004"', "extra", '"rt=0.004"', marks=slow),
        pytest.param(f"example.org:443 {ACCESS}", "host", "example.org:443", marks=slow),
        pytest.param(f"192.0.2.7, {ACCESS}", "forwarded_for", "192.0.2.7", marks=slow),
        pytest.param(ACCESS.replace("- - ", "- a b "), "user", "a b", marks=slow),
        pytest.param(ACCESS.replace("- - ", '- "" '), "user", None, marks=slow),
        pytest.param(
            ACCESS.replace("09/Mar/2026:07:20:11 +0100", "2026-03-09T07:20:11+01:00"), "query", "b=1", marks=slow
        ),
        pytest.param(ACCESS.replace("b=1", "b=1 or 1"), "query", "b=1 or 1", marks=slow),
    ],
)
async def test_the_forms_of_an_access_log(logs, line, column, value):
    found = await logs.read(line, f"timestamp, source_ip, method, path, status, {column}")
    assert found == [(WHEN, "198.51.100.9", "GET", "/a", 200, value)]


@slow
@pytest.mark.parametrize("good", [ACCESS, f"Mar  9 06:20:11 gate sshd[1]: {SSH}", '{"time": "2026-03-09 06:20:11"}'])
async def test_a_line_that_cannot_be_parsed_stays_as_a_raw_row_at_its_line_number(logs, good):
    found = await logs.read(f"{good}\n\n{good[:12]}\n{good}\n", "record, parse_error IS NULL, raw")
    assert found == [(1, True, good), (3, False, good[:12]), (4, True, good)]
    assert "1 record could not be parsed" in logs.call.summary


@slow
async def test_line_numbers_hold_across_the_parts_of_a_long_access_log(logs):
    lines = (ACCESS.replace("512", str(number)) + f' "-" "{"x" * 300}"' for number in range(1, 30_001))
    path = logs.write("\r\n".join(lines))
    assert await logs.rows(path, "SELECT count(*), count_if(record = bytes) FROM log") == [(30_000, 30_000)]


async def test_iis_follows_a_change_of_fields(logs):
    text = (
        "#Software: IIS\n#Fields: date time c-ip sc-status\n2026-03-09 06:20:11 192.0.2.1 200\n"
        "#Fields: date time sc-status cs(User-Agent) c-ip\n2026-03-09 06:20:11 404 a+b 192.0.2.2\n"
    )
    found = await logs.read(text, "timestamp, source_ip, status, user_agent", time_zone="Asia/Tokyo")
    assert found == [(WHEN, "192.0.2.1", 200, None), (WHEN, "192.0.2.2", 404, "a b")]


async def test_zeek_gives_the_same_columns_from_both_its_forms(logs):
    fields = {
        "ts": 1773037211.0,
        "id.orig_h": "192.0.2.1",
        "id.resp_h": "192.0.2.2",
        "id.resp_p": 80,
        "conn_state": "SF",
    }
    tabbed = (
        "#separator \\x09\n#path\tconn\n#fields\t" + "\t".join(fields) + "\n" + "\t".join(map(str, fields.values()))
    )
    for text in (tabbed, json.dumps(fields)):
        found = await logs.read(text, "timestamp, stream, source_ip, id_resp_h, dest_port")
        assert found == [(WHEN, "conn", "192.0.2.1", "192.0.2.2", 80)]


async def test_auditd_decodes_what_the_kernel_wrote_in_hexadecimal(logs):
    line = f'type=EXECVE msg=audit(1773037211.000:77): argc=3 a0="sh" a1="-c" a2={b"id -u".hex().upper()}'
    assert await logs.read(line, "timestamp, serial, command") == [(WHEN, 77, "sh -c id -u")]


TRAIL = {
    "eventTime": WHEN,
    "eventSource": "iam",
    "eventName": "CreateUser",
    "sourceIPAddress": "192.0.2.1",
    "userIdentity": {"arn": "ops"},
}
AUDIT = {
    "CreationTime": WHEN[:-1],
    "Operation": "UserLoginFailed",
    "Workload": "AzureActiveDirectory",
    "UserId": "ops",
    "ClientIP": "192.0.2.1:5000",
    "ResultStatus": "Success",
}
SIGN_IN = {
    "createdDateTime": WHEN,
    "userPrincipalName": "ops",
    "ipAddress": "192.0.2.1",
    "status": {"errorCode": 50126},
}
AZURE = {
    "time": WHEN,
    "operationName": "A/WRITE",
    "resourceId": "r",
    "resultType": "Start",
    "callerIpAddress": "192.0.2.1",
    "caller": "ops",
}
GOOGLE = {
    "insertId": "1",
    "logName": "l",
    "timestamp": WHEN,
    "protoPayload": {
        "methodName": "m",
        "status": {"code": 7},
        "authenticationInfo": {"principalEmail": "ops"},
        "requestMetadata": {"callerIp": "192.0.2.1"},
    },
}


@pytest.mark.parametrize(
    ("text", "table", "action", "outcome"),
    [
        (json.dumps({"Records": [TRAIL]}), "cloudtrail", "CreateUser", "success"),
        pytest.param(
            json.dumps([TRAIL | {"errorCode": "AccessDenied"}], indent=2),
            "cloudtrail",
            "CreateUser",
            "failure",
            marks=slow,
        ),
        pytest.param(
            json.dumps({"Events": [{"CloudTrailEvent": json.dumps(TRAIL | {"errorCode": "AccessDenied"})}]}),
            "cloudtrail",
            "CreateUser",
            "failure",
            marks=slow,
        ),
        pytest.param(json.dumps(TRAIL | {"eventName": "ConsoleLogin"}), "cloudtrail", "ConsoleLogin", None, marks=slow),
        pytest.param(
            f"Date (UTC),Activity,Result,ActorUserPrincipalName,IPAddress\n{WHEN},Add user,Success,ops,192.0.2.1",
            "entra",
            "Add user",
            "success",
            marks=slow,
        ),
        (json.dumps(AUDIT), "m365", "UserLoginFailed", "failure"),
        pytest.param(
            'RecordId,AuditData\nr,"' + json.dumps(AUDIT).replace('"', '""') + '"',
            "m365",
            "UserLoginFailed",
            "failure",
            marks=slow,
        ),
        (json.dumps({"@odata.context": "c", "value": [SIGN_IN]}), "entra", "Sign-in", "failure"),
        pytest.param(
            f"Date (UTC),Username,Application,IP address,Status\n{WHEN},ops,a,192.0.2.1,Success",
            "entra",
            "Sign-in",
            "success",
            marks=slow,
        ),
        (json.dumps({"records": [AZURE]}), "azure", "A/WRITE", None),
        (json.dumps(GOOGLE), "gcp", "m", "failure"),
    ],
)
async def test_a_cloud_log_says_who_did_what_and_whether_it_worked(logs, text, table, action, outcome):
    sql = f"SELECT timestamp, user, source_ip, action, outcome FROM {table}"
    assert await logs.rows(logs.write(text), sql, time_zone="Asia/Tokyo") == [
        (WHEN, "ops", "192.0.2.1", action, outcome)
    ]


def event_log(event):
    """Return an .evtx file with one record. An element is a name, its attributes, and its text or its children."""
    # The record begins after the chunk's header, and its XML after the record's own.
    xml, start = bytearray(b"\x0f\x01\x01\x00"), 512 + 24

    def add_name(name):
        xml.extend(struct.pack("<IIHH", start + len(xml) + 4, 0, 0, len(name)) + f"{name}\0".encode("utf-16-le"))

    def add_text(text):
        xml.extend(struct.pack("<BBH", 5, 1, len(text)) + text.encode("utf-16-le"))

    def add_element(name, attributes, content):
        xml.extend(struct.pack("<BI", 0x41 if attributes else 0x01, 0))
        add_name(name)
        xml.extend(bytes(4 if attributes else 0))
        for key, value in attributes.items():
            xml.append(0x06)
            add_name(key)
            add_text(value)
        xml.append(0x02)
        if isinstance(content, str):
            add_text(content)
        else:
            for child in content:
                add_element(*child)
        xml.append(0x04)

    add_element(*event)
    size = 24 + len(xml) + 5
    record = struct.pack("<4sIQQ", b"**\0\0", size, 1, 134175108110000000) + xml + struct.pack("<BI", 0, size)
    chunk = struct.pack("<8s4Q3I", b"ElfChnk\0", 1, 1, 1, 1, 128, 512, 512 + size).ljust(512, b"\0") + record
    header = struct.pack("<8s3QI4H", b"ElfFile\0", 0, 0, 2, 128, 1, 3, 4096, 1)
    return header.ljust(4096, b"\0") + chunk.ljust(65536, b"\0")


async def test_a_windows_event_gives_the_shared_columns_and_its_own(logs):
    values = {"EventID": "4625", "EventRecordID": "7", "Computer": "pc", "Keywords": "0x8010000000000000"}
    system = [("Provider", {"Name": "Security-Auditing"}, []), ("TimeCreated", {"SystemTime": WHEN}, [])]
    system += [(name, {}, value) for name, value in values.items()]
    fields = {"TargetUserName": "admin", "IpAddress": "::ffff:198.51.100.9", "WorkstationName": "far"}
    data = [("Data", {"Name": name}, value) for name, value in fields.items()]

    content = event_log(("Event", {}, [("System", {}, system), ("EventData", {}, data)]))

    found = await logs.read(content, "record, timestamp, event_id, host, outcome, user, source_ip, WorkstationName")
    assert found == [(7, WHEN, 4625, "pc", "failure", "admin", "198.51.100.9", "far")]


def capture(writer):
    def packet(source, dest, segment):
        number = 6 if isinstance(segment, dpkt.tcp.TCP) else 17
        ip = dpkt.ip.IP(src=socket.inet_aton(source), dst=socket.inet_aton(dest), p=number, data=segment)
        return bytes(dpkt.ethernet.Ethernet(data=ip))

    answer = dns.message.make_response(dns.message.make_query("example.org", "A"))
    answer.answer.append(dns.rrset.from_text("example.org.", 60, "IN", "A", "192.0.2.80"))
    request = dpkt.tcp.TCP(sport=40000, dport=80, flags=0x18, data=b"GET /x HTTP/1.1\r\nHost: example.org\r\n\r\n")
    packets = [
        packet("192.0.2.53", "192.0.2.1", dpkt.udp.UDP(sport=53, dport=5000, data=answer.to_wire())),
        *[packet("192.0.2.1", "192.0.2.80", request)] * 2,
        packet("192.0.2.80", "192.0.2.1", dpkt.tcp.TCP(sport=80, dport=40000, flags=0x18, data=b"HTTP/1.1 404 No\r\n")),
        packet("192.0.2.1", "192.0.2.80", dpkt.tcp.TCP(sport=40001, dport=22)),
    ]
    written = writer(stream := io.BytesIO())
    for each in packets:
        written.writepkt(each, 1773037211)
    return stream.getvalue()


@pytest.mark.parametrize("writer", [dpkt.pcap.Writer, pytest.param(dpkt.pcapng.Writer, marks=slow)])
async def test_a_capture_gives_flows_dns_and_each_request_once(logs, writer):
    path = logs.write(capture(writer))
    sql = "SELECT kind, record, source_ip, dest_port, packets, answered, answers, status FROM log ORDER BY 2, 1"
    assert await logs.rows(path, sql) == [
        ("dns", 1, "192.0.2.1", 53, None, None, "192.0.2.80", None),
        ("flow", 1, "192.0.2.1", 53, 1, True, None, None),
        ("flow", 2, "192.0.2.1", 80, 3, True, None, None),
        ("http", 2, "192.0.2.1", 80, None, None, None, 404),
        ("flow", 5, "192.0.2.1", 22, 1, False, None, None),
    ]


@slow
async def test_a_capture_that_was_cut_short_keeps_its_packets_and_is_partial(logs):
    path = logs.write(capture(dpkt.pcap.Writer)[:-60])
    assert await logs.rows(path, "SELECT sum(packets) FROM log") == [(4,)] and logs.call.partial


async def test_other_text_is_a_row_for_each_line_with_its_time(logs):
    text = "2026-03-09 06:20:11,000 INFO started, at last\n2026-03-09 06:20:11,000 WARN slow, very\n  at Main.run\n"
    assert await logs.read(text, "timestamp") == [(WHEN,), (WHEN,), (None,)]
    assert "plain text" in logs.call.summary


@slow
@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"", "is empty"),
        (bytes(range(256)) * 40, "not text"),
        (b"ElfFile\0", "damaged header"),
    ],
    ids=["empty", "binary", "evtx"],
)
async def test_what_is_no_log_is_refused_with_the_reason(logs, content, why):
    assert why in await logs.refusal(logs.write(content))
