"""A small intrusion in one log, and a rule of another author that matches one of its steps."""

import zipfile

AUTHOR = "Example Rule Works"
SHADOW = "/usr/bin/cat /etc/shadow"
RULE = f"""
title: An archive of the web root was made
id: 5b0c8a57-5d0e-4c56-8f0b-6f7d1a2b3c4d
author: {AUTHOR}
level: medium
tags: [attack.collection, attack.t1560]
logsource: {{product: linux}}
detection:
  keywords: ["tar czf /tmp/site.tgz"]
  condition: keywords
"""


def log_lines():
    sudo = "web sudo:   deploy : TTY=pts/0 ; PWD=/home/deploy ; USER=root ; COMMAND="
    guess = "web sshd[7]: Failed password for deploy from 203.0.113.77 port 4000 ssh2"
    return [
        *(f"2026-03-09T06:00:{second:02}Z {guess}" for second in range(30)),
        "2026-03-09T06:00:40Z web sshd[8]: Accepted password for deploy from 203.0.113.77 port 4001 ssh2",
        f"2026-03-09T06:02:00Z {sudo}{SHADOW}",
        f"2026-03-09T06:03:00Z {sudo}/usr/bin/tar czf /tmp/site.tgz /var/www",
        "2026-03-09T06:40:00Z web CRON[9]: pam_unix(cron:session): session closed for user root",
    ]


async def triage(desk, work, *, packed=False):
    """Attach the log as S1 and triage it. E2 holds the incident, and F1 is its draft. Return the log's lines."""
    (work / "rules").mkdir()
    (work / "rules" / "archive.yml").write_text(RULE, encoding="utf-8")
    await desk.workspace.rule_sets.add(work / "rules")
    text = "".join(f"{line}\n" for line in log_lines())
    (path := work / "auth.log").write_bytes(text.encode())
    if packed:
        with zipfile.ZipFile(path := work / "logs.zip", "w") as archive:
            archive.writestr("readme.txt", "Collected on Monday.")
            archive.writestr("web/auth.log", text)
    await desk.attach(path)
    await desk.ask("/triage")
    return log_lines()
