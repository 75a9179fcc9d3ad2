"""Syslog, the journal and auditd as events."""

SSH = "Failed password for admin from 198.51.100.9 port 4022 ssh2"
PAM = "authentication {}; logname= uid=0 euid=0 tty=ssh ruser= rhost=192.0.2.7  user={}"


def syslog(lines):
    return "".join(f"2026-03-09T06:20:11+00:00 gate {line}\n" for line in lines)


def test_every_header_gives_the_same_login(events):
    headers = [
        "Mar  9 06:20:11 gate sshd[7]:",
        "<38>Mar 09 2026 06:20:11 gate sshd[7]:",
        "Mon 2026-03-09 06:20:11 UTC gate sshd[7]:",
        "2026-03-09T07:20:11+0100 gate sshd[7]:",
        "1773037211.000000 gate sshd[7]:",
        '<38>1 2026-03-09T06:20:11Z gate sshd 7 ID1 [origin ip="192.0.2.1" note="a\\]b"]',
        "Mar  9 06:20:59 relay Mar  9 06:20:11 gate sshd[7]:",
        "Mar  9 06:20:59 relay 1 2026-03-09T06:20:11Z gate sshd 7 - -",
    ]
    rows = events.read("".join(f"{header} {SSH}\n" for header in headers))
    columns = ("host", "process_id", "user", "source_port", "method", "outcome")
    assert [tuple(map(row.get, columns)) for row in rows] == [("gate", 7, "admin", 4022, "password", "failure")] * 8
    assert {row["timestamp"][:19].replace(" ", "T") for row in rows} == {"2026-03-09T06:20:11"}
    assert "origin.note" in str(rows[5]["fields"])


def test_each_program_gives_its_action_accounts_and_address(events):
    ip = "192.0.2.7"
    expected = {
        f"sshd[1]: Accepted publickey for ops from {ip} port 1 ssh2: RSA x": ("login", "success", "ops", None, ip),
        f"sshd[1]: Failed publickey for ops from {ip} port 1 ssh2: RSA-CERT ID x from 192.0.2.9 port 2": (
            "login", "failure", "ops", None, ip),
        f"sshd[1]: Received disconnect from {ip} port 1:11: user x 192.0.2.9": ("disconnect", None, None, None, ip),
        "sudo:  ops : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/bin/id": ("sudo", "success", "root", "ops", None),
        "sudo: ops : command not allowed ; TTY=x ; USER=root ; COMMAND=id": ("sudo", "failure", "root", "ops", None),
        "su: pam_unix(su:session): session opened for user root(uid=0) by ops(uid=1)": (
            "su", "success", "root", "ops", None),
        "login[2]: FAILED LOGIN (1) on '/dev/tty1' FOR 'ops', Authentication failure": (
            "login", "failure", "ops", None, None),
        "login[2]: pam_unix(login:session): session opened for user ops(uid=1) by LOGIN(uid=0)": (
            "login", "success", "ops", None, None),
        "CRON[3]: pam_unix(cron:session): session opened for user root by (uid=0)": (None, None, None, None, None),
        "sshd[1]: pam_faillock(sshd:auth): Consecutive login failures for user ops account temporarily locked": (
            "lock_user", "success", "ops", None, None),
        "useradd[4]: new user: name=x, UID=0, GID=0, home=/x, shell=/bin/sh": ("add_user", "success", "x", None, None),
        "gpasswd[4]: user x removed by root from group adm": ("remove_from_group", "success", "x", "root", None),
        "passwd[4]: pam_unix(passwd:chauthtok): password changed for x": (
            "change_password", "success", "x", None, None),
        f"postfix/relay/smtpd[5]: warning: unknown[{ip}]: SASL LOGIN authentication failed: x, sasl_username=ops": (
            "login", "failure", "ops", None, ip),
        f"postfix/smtpd[5]: 4A: client=a[{ip}], sasl_method=PLAIN, sasl_username=ops": (
            "login", "success", "ops", None, ip),
        f"dovecot: imap-login: Disconnected (auth failed, 3 attempts in 9 secs): user=<ops>, method=PLAIN, "
        f"rip={ip}, lip=10.0.0.1, TLS": ("login", "failure", "ops", None, ip),
        f'vsftpd[6]: [ops] FAIL LOGIN: Client "::ffff:{ip}"': ("login", "failure", "ops", None, ip),
        f"proftpd[6]: gate (a[{ip}]) - USER ops: Login successful.": ("login", "success", "ops", None, ip),
        f"pure-ftpd: (?@{ip}) [WARNING] Authentication failed for user [ops]": ("login", "failure", "ops", None, ip),
        f"ovpn-server[7]: ops/{ip}:1194 MULTI: primary virtual IP for ops/{ip}:1194: 10.8.0.6": (
            "login", "success", "ops", None, ip),
        f"9: *Mar  9 06:20:11.123 UTC: %SEC_LOGIN-4-LOGIN_FAILED: Login failed [user: ops] [Source: {ip}] "
        "[localport: 22]": ("login", "failure", "ops", None, ip),
        f"sudo: Mar  9 06:20:11 other sshd[1]: {SSH}": (None, None, None, None, None),
    }  # fmt: skip
    found = events.read(syslog(expected), "action, outcome, user, actor, source_ip")
    assert dict(zip(expected, found, strict=True)) == expected


