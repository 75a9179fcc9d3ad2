"""The sample case: a bastion's log, generated from a fixed seed with documentation addresses only."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

TITLE = "Sample: SSH alert on bastion"
FILE_NAME = "auth.log"
QUESTION = 'How many lines in auth.log contain "Accepted publickey"?'

_START = datetime(2026, 3, 9, 6, tzinfo=UTC)
_SPAN = timedelta(hours=40)
_STAFF = {"ops_day": "192.0.2.21", "ops_night": "192.0.2.34", "deploy": "192.0.2.80"}
_GUESSES = ("admin", "test", "oracle", "postgres", "guest", "ubuntu")
_INTRUDER = "203.0.113.77"

Entry = tuple[datetime, str]


def auth_log(seed: int = 7) -> bytes:
    """Routine logins, scanners that get nowhere, and one address that guesses until it gets in."""
    dice = random.Random(seed)
    entries = sorted([*_routine(dice), *_scanners(dice), *_intrusion(dice)], key=lambda entry: entry[0])
    months = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
    return "".join(f"{months[at.month - 1]} {at.day:2} {at:%H:%M:%S} bastion {text}\n" for at, text in entries).encode()


def _sshd(dice: random.Random, outcome: str, address: str) -> str:
    return f"sshd[{dice.randint(1200, 31000)}]: {outcome} from {address} port {dice.randint(32768, 60999)} ssh2"


def _routine(dice: random.Random) -> Iterator[Entry]:
    for hour in range(40):
        at = _START + timedelta(hours=hour, minutes=17)
        yield (
            at,
            f"CRON[{dice.randint(1200, 31000)}]: pam_unix(cron:session): session opened for user root by (uid=0)",
        )
    for _ in range(36):
        account, address = dice.choice(list(_STAFF.items()))
        yield _START + _SPAN * dice.random(), _sshd(dice, f"Accepted publickey for {account}", address)


def _scanners(dice: random.Random) -> Iterator[Entry]:
    for _ in range(14):
        address, at = f"198.51.100.{dice.randint(2, 250)}", _START + _SPAN * dice.random()
        for _ in range(dice.randint(3, 15)):
            at += timedelta(seconds=dice.randint(2, 9))
            yield at, _sshd(dice, f"Failed password for invalid user {dice.choice(_GUESSES)}", address)


def _intrusion(dice: random.Random) -> Iterator[Entry]:
    at = _START + timedelta(hours=20, minutes=41)
    for _ in range(86):
        at += timedelta(seconds=dice.randint(2, 5))
        yield at, _sshd(dice, "Failed password for deploy", _INTRUDER)
    yield at + timedelta(seconds=3), _sshd(dice, "Accepted password for deploy", _INTRUDER)
    command = "/usr/sbin/useradd -m -G sudo svc_backup"
    yield (at + timedelta(seconds=74), f"sudo:   deploy : TTY=pts/1 ; PWD=/home/deploy ; USER=root ; COMMAND={command}")
    yield (at + timedelta(seconds=75), "useradd[30412]: new user: name=svc_backup, UID=1004, GID=1004, shell=/bin/bash")
    yield at + timedelta(seconds=75), "useradd[30412]: add 'svc_backup' to group 'sudo'"
