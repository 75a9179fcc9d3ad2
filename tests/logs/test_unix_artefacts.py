import socket
import struct

import pytest

from casework.system.secret_files import is_secret
from tests.support.detection import OWN, matches
from tests.support.windows_files import ReadFile

# 1 March 2024, at noon.
NOON = 1_709_294_400
KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
# From ssh-keygen -l.
FINGERPRINT = "SHA256:kmYcvdi2GkPeWxB6XLjrZB8JHsy2Hm8luHMFp9GMvqk"


def login_record(kind, terminal, user="", host="", seconds=0, order="<", size=384):
    address = socket.inet_aton(host) if host.count(".") == 3 else b""
    layout = f"{order}h2xi32s4x32s256s4x" + ("4xII16s20x" if size == 384 else "8xQQ16s24x")
    return struct.pack(layout, kind, 7, terminal.encode(), user.encode(), host.encode(), NOON + seconds, 5, address)


@pytest.fixture
def read(tmp_path):
    def read(content, name, columns):
        return ReadFile(tmp_path, content if isinstance(content, bytes) else content.encode(), name).rows(columns)

    return read


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("size", [384, 400])
def test_login_records_are_read_in_each_layout_despite_a_spare_byte(tmp_path, order, size):
    steps = [(2, "~", "reboot", "6.1.0"), (6, "tty1", "LOGIN"), (7, "pts/0", "ann", "203.0.113.5"), (8, "pts/0")]
    steps += [(8, "tty1"), (1, "~", "shutdown")]
    content = b"".join(login_record(*step, order=order, size=size) for step in steps) + bytes(2 * size) + b"\x07"

    found = ReadFile(tmp_path, content, "any")

    assert found.rows("event_type action user source_ip") == [
        ("boot", "system_start", None, None),
        ("prompt", None, None, None),
        ("login", "login", "ann", "203.0.113.5"),
        ("logout", "logout", "ann", "203.0.113.5"),
        ("ended", None, None, None),
        ("shutdown", "system_stop", None, None),
        ("zeros", None, None, None),
    ]
    assert (found.events[2].timestamp.isoformat(), found.damaged) == ("2024-03-01T12:00:00.000005+00:00", 1)


def test_the_logins_after_a_damaged_first_record_are_read(tmp_path):
    found = ReadFile(tmp_path, b"?" * 384 + 2 * login_record(7, "pts/0", "ann"), "wtmp")

    assert (found.rows("user"), found.damaged) == ([("ann",)] * 2, 1)


@pytest.mark.parametrize(
    ("name", "kind", "terminal"), [("btmp.1", 7, "tty1"), ("copy", 6, "tty1"), ("wtmp", 6, "ssh:notty")]
)
def test_a_failed_login_is_known_by_the_name_or_the_content(read, name, kind, terminal):
    assert read(login_record(kind, terminal, "root"), name, "action outcome user") == [("login", "failure", "root")]


@pytest.mark.parametrize(
    ("name", "line", "user"),
    [
        ("h/etc/cron.d/x", "*/5 * * * mon-fri ann A=1 /tmp/x -q", "ann"),
        ("h/var/spool/cron/crontabs/bob", "@reboot A=1 /tmp/x -q", "bob"),
        ("h/var/spool/cron/root", "REDIS0009\0\1\2\0\3\n\n* * * * * A=1 /tmp/x -q\n\n\0\1\0\2", "root"),
        ("saved.txt", "0 3 * * *\troot\tA=1 /tmp/x -q", "root"),
        ("saved.txt", "0 3 * * * A=1 /tmp/x -q", None),
        ("anacrontab", "1\t5\tdaily\tA=1 /tmp/x -q", "root"),
    ],
)
def test_a_cron_job_has_its_user_and_command_and_no_time(read, name, line, user):
    rows = read(f"# A comment\nMAILTO=''\n{line}\n", name, "action user process command timestamp")

    assert [row for row in rows if row[0]] == [("autostart", user, "/tmp/x", "A=1 /tmp/x -q", None)]


@pytest.mark.parametrize(
    ("path", "start", "is_dated"),
    [
        ("/home/ann/.bash_history", "", False),
        ("/Users/ann/.zsh_sessions/1A.history", "", False),
        ("/home/ann/.histfile", "", False),
        ("/home/ann/.history", f"#+{NOON}\n", True),
    ],
)
def test_a_shell_history_is_known_by_its_path_on_the_host(tmp_path, path, start, is_dated):
    (event,) = ReadFile(tmp_path, f"{start}ls -l\n".encode(), original_path=path).events

    assert (event.action, event.user, event.command, bool(event.timestamp)) == ("command", "ann", "ls -l", is_dated)


def test_a_periodic_script_is_one_row_with_its_text(read):
    rows = read("#!/bin/sh\n# Why\ncd /tmp\n./x\n", "etc/cron.daily/x", "action user process command")

    assert rows == [("autostart", "root", "etc/cron.daily/x", "cd /tmp\n./x")]


def test_a_unit_gives_each_command_and_a_timer_its_trigger(read):
    service = "# c\n[Service]\nExecStart=\nExecStartPre=+/bin/a\nExecStart=-/bin/b \\\n# c\n  -x\nUser = ann\n"

    assert read(service, "etc/systemd/system/u.service", "record action target user command") == [
        (4, "autostart", "u.service", "root", "/bin/a"),
        (5, "autostart", "u.service", "ann", "/bin/b -x"),
    ]
    assert read("[Service]\nExecStart=/a\n", "home/bob/.config/systemd/user/v.service", "user") == [("bob",)]
    assert read("[Timer]\nOnCalendar=daily\n", "u.timer", "action summary") == [
        ("autostart", "Unit u.timer was present, to start u.service on OnCalendar=daily")
    ]


