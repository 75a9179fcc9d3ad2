"""Allow, ask or deny, decided in code from what a call would do."""

from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct

from casework.engine import prefixes, sensitive
from casework.engine.standing import Standing
from casework.records.calls import Call, Decision, Effect, EffectKind, Ruling, Status
from casework.records.cases import NoticeKind, Tlp
from casework.records.settings import Settings
from casework.store.case import Case
from casework.system import http
from casework.system.files import resolved
from casework.system.home import Home

_STRICTNESS = [Decision.ALLOW, Decision.ASK, Decision.DENY]
_READ_ONLY = Ruling(Decision.ALLOW, "read_only", "It only reads.")
_OWN_SYSTEM = Ruling(Decision.ALLOW, "own_system", "It only queries a system that you set up.")
_REDEFINED = Ruling(Decision.ASK, "server_tool_changed", "Its definition has changed since you marked it as safe.")
_NO_EFFECT = Effect(EffectKind.READ_CASE, "")
_WHATEVER_THE_TARGET = {
    EffectKind.READ_CASE: _READ_ONLY,
    EffectKind.ASK_PERSON: _READ_ONLY,
    EffectKind.READ_OTHER_CASES: Ruling(Decision.ASK, "reads_other_case", "It searches your other cases."),
    EffectKind.WRITE_MEMORY: Ruling(
        Decision.ALLOW, "writes_memory", "It writes to this case's memory, which keeps history."
    ),
    EffectKind.LOOK_UP: Ruling(Decision.ALLOW, "system_lookup", "It is a listed read-only lookup."),
    EffectKind.RUN: Ruling(Decision.ASK, "runs_command", "It runs a program, which can do anything that you can."),
    EffectKind.SERVER: Ruling(Decision.ASK, "server_tool", "It is a server's tool that you have not marked as safe."),
}


def grant_key(host: str) -> str:
    return f"host:{host}"


