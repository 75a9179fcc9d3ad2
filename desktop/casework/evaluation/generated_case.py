"""Generate two days of a small organisation's logs from a seed, with an intrusion on the second.

Each true answer is taken from the records as they are made, and never from Casework's reading of the files. Every
outside address and domain is a reserved one.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any

from casework.system.home import resource_table
from casework.workflows.sample import log_files

_GUESSED = ("root", "admin", "oracle", "test", "guest", "ubuntu", "postgres", "pi", "ftp", "git")
_PAGES = ("/", "/about", "/pricing", "/contact", "/static/site.css", "/static/logo.png")
_PROBED = ("/wp-login.php", "/.git/config", "/phpmyadmin", "/server-status", "/actuator/env")
_ROUTINE = ("/usr/bin/apt update", "/usr/bin/systemctl restart nginx", "/usr/bin/journalctl -u nginx")
_HOSTILE = (
    "/usr/bin/whoami",
    "/usr/bin/ss -tlnp",
    "/usr/bin/lastlog",
    "/usr/sbin/iptables -F",
    "/usr/bin/mysqldump -A",
)
_PROGRAMS = ("notepad.exe", "calc.exe", "mspaint.exe", "taskmgr.exe", "mstsc.exe")
_SYSTEM = "C:\\Windows\\System32\\"
_STAFF = 12


@dataclass
class GeneratedCase:
    """The generated files, and what is true of them."""

    files: dict[str, bytes]
    # What the tasks ask about, and the right answers.
    truths: dict[str, str]
    # Values of one sort, such as all users. They serve as lists of right or of wrong answers.
    groups: dict[str, list[str]]


def generate(seed: int) -> GeneratedCase:
    """Return the case for a seed."""
    story = _Story(Random(seed))
    kinds = resource_table("sample/records.toml") | resource_table("evaluation/records.toml")
    truths = {name: f"{x:%H:%M:%S}" if isinstance(x, datetime) else str(x) for name, x in story.truths.items()}
    return GeneratedCase(log_files(story.records, kinds) | {"assets.csv": story.assets}, truths, story.groups)


class _Story:
    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self.records: list[tuple[datetime, dict[str, Any]]] = []
        self._start = datetime(2026, rng.randint(1, 9), rng.randint(10, 26), tzinfo=UTC)
        words = [a + b + c + d + e for a in "bdgkmrtv" for b in "aeio" for c in "lnrs" for d in "aiou" for e in "kmnx"]
        self._words = rng.sample(words, 60)
        # Of one length, so that none is the beginning of another.
        outside = [f"{net}.{n}" for net in ("192.0.2", "198.51.100", "203.0.113") for n in range(100, 255)]
        self._outside = rng.sample(outside, 60)
        self._users = [self._words.pop() for _ in range(_STAFF)]
        self._hosts = [f"ws-{number}" for number in rng.sample(range(1000, 9999), _STAFF)]
        self._inside = [f"10.20.{rng.randint(10, 99)}.{n}" for n in rng.sample(range(101, 250), _STAFF)]
        self._server = f"srv-{self._words.pop()}"
        self.groups = {"users": list(self._users), "hosts": self._hosts, "inside": self._inside, "outside": outside}
        rows = sorted(map(",".join, zip(self._hosts, self._inside, self._users, strict=True)))
        self.assets = "\n".join(["hostname,address,owner", *rows, ""]).encode()
        second = self._start + timedelta(days=1)
        self.truths: dict[str, object] = {"server": self._server, "second_day": f"{second.day} {second:%B}"}
        for part in (self._ssh_routine, self._break_in, self._windows, self._network, self._web, self._other_systems):
            part()

    def _ssh_routine(self) -> None:
        rng, users = self._rng, self._users
        for user, address in zip(users[2:], self._inside[2:], strict=True):
            self._ssh(self._times(rng.randint(3, 8), 8, 41), "Accepted publickey", user, address)
            self._ssh(self._times(rng.randint(0, 2), 8, 41), "Failed password", user, address)
        admin, visitor = users[2:4]
        self._ssh(self._times(rng.randint(14, 25), 8, 41), "Accepted publickey", admin, self._inside[2])
        for at in self._times(rng.randint(12, 30), 8, 41):
            self._add(at, "sudo", user=admin, command=rng.choice(_ROUTINE))
        guessers = [self._outside.pop() for _ in range(rng.randint(5, 9))]
        favourite = rng.choice(_GUESSED)
        for address in guessers:
            for at in self._times(rng.randint(90, 140) if address == guessers[0] else rng.randint(4, 15), 0, 48):
                self._ssh([at], "Failed password", rng.choice((*[favourite] * 12, "root", "root", *_GUESSED)), address)
        self.groups["guessed"] = list(_GUESSED)
        self.truths |= {"admin": admin, "guesser": guessers[0], "visitor": visitor}
        self.truths["visitor_last"] = max(self._made(result="Accepted publickey", user=visitor))
        self.truths["guesser_first"] = min(self._made(source=guessers[0]))

    def _break_in(self) -> None:
        rng, attacker, victim, backdoor = self._rng, self._outside.pop(), self._users[0], self._words.pop()
        tried = [victim, *rng.sample(_GUESSED[1:], rng.randint(3, 7))]
        for number, at in enumerate(self._times(rng.randint(23, 60), 25, 26)):
            self._ssh([at], "Failed password", tried[number % len(tried)], attacker)
        entered, created, again = (self._times(1, hour, hour + 0.5)[0] for hour in (26.1, 27.5, 29))
        self._ssh([entered, again], "Accepted password", victim, attacker)
        commands = [*rng.sample(_HOSTILE, 2), f"/usr/sbin/useradd {backdoor}"]
        for at, command in zip([*self._times(2, 26.7, 27.4), created], commands, strict=True):
            self._add(at, "sudo", user=victim, command=command)
        message = f"new user: name={backdoor}, UID=1013, GID=1013, home=/home/{backdoor}, shell=/bin/bash"
        self._add(created, "syslog", program="useradd", message=message)
        self.groups |= {"commands": [each.split()[0].rpartition("/")[2] for each in commands]}
        self.groups["routine_commands"] = ["apt", "systemctl", "journalctl"]
        failed = [(at, values) for at, values in self.records if values.get("result") == "Failed password"]
        self.truths |= {
            "attacker": attacker,
            "victim": victim,
            "backdoor": backdoor,
            "entered": entered,
            "created": created,
            "tried": len(tried),
            "attacker_failures": len(self._made(result="Failed password", source=attacker)),
            "root_failures": len(self._made(result="Failed password", user="root")),
            "most_guessed": Counter(values["user"] for _, values in failed).most_common(1)[0][0],
            "guesser_second_day": sum(at.day != self._start.day for at in self._made(source=self.truths["guesser"])),
        }

    def _windows(self) -> None:
        rng, implant = self._rng, f"{self._words.pop()}.exe"
        for host, user in zip(self._hosts[4:], self._users[4:], strict=True):
            for at in self._times(rng.randint(2, 4), 8, 41):
                self._add(at, "logon", workstation=host, user=user)
            for at in self._times(rng.randint(4, 9), 8, 41):
                image = _SYSTEM + rng.choice(_PROGRAMS)
                self._add(at, "process", workstation=host, user=user, image=image, parent="C:\\Windows\\explorer.exe")
        infected = {"workstation": self._hosts[5], "user": self._users[5]}
        opened, started, cleared = (self._times(1, hour, hour + 0.2)[0] for hour in (33, 33.3, 37))
        office = rng.choice(("WINWORD.EXE", "EXCEL.EXE", "OUTLOOK.EXE"))
        powershell = _SYSTEM + "WindowsPowerShell\\v1.0\\powershell.exe"
        parent = f"C:\\Program Files\\Microsoft Office\\root\\Office16\\{office}"
        self._add(opened, "process", **infected, image=powershell, parent=parent)
        self._add(started, "process", **infected, image=f"C:\\Users\\Public\\{implant}", parent=powershell)
        self._add(cleared, "log_cleared", **infected)
        mistyped = self._times(rng.randint(11, 22), 8, 41)
        for at in mistyped:
            self._add(at, "failed_logon", workstation=self._hosts[1], user=self._users[1], source=self._inside[6])
        self.truths |= {"implant": implant, "infected": self._hosts[5], "infected_user": self._users[5]}
        self.truths |= {"office": office.removesuffix(".EXE"), "cleared": cleared}
        self.truths |= {"locked": self._users[1], "locked_failures": len(mistyped), "locked_from": self._hosts[6]}

    def _network(self) -> None:
        rng, (control, drop, *sites) = self._rng, [self._outside.pop() for _ in range(14)]
        rare, popular, *domains = self.groups["domains"] = [f"{self._words.pop()}.example" for _ in range(10)]
        for at in self._times(rng.randint(150, 200), 8, 41):
            self._connect(at, rng.choice(self._inside), rng.choice(sites), 443, rng.randint(600, 9000))
        asked = [*[popular] * rng.randint(45, 60), *(each for each in domains for _ in range(rng.randint(5, 20)))]
        for site in asked:
            self._add(self._times(1, 8, 41)[0], "lookup", source=rng.choice(self._inside), site=site)
        self._add(self._times(1, 33, 33.3)[0], "lookup", source=self._inside[5], site=rare)
        port, beacons = rng.choice((4444, 8443, 8081, 9001)), self._times(rng.randint(40, 80), 33.6, 40)
        for at in beacons:
            self._connect(at, self._inside[5], control, port, rng.randint(410, 440))
        uploads = [rng.randint(10**6, 10**8) for _ in range(rng.randint(3, 6))]
        for at, size in zip(self._times(len(uploads), 29.6, 31), uploads, strict=True):
            self._connect(at, "10.20.2.10", drop, 443, size)
        self.groups["ports"] = ["443", "53", str(port)]
        self.truths |= {"control": control, "control_port": port, "beacons": len(beacons), "drop": drop}
        self.truths |= {"uploaded": sum(uploads), "rare_domain": rare, "popular_domain": popular}
        self.truths |= {"infected_address": self._inside[5], "absent_address": self._outside.pop()}

    def _web(self) -> None:
        rng, (busiest, scanner, *others) = self._rng, [self._outside.pop() for _ in range(16)]
        probed, probes, errors = rng.choice(_PROBED), rng.randint(13, 29), rng.randint(31, 44)
        asked = [(each, rng.choice(_PAGES), 200) for each in (*[busiest] * rng.randint(70, 90), *others * 8)]
        asked += [(scanner, probed, 404)] * probes + [(rng.choice(others), "/contact", 500) for _ in range(errors)]
        for client, page, status in asked:
            at = self._times(1, 0, 48)[0]
            logged = f"{at.day}/{at.ctime()[4:7]}/{at:%Y:%H:%M:%S}"
            self._add(
                at, "request", source=client, page=page, status=status, logged=logged, size=rng.randint(600, 9000)
            )
        self.truths |= {"busiest": busiest, "scanner": scanner, "probed": probed, "errors": errors}

    def _other_systems(self) -> None:
        """Make up the values that the fake tools and the documents hold."""
        rng, word = self._rng, self._words.pop
        self.truths |= {
            "host": self._hosts[0],
            "user": self._users[7],
            "other_user": self._users[8],
            "absent_user": word(),
            "ticket": f"INC-{rng.randint(10_000, 99_999)}",
            "alert": f"AL-{rng.randint(10_000, 99_999)}",
            "serial": f"SN{rng.randbytes(4).hex().upper()}",
            "outside_mail": f"{word()}@{word()}.example",
            "version": f"{rng.randint(2, 9)}.{rng.randint(10, 40)}.{rng.randint(1, 9)}",
        }

    def _times(self, count: int, first_hour: float, last_hour: float) -> list[datetime]:
        """Return different times in order. Hours count from the start of the first day."""
        seconds = self._rng.sample(range(round(first_hour * 3600), round(last_hour * 3600)), count)
        return [self._start + timedelta(seconds=each) for each in sorted(seconds)]

    def _ssh(self, times: Sequence[datetime], result: str, user: str, source: str) -> None:
        for at in times:
            self._add(at, "ssh", result=result, user=user, source=source)

    def _connect(self, at: datetime, source: str, to: str, port: int, sent: int) -> None:
        self._add(
            at, "connection", source=source, to=to, to_port=port, sent=sent, received=self._rng.randint(200, 9000)
        )

    def _add(self, at: datetime, kind: str, **values: object) -> None:
        number = len(self.records)
        own = {"pid": 1000 + 4 * number, "uid": f"{self._rng.getrandbits(64):016x}", "port": 49152 + 7 * number}
        self.records.append((at, {"kind": kind, "server": self._server, "from": values.get("source")} | own | values))

    def _made(self, **wanted: object) -> list[datetime]:
        """Return the times of the records so far that have these values."""
        return [at for at, values in self.records if wanted.items() <= values.items()]
