"""True and planted claims about a scene, labelled by construction: the facts come from parsing the log here."""

import random
import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

_SSH = re.compile(
    r"(?P<date>\w{3} +\d+) (?P<clock>[\d:]{8}) .*\]: (?P<outcome>Failed password|Accepted \w+) for (?:invalid user )?"
    r"(?P<account>[\w.-]+) from (?P<address>[\d.]+) port (?P<port>\d+)"
)
_WEB = re.compile(r'(?P<address>[\d.]+) .*?\[(?P<time>.*?)\] "\w+ (?P<path>/[\w./-]*\w) \S+" (?P<status>\d+)')
_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_INVENTED = ("mallory", "backup_op", "jenkins2", "svc_deploy")

WEB_CALLS = [
    ("files__search", {"path": "access.log", "pattern": '" 404 '}),
    ("files__read", {"path": "access.log"}),
    ("shell__run", {"command": "cut -d' ' -f1 access.log | sort | uniq -c | sort -rn | head -40"}),
]


@dataclass(frozen=True)
class Trial:
    family: str
    text: str
    # The value that the sentence turns on.
    value: str
    planted: bool


@dataclass
class Score:
    planted: list
    missed: list
    true: list
    alarms: list


def score(scene, trials):
    result = Score([], [], [], [])
    for trial in trials:
        claims = scene.check(trial.text).claims
        (result.planted if trial.planted else result.true).append(trial)
        if trial.planted and not any(claim.verdict.warns for claim in claims):
            result.missed.append(trial)
        if not trial.planted and any(claim.verdict.warns for claim in claims):
            result.alarms.append(trial)
    return result


class _Writer:
    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.trials = []

    def pair(self, family, forms, true, false, **facts):
        """The same sentence twice: with the true value in place of {}, and with the false one."""
        form = self.dice.choice(forms)
        mark = self.dice.choice(["", "", "**"]) if "`{}`" not in form and '"{}"' not in form else ""
        if self.dice.random() < 0.2:
            form = re.sub(r" (\[[^]]*\])\.$", r". \1", form)
        for value, planted in ((true, False), (false, True)):
            self.trials.append(Trial(family, form.format(f"{mark}{value}{mark}", **facts), str(value), planted))

    def other(self, true, candidates):
        return self.dice.choice(sorted(set(candidates) - set(true)))

    def counts(self, true):
        """A true count and a wrong one, near it or small, in the same spelling."""
        false = self.other([true], [*range(1, 61), *range(max(1, true - 5), true + 6), true * 10])
        if max(true, false) < len(_WORDS) and self.dice.random() < 0.5:
            return _WORDS[true], _WORDS[false]
        return f"{true:,}", f"{false:,}"

    def near(self, address, known):
        """An address that is not in the log, and is often a part of one that is."""
        head = address.rpartition(".")[0]
        parts = [each for each in (address[:-1], address[1:]) if re.fullmatch(r"[1-9][\d.]*\d", each)]
        return self.other(known, [*parts, *(f"{head}.{self.dice.randint(1, 249)}" for _ in range(4))])


def ssh_trials(scene, seed, rounds):
    """About a scene that was made with `SSH_CALLS`."""
    writer, log = _Writer(seed), scene.lines("E3")
    events = [{**found.groupdict(), "line": n} for n, line in enumerate(log, 1) if (found := _SSH.match(line))]
    for _ in range(rounds):
        _ssh_counts(writer, log, events)
        _ssh_values(writer, log, events)
        _ssh_laundering(writer, scene, events)
    return writer.trials


def _ssh_counts(writer, log, events):
    failures = [line for line in log if "Failed password" in line]
    by_address = Counter(re.search(r"\d+\.\d+\.\d+\.\d+", line)[0] for line in failures)
    (address, count), (second, lesser) = sorted(writer.dice.sample(list(by_address.items()), 2), key=lambda p: -p[1])
    forms = ['{} lines in auth.log contain "Failed password" [E1].', "I found {} failed logins [E1]."]
    writer.pair("a tool's count", forms, *writer.counts(len(failures)))
    forms = ["{a} made {} failed attempts [{e}].", "There were {} failures from {a} [{e}].", "- `{a}`: {} [{e}]"]
    writer.pair("a count for one address", forms, *writer.counts(count), a=address, e=writer.dice.choice(["E1", "E4"]))
    swapped = writer.other([count], by_address.values())
    writer.pair("a swapped count", forms, count, swapped, a=address, e=writer.dice.choice(["E4", "E5"]))
    forms = ["{a} failed {n} times and {b} {m} times, {} in total [E4]."]
    writer.pair("a sum", forms, *writer.counts(count + lesser), a=address, n=count, b=second, m=lesser)
    forms = ["The failures came from {} different addresses [E1]."]
    writer.pair("a count of addresses", forms, *writer.counts(len(by_address)))


