"""Generate an SSH log from a fixed seed. The labelled answers of the claim check are about its exact lines."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

_START = datetime(2026, 3, 9, 6, tzinfo=UTC)
_SPAN = timedelta(hours=40)
_STAFF = {"ops_day": "192.0.2.21", "ops_night": "192.0.2.34", "deploy": "192.0.2.80"}
_GUESSES = ("admin", "test", "oracle", "postgres", "guest", "ubuntu")
_INTRUDER = "203.0.113.77"

Entry = tuple[datetime, str]


def auth_log(seed: int = 7) -> bytes:
    """Return an SSH log with routine logins, scanners that fail, and one address that guesses until it gets in."""
    rng = random.Random(seed)
    entries = sorted([*_routine(rng), *_scanners(rng), *_intrusion(rng)], key=lambda entry: entry[0])
    months = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
    return "".join(f"{months[at.month - 1]} {at.day:2} {at:%H:%M:%S} bastion {text}\n" for at, text in entries).encode()


def _sshd(rng: random.Random, outcome: str, address: str) -> str:
    return f"sshd[{rng.randint(1200, 31000)}]: {outcome} from {address} port {rng.randint(32768, 60999)} ssh2"


def _routine(rng: random.Random) -> Iterator[Entry]:
    for hour in range(40):
        at = _START + timedelta(hours=hour, minutes=17)
        yield (
            at,
            f"CRON[{rng.randint(1200, 31000)}]: pam_unix(cron:session): session opened for user root by (uid=0)",
        )
    for _ in range(36):
        account, address = rng.choice(list(_STAFF.items()))
        yield _START + _SPAN * rng.random(), _sshd(rng, f"Accepted publickey for {account}", address)


def _scanners(rng: random.Random) -> Iterator[Entry]:
    for _ in range(14):
        address, at = f"198.51.100.{rng.randint(2, 250)}", _START + _SPAN * rng.random()
        for _ in range(rng.randint(3, 15)):
            at += timedelta(seconds=rng.randint(2, 9))
            yield at, _sshd(rng, f"Failed password for invalid user {rng.choice(_GUESSES)}", address)


def _intrusion(rng: random.Random) -> Iterator[Entry]:
    at = _START + timedelta(hours=20, minutes=41)
    for _ in range(86):
        at += timedelta(seconds=rng.randint(2, 5))
        yield at, _sshd(rng, "Failed password for deploy", _INTRUDER)
    yield at + timedelta(seconds=3), _sshd(rng, "Accepted password for deploy", _INTRUDER)
    command = "/usr/sbin/useradd -m -G sudo svc_backup"
    yield (at + timedelta(seconds=74), f"sudo:   deploy : TTY=pts/1 ; PWD=/home/deploy ; USER=root ; COMMAND={command}")
    yield (at + timedelta(seconds=75), "useradd[30412]: new user: name=svc_backup, UID=1004, GID=1004, shell=/bin/bash")
    yield at + timedelta(seconds=75), "useradd[30412]: add 'svc_backup' to group 'sudo'"
