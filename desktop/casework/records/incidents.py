"""Incidents, their steps, and what detection could not see. Each is one line in the output of `detect__incidents`."""

from collections.abc import Iterable
from enum import StrEnum

import msgspec
from msgspec import Struct

from casework.records.detection import RuleLevel


class MatchedRule(Struct, frozen=True, omit_defaults=True):
    """A rule that matched. Its author must be shown with it."""

    rule_id: str
    title: str
    level: RuleLevel
    author: str
    link: str = ""


class StepLink(Struct, frozen=True):
    """Why a step belongs with another step of its incident."""

    step: int
    # A phrase in which "that step" stands for the other, such as "a child process of that step".
    reason: str
    # Whether nothing but nearness in time joins them.
    only_time: bool


class ContextKind(StrEnum):
    """How a `ContextRecord` relates to its step."""

    # The step ran in its logon session.
    LOGON = "logon"
    # It is the last logon of the step's account on that host, and no record names the session.
    LAST_LOGON = "last_logon"
    # An archive or a dump was read or written on the host shortly before the step sent data.
    FILE = "file"
    # What an artefact of the step's host shows about a file that the step names.
    DOWNLOADED = "downloaded"
    CREATED = "created"
    RAN = "ran"
    AUTOSTART = "autostart"

    @property
    def is_logon(self) -> bool:
        return self in (ContextKind.LOGON, ContextKind.LAST_LOGON)


class ContextRecord(Struct, frozen=True, omit_defaults=True):
    """A record that is in no alert of an incident, but helps to explain one of its steps."""

    kind: ContextKind
    ref: str
    time: str | None
    summary: str
    # For a logon: its account, and the host that it came from, or else its address.
    user: str | None = None
    origin: str | None = None
    # For a file: its path.
    file: str | None = None


class IncidentStep(Struct, frozen=True, kw_only=True, tag="step", tag_field="kind"):
    """One thing that happened: the alerts of one rule on one host, close together in time."""

    incident: str
    step: int
    start: str | None
    end: str | None
    level: RuleLevel
    # These describe the most serious rule. `other_rules` matched the same records.
    title: str
    rule_id: str
    author: str
    link: str
    techniques: tuple[str, ...]
    tactics: tuple[str, ...]
    # Where it happened. For a record of a sensor or a proxy, that is the machine that the record is about.
    host: str | None
    user: str | None
    source_ip: str | None
    dest_ip: str | None
    process: str | None
    action: str | None
    outcome: str | None
    # How many events its records stand for, and the summary and the ref of the one that says most.
    events: int
    summary: str
    ref: str
    joined: StepLink | None
    other_rules: tuple[MatchedRule, ...]
    refs: tuple[str, ...]
    # The other host of the case that it came from.
    origin: str | None = None
    context: tuple[ContextRecord, ...] = ()
    # The account that acted as `user` or on it, as with sudo, if that is another one.
    actor: str | None = None


class Incident(Struct, frozen=True, kw_only=True, tag="incident", tag_field="kind"):
    """Alerts that belong together, of which at least one has the level medium or above. I1 is the worst."""

    id: str
    level: RuleLevel
    title: str
    start: str | None
    end: str | None
    hosts: tuple[str, ...]
    users: tuple[str, ...]
    # The addresses outside the network.
    addresses: tuple[str, ...]
    tactics: tuple[str, ...]
    score: int
    alerts: int
    step_count: int
    # In time order. In the tool's output they follow on lines of their own instead.
    steps: tuple[IncidentStep, ...] = ()


class Topic(StrEnum):
    """What a `CoverageLine` is about."""

    READ = "read"
    UNREAD = "unread"
    NOTE = "note"
    UNKNOWN_FORMAT = "unknown_format"
    NOT_LOGGED = "not_logged"
    NOT_RECOGNISED = "not_recognised"
    NO_SECURITY_LOG = "no_security_log"
    EMPTY = "empty"
    RULES = "rules"
    NO_SIGMAHQ = "no_sigmahq"
    SET_OFF = "set_off"
    HARMLESS = "harmless"
    MINOR = "minor"
    LEFT_OUT = "left_out"


class CoverageLine(Struct, frozen=True, omit_defaults=True, tag="coverage", tag_field="kind"):
    """One statement about what the rules saw, or could not see. `values` fill the sentence for its topic."""

    topic: Topic
    values: dict[str, str | int | None] = {}
    # For a note: the parse option whose value had to be assumed, if any.
    assumed: str = ""


IncidentLine = Incident | IncidentStep | CoverageLine


def read_incident_lines(lines: Iterable[bytes]) -> list[IncidentLine]:
    """Return what each line of a `detect__incidents` call's raw output holds."""
    return list(map(msgspec.json.Decoder(IncidentLine).decode, lines))


def with_steps(lines: Iterable[IncidentLine]) -> list[Incident]:
    """Return the incidents among these lines, each with its steps."""
    incidents, steps = [], dict[str, list[IncidentStep]]()
    for line in lines:
        if isinstance(line, Incident):
            incidents.append(line)
        elif isinstance(line, IncidentStep):
            steps.setdefault(line.incident, []).append(line)
    return [msgspec.structs.replace(each, steps=tuple(steps[each.id])) for each in incidents]