def test_an_authorized_key_has_its_fingerprint_options_and_comment(read):
    content = f'# c\nno-pty,command="echo \\"a, b\\"",from="10.*" {KEY} ann at work\n{KEY}\nnonsense\n'

    first, second, third = read(content, "home/bob/.ssh/authorized_keys", "action user target command fields")

    assert first[:4] == ("access_granted", "bob", FINGERPRINT, 'echo "a, b"')
    assert (first[4]["comment"], first[4]["from"], second[2], third[0]) == ("ann at work", "10.*", FINGERPRINT, None)


def test_accounts_and_memberships_are_rows_and_no_hash_is(tmp_path, read):
    found = ReadFile(tmp_path, b"root:x:0:0::/root:/bin/sh\nold:$6$salt$hash:0:0::/:/bin/sh\nbad:$6$salt$x\n", "passwd")

    assert found.rows("action user") == [("account_present", "root"), ("account_present", "old"), (None, None)]
    assert "salt" not in repr(found.events)
    assert read("root:x:0:\nsudo:x:27:ann,bob\n", "any", "action user target") == [
        (None, None, "root"),
        ("access_granted", "ann", "sudo"),
        ("access_granted", "bob", "sudo"),
    ]


def test_a_backup_does_not_show_that_an_account_or_a_membership_still_existed(read):
    assert read("old:x:0:0::/:/bin/sh\n", "etc/passwd-", "action event_type user") == [(None, "backup", "old")]
    assert read("sudo:x:27:old\n", "etc/group-", "action event_type user") == [(None, "backup", "old")]


def test_a_sudo_rule_names_each_user_behind_its_aliases(read):
    content = (
        "Defaults env_reset\nUser_Alias OPS = ann, \\\n  OPS2 : OPS2 = #1000\nCmnd_Alias SH = /bin/sh, /bin/bash\n"
        "# c\nOPS, !eve ALL = (root) NOPASSWD: SH # c\n%sudo ALL=(ALL:ALL) ALL\n#includedir /etc/sudoers.d\n"
    )

    assert [row[1:] for row in read(content, "any", "action user summary") if row[0]] == [
        ("ann", "A sudo rule let ann run as root, with no password: /bin/sh, /bin/bash"),
        ("#1000", "A sudo rule let #1000 run as root, with no password: /bin/sh, /bin/bash"),
        (None, "A sudo rule let the group sudo run as ALL:ALL: ALL"),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.log", "1 2 3 4 5 started\n6 7 8 9 1 stopped\n"),
        ("a.log", "* * * * * * * *\n"),
        ("a.log", "INFO user=(ann) Logged in\nWARN state=ALL\n"),
        ("a.log", "[Service]\nstarted at noon\n"),
        ("a.log", "web:GET:200:index\nweb:GET:404:other\n"),
        ("var/log/cron", "Mar  1 12:00:01 h CRON[1]: (root) CMD (x)\n"),
        ("crontab.csv", "user,schedule\nroot,* * * * *\n"),
        ("passwd.log", "Mar  1 12:00:01 h passwd[1]: password changed for ann\n"),
        ("sudoers.csv", "user,rule\nann,ALL=(ALL) ALL\nbob,ALL\n"),
        ("known_hosts", f"host.example {KEY}\n"),
        ("id_ed25519.pub", f"{KEY} ann\n"),
    ],
)
def test_an_ordinary_file_is_not_taken_for_an_artefact(read, name, content):
    assert {row[0] for row in read(content, name, "format")} <= {"text", "csv", "syslog", "key_value"}


@pytest.mark.parametrize("line", ["root:$y$j9T$salt$hash:19000:0:99999:7:::", "root:*:19000:0:99999:7:::"])
def test_a_shadow_file_is_a_secret_under_any_name(line):
    assert is_secret("copy.txt", f"{line}\n".encode())
    assert not is_secret("copy.txt", b"root:*:0:0::/root:/bin/sh\n")


@pytest.mark.slow
def test_logins_that_auth_log_also_has_raise_the_same_alerts_once(events):
    def alerts():
        rows = events.query("SELECT *, epoch(timestamp) - 1709294400 AS at FROM events")
        found = matches(OWN, [{k: v for k, v in row.items() if k not in ("timestamp", "fields")} for row in rows])
        return sorted((match.title, match.count) for match in found)

    line = "2024-03-01T12:00:{:02}.2Z web sshd[7]: {} password for ann from 203.0.113.5 port 9 ssh2\n"
    events.add("".join(line.format(n, "Failed" if n < 12 else "Accepted") for n in range(13)), "auth.log")
    alone = alerts()
    events.add(b"".join(login_record(6, "ssh:notty", "ann", "203.0.113.5", n) for n in range(12)), "btmp")
    for name in ("wtmp", "utmp"):
        events.add(login_record(7, "pts/0", "ann", "203.0.113.5", 13), name)

    assert alerts() == alone == [("A login succeeded after many wrong passwords", 12)]
    assert events.query("SELECT source FROM events WHERE duplicate_of IS NOT NULL") == [{"source": "utmp"}]