def test_a_password_that_pam_checks_counts_once(events):
    # The first attempt lies across the border between two batches.
    lines = ["a: b"] * 4095 + [
        f"sshd[1]: pam_unix(sshd:auth): {PAM.format('failure', 'right')}",
        f"sshd[1]: pam_sss(sshd:auth): {PAM.format('success', 'right')}",
        "sshd[1]: pam_unix(sshd:session): session opened for user right by (uid=0)",
        f"sshd[2]: pam_unix(sshd:auth): {PAM.format('failure', 'wrong')}",
        f"sshd[2]: pam_sss(sshd:auth): {PAM.format('failure', 'wrong')}",
        f"sshd[3]: pam_unix(sshd:auth): {PAM.format('failure', 'local')}",
        f"sshd[3]: PAM 2 more {PAM.format('failures', 'local')}",
    ]
    events.add(syslog(lines))
    found = events.query("SELECT user, outcome, sum(repeats)::INT FROM events WHERE action = 'login' GROUP BY ALL")
    assert {tuple(row.values()) for row in found} == {
        ("right", "success", 1),
        ("wrong", "failure", 1),
        ("local", "failure", 3),
    }


def audit(kind, serial, rest):
    return f"type={kind} msg=audit(1773037211.000:{serial}): {rest}\n"


def test_a_command_has_its_account_and_process_in_either_order_and_inside_syslog(events):
    def event(serial, auid):
        call = f'arch=c000003e syscall=59 success=yes ppid=5 pid=6 auid={auid} uid=0 ses={auid} exe="/bin/cat"'
        return [
            audit("SYSCALL", serial, call),
            audit("EXECVE", serial, 'argc=2 a0="cat" a1="/etc/shadow"'),
            audit("PROCTITLE", serial, "proctitle=636174002F6574632F736861646F77"),
        ]

    forwarded = [f"Mar  9 06:20:11 gate audisp-syslog[99]: {line}" for line in event(3, 1000)]
    events.add("".join([*event(1, 1000), *reversed(event(2, 4294967295)), *forwarded]))
    found = events.rows("action, user, actor, logon_id, process, process_id, parent_id, command")
    assert [row[1:] for row in found if row[0]] == [
        ("root", auid, auid, "/bin/cat", 6, 5, "cat /etc/shadow") for auid in ("1000", None, "1000")
    ]


def test_auditd_gives_one_login_for_each_attempt(events):
    steps = [
        (1, "USER_AUTH", 'op=PAM:authentication acct="ops"', "failed"),
        (1, "USER_LOGIN", 'op=login acct="ops"', "failed"),
        (1, "USER_AUTH", 'op=PAM:authentication acct="ops"', "success"),
        (1, "USER_START", 'op=PAM:session_open acct="ops"', "success"),
        (1, "USER_LOGIN", "op=login id=1000", "success"),
        (2, "USER_LOGIN", 'op=login acct="key"', "failed"),
        (3, "USER_START", 'op=PAM:session_open acct="scp"', "success"),
    ]
    lines = [
        audit(kind, serial, f"pid={pid} uid=0 msg='{what} exe=\"/usr/sbin/sshd\" addr=192.0.2.7 res={result}'")
        for serial, (pid, kind, what, result) in enumerate(steps)
    ]
    assert [row[1:] for row in events.read("".join(lines), "action, user, outcome, method") if row[0] == "login"] == [
        ("ops", "failure", "password"),
        ("ops", "success", "password"),
        ("key", "failure", None),
        ("scp", "success", None),
    ]


def test_a_prefix_or_a_colour_hides_no_record(events):
    prefixes = [
        "auth.log.2.gz:",
        "/var/log/secure-20260309:12:",
        "secure-20260309-13-",
        "auth.log.1-",
        "C:\\Case files\\auth.log:7:",
        "14:",
        "    15\t",
        "2026-03-09T06:20:59.123456789Z stderr F ",
        "[pod/gate-1/sshd] 2026-03-09T06:20:59.123456789Z ",
        "gate-1  | ",
        "\x1b[35m\x1b[Kauth.log\x1b[m\x1b[K:",
    ]
    records = [f"Mar  9 06:20:11 gate sshd[7]: {SSH}"]
    records += [f'{ip} - - [09/Mar/2026:06:20:11 +0000] "GET / HTTP/1.1" 200 1' for ip in ("192.0.2.7", "2001:db8::7")]
    lines = ["==> auth.log <==", "--", *(prefix + record for prefix in prefixes for record in records)]
    found = events.read("\n".join(lines), "source_ip, second(timestamp)")
    assert found == [("198.51.100.9", 11), ("192.0.2.7", 11), ("2001:db8::7", 11)] * len(prefixes)


def test_a_stack_trace_stays_under_its_line_and_pairs_stay_in_syslog(events):
    trace = "java.lang.IllegalStateException: no\n" + "\tat a.B.c(B.java:1)\n" * 300 + "\nCaused by: x\n"
    text = syslog(["java[1]: failed"]) + trace + syslog(['dockerd[2]: level=info msg="a b"'])
    text += syslog(["app: main.go:12: a=b c=d", "app: 2026-03-09T06:20:11Z worker main: started"])
    found = events.read(text, "format, process, fields->>'msg'")
    assert found == [("syslog", "java", None), ("syslog", "dockerd", "a b"), *[("syslog", "app", None)] * 2]


def test_the_journal_is_read_as_export_and_as_verbose(events):
    fields = ["_HOSTNAME=gate", "SYSLOG_IDENTIFIER=sshd", "_PID=7"]
    message = SSH.encode()
    export = "\n".join(["__CURSOR=s=1;i=1", "__REALTIME_TIMESTAMP=1773037211000000", *fields, "MESSAGE\n"]).encode()
    events.add(export + len(message).to_bytes(8, "little") + message + b"\n\n", "export.txt")
    verbose = "\n    ".join(["Mon 2026-03-09 06:20:11.000000 UTC [s=1;i=2]", *fields, f"MESSAGE={SSH}"])
    found = events.read(verbose, "format, host, user, epoch(timestamp)::INT", name="verbose.txt")
    assert found == [("journal", "gate", "admin", 1773037211)] * 2
