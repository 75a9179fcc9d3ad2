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
        f"dovecot: imap-login: Disconnected (auth failed, 3 attempts in 9 secs): user=<ops>, method=PLAIN, rip={ip}, "
        "lip=10.0.0.1, TLS": ("login", "failure", "ops", None, ip),
        f'vsftpd[6]: [ops] FAIL LOGIN: Client "::ffff:{ip}"': ("login", "failure", "ops", None, ip),
        f"proftpd[6]: gate (a[{ip}]) - USER ops: Login successful.": ("login", "success", "ops", None, ip),
        f"pure-ftpd: (?@{ip}) [WARNING] Authentication failed for user [ops]": ("login", "failure", "ops", None, ip),
        f"ovpn-server[7]: ops/{ip}:1194 MULTI: primary virtual IP for ops/{ip}:1194: 10.8.0.6": (
            "login", "success", "ops", None, ip),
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
