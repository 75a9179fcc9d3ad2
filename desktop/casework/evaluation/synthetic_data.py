"""Generate a small organisation and a day of its logs from a seed. Every address and domain is a reserved one."""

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
    """The generated files, and the facts about them that tasks use."""

    files: dict[str, str] = field(default_factory=dict)
    # What tasks ask about, and the right answers.
    facts: dict[str, str] = field(default_factory=dict)
    # All values of each category, such as users or hosts, for use as wrong answers.
    categories: dict[str, list[str]] = field(default_factory=dict)


def make(seed: int) -> SyntheticData:
    return _Generator(Random(seed)).data


class _Generator:
    def __init__(self, rng: Random) -> None:
        self._rng, self.data = rng, SyntheticData()
        self._day = datetime(2026, rng.randint(1, 9), rng.randint(10, 28), tzinfo=UTC)
        self._unused = self._shuffled(
            a + b + c + d + e for a in "bdgkmrtv" for b in "aeio" for c in "lnrs" for d in "aiou" for e in "kmnx"
        )
        self._users = [self._word() for _ in range(_STAFF)]
        self._hosts = [f"ws-{number}" for number in rng.sample(range(1000, 9999), _STAFF + 1)]
        self._inside = [f"10.{rng.randint(10, 99)}.{rng.randint(1, 250)}.{n}" for n in range(101, 101 + _STAFF)]
        # Of one length, so that none is the beginning of another.
        outside = [f"{net}.{n}" for net in ("192.0.2", "198.51.100", "203.0.113") for n in range(100, 255)]
        self._outside = self._shuffled(outside)
        self.data.categories |= {"users": self._users, "hosts": self._hosts, "addresses": [*self._inside, *outside]}
        self._people()
        self._logins()
        self._lookups()
        self._requests()

    def _people(self) -> None:
        rng, users, hosts = self._rng, self._users, self._hosts
        departments = [rng.choice(_DEPARTMENTS) for _ in users]
        assets = self._shuffled(map(",".join, zip(hosts, self._inside, users, strict=False)))
        staff = self._shuffled(map(",".join, zip(users, departments, strict=True)))
        self._write("assets.csv", ["hostname,address,owner", *assets])
        self._write("staff.csv", ["user,department", *staff])
        self.data.categories["departments"] = list(_DEPARTMENTS)
        self._add_facts(host=hosts[0], host_owner=users[0], host_department=departments[0], absent_host=hosts[-1])
        self._add_facts(user=users[1], other_user=users[2], absent_user=self._word())
        self._add_facts(ticket=f"INC-{rng.randint(10_000, 99_999)}", alert=f"AL-{rng.randint(10_000, 99_999)}")
        self._add_facts(
            serial=f"SN{rng.randbytes(4).hex().upper()}", outside_mail=f"{self._word()}@{self._word()}.example"
        )
        self._add_facts(version=f"{rng.randint(2, 9)}.{rng.randint(10, 40)}.{rng.randint(1, 9)}")

    def _logins(self) -> None:
        rng, attacker = self._rng, self._outside.pop()
        failures, invalid = rng.sample(range(23, 90), 2)
        others = [self._outside.pop() for _ in range(8)]
        events = [
            *(f"Failed password for root from {attacker}" for _ in range(failures)),
            *(f"Failed password for root from {rng.choice(others)}" for _ in range(rng.randint(20, 40))),
            *(f"Invalid user {rng.choice(_GUESSED)} from {rng.choice(others)}" for _ in range(invalid)),
            *(f"Accepted password for {self._users[n]} from {self._inside[n]}" for n in range(10, _STAFF)),
            f"Accepted publickey for {self._users[3]} from {self._inside[4]}",
        ]
        lines = [f"sshd[{rng.randint(1000, 9999)}]: {event} port {rng.randint(32768, 60999)}" for event in events]
        lines += [f"CRON[{rng.randint(1000, 9999)}]: session opened for user root" for _ in range(rng.randint(9, 20))]
        self._write("auth.log", (f"{at:%b %d %H:%M:%S} gate {line}" for at, line in self._timed(lines)))
        self._add_facts(attacker=attacker, attacker_count=failures, invalid_count=invalid)
        self._add_facts(key_user=self._users[3], key_address=self._inside[4], key_host=self._hosts[4])

    def _lookups(self) -> None:
        rng = self._rng
        (rare, answer), *common = [(f"{self._word()}.example", self._outside.pop()) for _ in range(12)]
        asked = [
            (self._inside[5], rare, answer),
            *((rng.choice(self._inside), *rng.choice(common)) for _ in range(120)),
        ]
        lines = ("client={} query={} answer={}".format(*each) for each in asked)
        self._write("dns.log", (f"{at:%Y-%m-%dT%H:%M:%SZ} {line}" for at, line in self._timed(lines)))
        self._add_facts(rare_domain=rare, rare_answer=answer, rare_owner=self._users[5])

    def _requests(self) -> None:
        rng = self._rng
        busiest, listed, *others = [self._outside.pop() for _ in range(20)]
        clients = [*[busiest] * rng.randint(40, 60), *[listed] * 3, *(each for each in others for _ in range(8))]
        probed, probes = rng.choice(_PROBED), rng.randint(13, 39)
        asked = [f'"GET {probed} HTTP/1.1" 404'] * probes
        asked += [f'"GET {rng.choice(_PAGES)} HTTP/1.1" 200' for _ in clients[probes:]]
        lines = [
            f'{client} - - [{at:%d/%b/%Y:%H:%M:%S} +0000] {request} {rng.randint(300, 9000)} "-" "Mozilla/5.0"'
            for client, (at, request) in zip(self._shuffled(clients), self._timed(asked), strict=True)
        ]
        self._write("access.log", lines)
        self._write("blocklist.txt", self._shuffled([listed, self._outside.pop(), self._outside.pop()]))
        self._add_facts(busiest=busiest, listed=listed, probed_path=probed, probed_count=probes)

    def _timed(self, lines: Iterable[str]) -> list[tuple[datetime, str]]:
        shuffled = self._shuffled(lines)
        seconds = sorted(self._rng.sample(range(86_400), len(shuffled)))
        return [(self._day + timedelta(seconds=at), line) for at, line in zip(seconds, shuffled, strict=True)]

    def _shuffled(self, values: Iterable[str]) -> list[str]:
        listed = list(values)
        self._rng.shuffle(listed)
        return listed

    def _word(self) -> str:
        return self._unused.pop()

    def _write(self, name: str, lines: Iterable[str]) -> None:
        self.data.files[name] = "".join(f"{line}\n" for line in lines)

    def _add_facts(self, **facts: object) -> None:
        self.data.facts |= {name: str(value) for name, value in facts.items()}