class Policy(Struct, frozen=True):
    home: Home
    case: Case
    settings: Callable[[], Settings]

    def decide(self, call: Call, effects: Sequence[Effect]) -> Ruling:
        """The strictest of the rulings on each effect, under the rules and the TLP level of this moment."""
        rules = self._rules_for(call)
        return max((self._rule_on(call, effect, rules) for effect in effects or [_NO_EFFECT]), key=_weight)

    def _rules_for(self, call: Call) -> list[Standing]:
        rules = [
            Standing(rule, waiting=bool(rule.after) and not self._has_succeeded(rule.after, call.conversation))
            for rule in self.settings().rules
            if rule.tool in ("", call.tool)
        ]
        return [each for each in rules if not (each.waiting and each.rule.decision is Decision.DENY)]

    def _has_succeeded(self, tool: str, conversation: str | None) -> bool:
        """What came in a bundle is no proof of anything that happened here."""
        arrival = self.case.notices.last("kind = ?", [NoticeKind.IMPORT])
        imported = int(arrival.details["calls"]) if arrival else 0
        condition = "conversation IS ? AND tool = ? AND status IN (?, ?) AND number > ?"
        return bool(self.case.calls.count(condition, [conversation, tool, Status.OK, Status.EMPTY, imported]))

    def _rule_on(self, call: Call, effect: Effect, rules: list[Standing]) -> Ruling:
        default = self._default(effect)
        if default.decision is Decision.DENY:
            return default
        if objections := _objections(effect, rules):
            return max(objections, key=_weight)
        if default.decision is Decision.ALLOW:
            return default
        for each in rules:
            if each.ruling.decision is Decision.ALLOW and each.covers(effect) and self._may_lift(each, effect, rules):
                return each.ruling
        if effect.kind is EffectKind.SERVER and any(
            each.rule.definition not in ("", effect.definition) for each in rules
        ):
            return _REDEFINED
        return self._granted(call, effect) or default

    def _may_lift(self, allowing: Standing, effect: Effect, rules: list[Standing]) -> bool:
        """Some questions yield only to a rule that names their very subject, and some to none."""
        if effect.kind is EffectKind.READ_OTHER_CASES:
            return False
        if effect.kind is EffectKind.SERVER:
            # As with a command, what a local server sends on cannot be seen from here.
            return allowing.rule.definition == effect.definition and self.case.info.tlp is not Tlp.RED
        if effect.kind is EffectKind.SEND:
            within_tlp = http.is_loopback(effect.host) or self.case.info.tlp in (Tlp.CLEAR, Tlp.GREEN)
            return within_tlp and bool(
                allowing.rule.host or allowing.rule.definition or not http.is_private(effect.host)
            )
        if effect.kind is EffectKind.RUN:
            # What a program sends cannot be seen from here, so under RED a person looks at each command.
            words = prefixes.plain_words(effect.target) if self.case.info.tlp is not Tlp.RED else []
            paths = (resolved(part) for word in words[1:] for part in {word, word.partition("=")[2]} if part)
            return bool(words) and not any(self._is_guarded(path, rules) for path in paths)
        path = Path(effect.target)
        return allowing.names(path) or self._on_read(path) == _READ_ONLY

    def _is_guarded(self, path: Path, rules: list[Standing]) -> bool:
        on_paths = [each for each in rules if each.rule.path]
        return (
            sensitive.is_protected(path, self.home, self.case.folder)
            or sensitive.is_secret(path)
            or bool(_objections(Effect(EffectKind.WRITE, str(path)), on_paths))
        )

    def _granted(self, call: Call, effect: Effect) -> Ruling | None:
        if effect.kind is not EffectKind.SEND:
            return None
        grant = self.case.grants.last(
            "case_uid = ? AND conversation = ? AND destination = ?",
            [self.case.info.uid, call.conversation, grant_key(effect.host)],
        )
        if grant is None:
            return None
        return Ruling(Decision.ALLOW, "granted", "Its host is approved for the conversation.", grant.approver)

    def _default(self, effect: Effect) -> Ruling:
        match effect.kind:
            case EffectKind.READ:
                return self._on_read(Path(effect.target))
            case EffectKind.WRITE:
                if sensitive.is_protected(Path(effect.target), self.home, self.case.folder):
                    return Ruling(Decision.DENY, "protected_path", "Tools may not change a case's store or the app.")
                return Ruling(Decision.ASK, "changes_files", "It writes, moves or deletes a file.")
            case EffectKind.SEND:
                return self._on_send(effect.host)
            case EffectKind.QUERY:
                sending = self._on_send(effect.host)
                return sending if sending.decision is Decision.DENY else _OWN_SYSTEM
            case kind:
                return _WHATEVER_THE_TARGET[kind]

    def _on_send(self, host: str) -> Ruling:
        if http.is_loopback(host):
            return Ruling(Decision.ASK, "local_address", "It contacts a service on this computer.", grantable=True)
        if self.case.info.tlp is Tlp.RED:
            return Ruling(Decision.DENY, "tlp_red", "The case is TLP:RED, so nothing may leave this computer.")
        if http.is_private(host):
            return Ruling(Decision.ASK, "local_address", "It contacts a host on a private network.", grantable=True)
        return Ruling(Decision.ASK, "sends_data", "It sends data off this computer.", grantable=True)

    def _on_read(self, path: Path) -> Ruling:
        if store := sensitive.store_around(path):
            if store.samefile(self.case.folder):
                return _READ_ONLY
            return Ruling(Decision.ASK, "reads_other_case", "It reads from another case.")
        if any(sensitive.inside(path, own) for own in sensitive.own_places(self.home)):
            return Ruling(Decision.ASK, "reads_secret", "It reads Casework's own settings.")
        if sensitive.is_secret(path):
            return Ruling(Decision.ASK, "reads_secret", "It reads a file that may hold keys or credentials.")
        return _READ_ONLY


def _objections(effect: Effect, rules: list[Standing]) -> list[Ruling]:
    return [each.ruling for each in rules if each.ruling.decision is not Decision.ALLOW and each.touches(effect)]


def _weight(ruling: Ruling) -> tuple[int, bool, bool]:
    """Among equals, the one that a grant cannot answer, and then the one that says most."""
    return _STRICTNESS.index(ruling.decision), not ruling.grantable, ruling != _READ_ONLY
