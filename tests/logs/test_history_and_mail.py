"""Shell histories and saved mail as events."""

from datetime import datetime
from email.message import EmailMessage

from tests.support.windows_files import ReadFile

WHEN = 1773037211
MESSAGE = """\
Received: from out.example.net (out.example.net [93.184.216.34]) by mx.example.org; Mon, 9 Mar 2026 06:20:11 +0000
Authentication-Results: mx.example.org; spf=fail smtp.mailfrom=example.net; dmarc=fail header.from=example.net
Date: Mon, 1 Jan 2001 00:00:00 +0000
From: Desk <desk@example.net>
To: ops@example.org, dev@example.org
Subject: Reset {0}
Message-ID: <{0}@example.net>

Private words. https://login.example.com/a
From here on it is still the body.

"""
BORDER = "From desk@example.net Mon Mar  9 06:20:11 2026\n"


def test_each_shell_gives_its_commands_with_their_user_and_time(events):
    files = {
        "a/ops.bash_history": f"ls\n#{WHEN}\necho a,b,c\n",
        "b/marked.txt": f"#{WHEN}\nid\n",
        "c/.zsh_history": f": {WHEN}:0;echo a\\\nb\n",
        "d/fish_history": f"- cmd: echo a\\nb\n  when: {WHEN}\n  paths:\n    - b\n",
        "e/ConsoleHost_history.txt": "Get-Item `\r\n  x\r\nwhoami\r\n",
        "f/out.txt": "    1  2026-03-09 06:20:11 id\n    2  2026-03-09 06:20:11 history\n",
        "g/home/dev/.bash_history": "pwd\n",
        "home/analyst/case/web1_bash_history": "uptime\n",
        "h/root/.bash_history": "w\n",
    }
    for name, text in files.items():
        (path := events.folder / "all" / name).parent.mkdir(parents=True)
        path.write_bytes(text.encode())
    events.add(events.folder / "all")
    found = events.rows("command, user, epoch(timestamp)::INT, action")
    assert {row[3] for row in found} == {"command"}
    assert {row[:3] for row in found} == {
        ("ls", "ops", None),
        ("echo a,b,c", "ops", WHEN),
        ("id", None, WHEN),
        ("echo a\nb", None, WHEN),
        ("Get-Item \n  x", None, None),
        ("whoami", None, None),
        ("history", None, WHEN),
        ("pwd", "dev", None),
        ("w", "root", None),
        ("uptime", None, None),
    }
    [marked] = events.query("SELECT ref FROM events WHERE command = 'echo a,b,c'")
    assert events.original(marked["ref"]) == f"#{WHEN}\necho a,b,c\n".encode()


def test_a_mailbox_gives_an_event_for_each_message_and_a_bad_one_costs_only_itself(events):
    messages = [BORDER + MESSAGE.format(1), BORDER + "To: a\nFrom: b\n" + "X: y\n" * 6000, BORDER + MESSAGE.format(3)]
    first, bad, last = events.read("".join(messages), name="inbox")
    assert (first["actor"], first["user"], first["target"]) == ("desk@example.net", "ops@example.org", "Reset 1")
    assert (first["format"], first["action"], first["source_ip"]) == ("mail", "mail", "93.184.216.34")
    assert datetime.fromisoformat(first["timestamp"]).year == 2026
    assert "dmarc_failed" in str(first["fields"]) and "login.example.com" in str(first["fields"])
    assert "Private words" not in str(first)
    assert "limit" in bad["parse_error"]
    assert events.original(last["ref"]) == messages[2].encode()


def test_the_links_of_an_attached_password_file_are_in_no_field(events):
    message = EmailMessage()
    message["From"], message["To"] = "a@example.net", "b@example.org"
    message.add_attachment("https://ops:hunter2@db.example.com/", filename=".git-credentials")
    message.add_attachment("https://pay.example.com/", filename="note.txt")
    row = str(events.read(message.as_bytes()))
    assert "pay.example.com" in row and ".git-credentials" in row and "hunter2" not in row


def test_an_older_office_file_is_left_out_as_such(events):
    assert events.read(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), name="a.xls") == []
    assert "older format of Office" in str(events.coverage)


def test_any_host_of_powershell_has_a_history_without_times(tmp_path):
    name = "C/Users/kim/AppData/Roaming/Microsoft/Windows/PowerShell/PSReadLine/Other_history.txt"
    rows = ReadFile(tmp_path, f"#{WHEN}\r\nGet-Item `\r\n x\r\n".encode(), name).rows("format user command timestamp")
    assert rows == [("powershell_history", "kim", "Get-Item \n x", None)]