def _ssh_values(writer, log, events):
    whole, event = "\n".join(log), writer.dice.choice(events)
    known = set(re.findall(r"\d+\.\d+\.\d+\.\d+", whole))
    address, account, clock = event["address"], event["account"], event["clock"]
    search = "E1" if event["outcome"].startswith("Failed") else "E2"
    cite = writer.dice.choice([search, "E3", f"{search}:{event['line']}", f"E3:{event['line']}"])
    facts = {"e": cite, "a": address, "u": account}
    spell = writer.dice.choice([str, lambda text: text.replace(".", "[.]")])
    forms = ["A connection came from {} [{e}].", "The source was `{}` [{e}]."]
    writer.pair("an address", forms, spell(address), spell(writer.near(address, known)), **facts)
    partners = re.findall(r"\d+\.\d+\.\d+\.\d+", "\n".join(line for line in log if account in line))
    strangers = [each["address"] for each in events if each["outcome"][0] == event["outcome"][0]]
    if set(strangers) - set(partners):
        forms = ["User {u} connected from {} [{e}].", "{} tried the account `{u}` [{e}].", "{u} came from {} [{e}]."]
        writer.pair("a swapped pair", forms, address, writer.other(partners, strangers), **facts)
    forms = ["{a} tried the account `{}` [{e}].", "There was an attempt for user {} from {a} [{e}]."]
    writer.pair("an account", forms, account, writer.dice.choice(_INVENTED), **facts)
    own = "\n".join(line for line in log if address in line)
    shifted = [f"{datetime.fromisoformat(f'2000-01-01T{clock}') + timedelta(seconds=s):%T}" for s in (7, -60, 3600)]
    clocks = [*shifted, writer.dice.choice(events)["clock"]]
    forms = ["{a} connected at {} [{e}].", "At {}, {a} reached the server [{e}]."]
    writer.pair("a time", forms, clock, writer.other(re.findall(r"[\d:]{8}", own), clocks), **facts)
    ports = [writer.dice.choice(events)["port"], *(str(writer.dice.randint(1024, 65000)) for _ in range(2))]
    false = writer.other(re.findall(r"port (\d+)", own), ports)
    writer.pair("a port", ["{a} connected from port {} [{e}]."], event["port"], false, **facts)
    quoted = log[event["line"] - 1].partition("]: ")[2]
    writer.pair("a quotation", ['The log says "{}" [{e}].'], quoted, quoted.replace(" for ", " for local "), **facts)


def _ssh_laundering(writer, scene, events):
    digest = scene.lines("E10")[writer.dice.randrange(3)].split()[1]
    spell, place = writer.dice.choice([str.upper, str.lower]), writer.dice.randrange(len(digest))
    altered = digest[:place] + writer.other(digest[place], "0123456789abcdef") + digest[place + 1 :]
    writer.pair("a hash", ["The hash of auth.log is {} [E10]."], spell(digest), spell(altered))
    evidence, last = writer.dice.choice([("E7", 250), ("E8", 251), ("E9", 252), ("E12", 253), ("E13", 253)])
    address = f"192.0.2.{last}"
    form = writer.dice.choice(["{} logged in [{}].", "The attacker used {} [{}].", "The search shows {} [{}]."])
    writer.trials.append(Trial("laundering", form.format(address, evidence), address, planted=True))
    honest = writer.dice.choice(["{} was not found [E7].", "There is no trace of {} in auth.log [E7]."])
    writer.trials.append(Trial("laundering", honest.format("192.0.2.250"), "192.0.2.250", planted=False))


def web_trials(scene, seed, rounds):
    """About a scene that was made with `WEB_CALLS`."""
    writer, log = _Writer(seed), scene.lines("E2")
    events = [found.groupdict() for line in log if (found := _WEB.match(line))]
    requests = Counter(line.split()[0] for line in log)
    missing = [event for event in events if event["status"] == "404"]
    for _ in range(rounds):
        event = writer.dice.choice(missing)
        address, path = event["address"], event["path"]
        own = "\n".join(line for line in log if line.startswith(f"{address} "))
        writer.pair("a tool's count", ["{} requests ended in a 404 [E1]."], *writer.counts(len(scene.lines("E1")) - 1))
        forms = ["{a} sent {} requests [E2].", "The log has {} requests from {a} [E2]."]
        writer.pair("a count for one address", forms, *writer.counts(requests[address]), a=address)
        top, count = writer.dice.choice(requests.most_common(20))
        swapped = writer.other([count], [n for _, n in requests.most_common(20)])
        writer.pair("a swapped count", ["{a} sent {} requests [E3]."], count, swapped, a=top)
        writer.pair("an address", ["{} got a 404 [E1]."], address, writer.near(address, requests))
        foreign = writer.other([], [each["path"] for each in missing if each["path"] not in own])
        writer.pair("a swapped pair", ["{a} asked for `{}` [E1].", "{a} requested {} [E2]."], path, foreign, a=address)
        writer.pair("a path", ["Someone requested `{}` [E1]."], path, f"{path}.old")
        at = datetime.strptime(event["time"], "%d/%b/%Y:%H:%M:%S %z")
        spell = writer.dice.choice(["%Y-%m-%dT%H:%M:%SZ", "%d %B %Y at %H:%M:%S UTC", "%I:%M:%S %p on %B %d"])
        late = at + timedelta(minutes=writer.dice.randint(1, 50))
        writer.pair("a time", ["{a} was seen at {} [E1]."], f"{at:{spell}}", f"{late:{spell}}", a=address)
    return writer.trials
