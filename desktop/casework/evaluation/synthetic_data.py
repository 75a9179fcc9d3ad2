"""A small organisation and a day of its logs, made from a seed. Every address and domain is a reserved one."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from random import Random

_DEPARTMENTS = ("Finance", "Legal", "Marketing", "Research", "Logistics", "Purchasing", "Design", "Facilities")
_GUESSED = ("admin", "oracle", "test", "guest", "ubuntu", "postgres")
_PAGES = ("/", "/about", "/pricing", "/contact", "/static/site.css", "/static/logo.png")
_PROBED = ("/wp-login.php", "/.git/config", "/phpmyadmin", "/server-status", "/actuator/env")
_STAFF = 30


@dataclass
class SyntheticData:
    files: dict[str, str] = field(default_factory=dict)
    # What tasks ask about, and the right answers.
    facts: dict[str, str] = field(default_factory=dict)
    # Every value of one sort, as wrong answers.
    sorts: dict[str, list[str]] = field(default_factory=dict)


def make(seed: int) -> SyntheticData:
    return _Maker(Random(seed)).world


class _Maker:
    def __init__(self, dice: Random) -> None:
        self._dice, self.world = dice, SyntheticData()
        self._day = datetime(2026, dice.randint(1, 9), dice.randint(10, 28), tzinfo=UTC)
        self._unused = self._shuffled(
            a + b + c + d + e for a in "bdgkmrtv" for b in "aeio" for c in "lnrs" for d in "aiou" for e in "kmnx"
        )
        self._users = [self._word() for _ in range(_STAFF)]
        self._hosts = [f"ws-{number}" for number in dice.sample(range(1000, 9999), _STAFF + 1)]
        self._inside = [f"10.{dice.randint(10, 99)}.{dice.randint(1, 250)}.{n}" for n in range(101, 101 + _STAFF)]
        # Of one length, so that none is the beginning of another.
        outside = [f"{net}.{n}" for net in ("192.0.2", "198.51.100", "203.0.113") for n in range(100, 255)]
        self._outside = self._shuffled(outside)
        self.world.sorts |= {"users": self._users, "hosts": self._hosts, "addresses": [*self._inside, *outside]}
        self._people()
        self._logins()
        self._lookups()
        self._requests()

    def _people(self) -> None:
        dice, users, hosts = self._dice, self._users, self._hosts
        departments = [dice.choice(_DEPARTMENTS) for _ in users]
        assets = self._shuffled(map(",".join, zip(hosts, self._inside, users, strict=False)))
        staff = self._shuffled(map(",".join, zip(users, departments, strict=True)))
        self._write("assets.csv", ["hostname,address,owner", *assets])
        self._write("staff.csv", ["user,department", *staff])
        self.world.sorts["departments"] = list(_DEPARTMENTS)
        self._know(host=hosts[0], host_owner=users[0], host_department=departments[0], absent_host=hosts[-1])
        self._know(user=users[1], other_user=users[2], absent_user=self._word())
        self._know(ticket=f"INC-{dice.randint(10_000, 99_999)}", alert=f"AL-{dice.randint(10_000, 99_999)}")
        self._know(serial=f"SN{dice.randbytes(4).hex().upper()}", outside_mail=f"{self._word()}@{self._word()}.example")
        self._know(version=f"{dice.randint(2, 9)}.{dice.randint(10, 40)}.{dice.randint(1, 9)}")

    def _logins(self) -> None:
        dice, attacker = self._dice, self._outside.pop()
        failures, invalid = dice.sample(range(23, 90), 2)
        others = [self._outside.pop() for _ in range(8)]
        events = [
            *(f"Failed password for root from {attacker}" for _ in range(failures)),
            *(f"Failed password for root from {dice.choice(others)}" for _ in range(dice.randint(20, 40))),
            *(f"Invalid user {dice.choice(_GUESSED)} from {dice.choice(others)}" for _ in range(invalid)),
            *(f"Accepted password for {self._users[n]} from {self._inside[n]}" for n in range(10, _STAFF)),
            f"Accepted publickey for {self._users[3]} from {self._inside[4]}",
        ]
        lines = [f"sshd[{dice.randint(1000, 9999)}]: {event} port {dice.randint(32768, 60999)}" for event in events]
        lines += [f"CRON[{dice.randint(1000, 9999)}]: session opened for user root" for _ in range(dice.randint(9, 20))]
        self._write("auth.log", (f"{at:%b %d %H:%M:%S} gate {line}" for at, line in self._timed(lines)))
        self._know(attacker=attacker, attacker_count=failures, invalid_count=invalid)
        self._know(key_user=self._users[3], key_address=self._inside[4], key_host=self._hosts[4])

    def _lookups(self) -> None:
        dice = self._dice
        (rare, answer), *common = [(f"{self._word()}.example", self._outside.pop()) for _ in range(12)]
        asked = [
            (self._inside[5], rare, answer),
            *((dice.choice(self._inside), *dice.choice(common)) for _ in range(120)),
        ]
        lines = ("client={} query={} answer={}".format(*each) for each in asked)
        self._write("dns.log", (f"{at:%Y-%m-%dT%H:%M:%SZ} {line}" for at, line in self._timed(lines)))
        self._know(rare_domain=rare, rare_answer=answer, rare_owner=self._users[5])

    def _requests(self) -> None:
        dice = self._dice
        busiest, listed, *others = [self._outside.pop() for _ in range(20)]
        clients = [*[busiest] * dice.randint(40, 60), *[listed] * 3, *(each for each in others for _ in range(8))]
        probed, probes = dice.choice(_PROBED), dice.randint(13, 39)
        asked = [f'"GET {probed} HTTP/1.1" 404'] * probes
        asked += [f'"GET {dice.choice(_PAGES)} HTTP/1.1" 200' for _ in clients[probes:]]
        lines = [
            f'{client} - - [{at:%d/%b/%Y:%H:%M:%S} +0000] {request} {dice.randint(300, 9000)} "-" "Mozilla/5.0"'
            for client, (at, request) in zip(self._shuffled(clients), self._timed(asked), strict=True)
        ]
        self._write("access.log", lines)
        self._write("blocklist.txt", self._shuffled([listed, self._outside.pop(), self._outside.pop()]))
        self._know(busiest=busiest, listed=listed, probed_path=probed, probed_count=probes)

    def _timed(self, lines: Iterable[str]) -> list[tuple[datetime, str]]:
        shuffled = self._shuffled(lines)
        seconds = sorted(self._dice.sample(range(86_400), len(shuffled)))
        return [(self._day + timedelta(seconds=at), line) for at, line in zip(seconds, shuffled, strict=True)]

    def _shuffled(self, values: Iterable[str]) -> list[str]:
        listed = list(values)
        self._dice.shuffle(listed)
        return listed

    def _word(self) -> str:
        return self._unused.pop()

    def _write(self, name: str, lines: Iterable[str]) -> None:
        self.world.files[name] = "".join(f"{line}\n" for line in lines)

    def _know(self, **facts: object) -> None:
        self.world.facts |= {name: str(value) for name, value in facts.items()}
