"""Decide from a call's effects whether it runs, needs approval or is denied."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from casework.engine import protected_paths, rule_matching
from casework.engine.read_access import ReadAccess, folder_key, imported_calls, secret_key
from casework.engine.rule_matching import RuleMatcher
from casework.records.calls import Author, Call, CallStatus, Decision, Effect, EffectKind, PolicyDecision
from casework.records.cases import Tlp
from casework.records.formatting import shortened, visible
from casework.records.settings import Settings
from casework.store.case import Case
from casework.system import http
from casework.system.home import Home
from casework.system.paths import has_wildcard, network_host, resolved_offline
from casework.system.secret_files import may_hold_secret

_STRICTNESS = [Decision.ALLOW, Decision.ASK, Decision.DENY]
_READ_ONLY = PolicyDecision(Decision.ALLOW, "read_only", "It only reads.")
_OWN_SYSTEM = PolicyDecision(Decision.ALLOW, "own_system", "It only queries a system that you set up.")
_REDEFINED = PolicyDecision(
    Decision.ASK, "server_tool_changed", "Its definition has changed since you marked it as safe."
)
_OUTSIDE_CASE = PolicyDecision(
    Decision.ASK,
    "reads_outside_case",
    "It reads a folder that you have not attached or named. Approving lets the model read that folder's files in this "
    "conversation.",
)
_ATTACHED_SECRET = PolicyDecision(
    Decision.ASK,
    "reads_secret",
    "The model would be shown a source that may hold keys or passwords. Approving allows that in this conversation.",
)
_REDACTED_ORIGINAL = replace(
    _ATTACHED_SECRET, reason="It reads the original of a source from which you redacted a secret."
)
_NO_EFFECT = Effect(EffectKind.READ_CASE, "")
_DEFAULTS_BY_KIND = {
    EffectKind.READ_CASE: _READ_ONLY,
    EffectKind.ASK_PERSON: _READ_ONLY,
    EffectKind.READ_OTHER_CASES: PolicyDecision(Decision.ASK, "reads_other_case", "It searches your other cases."),
    EffectKind.WRITE_MEMORY: PolicyDecision(
        Decision.ALLOW, "writes_memory", "It writes to this case's memory, which keeps history."
    ),
    EffectKind.LOOK_UP: PolicyDecision(Decision.ALLOW, "system_lookup", "It is a listed read-only lookup."),
    EffectKind.RUN: PolicyDecision(
        Decision.ASK, "runs_command", "It runs a program, which can do anything that you can."
    ),
    EffectKind.SERVER: PolicyDecision(
        Decision.ASK, "server_tool", "It is a server's tool that you have not marked as safe."
    ),
}


def grant_key(host: str) -> str:
    """Return the grant that approves sends to a host."""
    return f"host:{host}"


class Policy(Struct, frozen=True):
    """Applies the defaults, the saved rules, the grants and the TLP level of one case to a call."""

    home: Home
    case: Case
    settings: Callable[[], Settings]

    def decide(self, call: Call, effects: Sequence[Effect]) -> PolicyDecision:
        """Return the strictest of the decisions on each effect, under the current rules and TLP level."""
        rules, access = self._rules_for(call), ReadAccess(self.case, call.conversation)
        all_effects = [*(effects or [_NO_EFFECT]), *self._secrets_in_evidence(effects)]
        decisions = [self._decide_effect(call, effect, rules, access) for effect in all_effects]
        strictest = max(decisions, key=_strictness_key)
        if not strictest.grants:
            return strictest
        asking = [decision for decision in decisions if decision.grants]
        reason = " ".join(dict.fromkeys(decision.reason for decision in asking))
        return replace(strictest, reason=reason, grants=tuple(sorted({key for each in asking for key in each.grants})))

    def _secrets_in_evidence(self, effects: Sequence[Effect]) -> Iterator[Effect]:
        """Yield the reads of attached secrets that made the evidence which these effects read."""
        for effect in effects:
            earlier = self.case.calls.find(effect.target) if effect.kind is EffectKind.READ_CASE else None
            seen = set()
            while earlier and earlier.id not in seen:
                seen.add(earlier.id)
                if earlier.size:
                    yield from (each for each in earlier.effects if each.secret)
                earlier = self.case.calls.find(earlier.origin) if earlier.origin else None

    def _rules_for(self, call: Call) -> list[RuleMatcher]:
        rules = [
            RuleMatcher(rule, waiting=bool(rule.after) and not self._has_succeeded(rule.after, call.conversation))
            for rule in self.settings().rules
            if rule.tool in ("", call.tool)
        ]
        return [each for each in rules if not (each.waiting and each.rule.decision is Decision.DENY)]

    def _has_succeeded(self, tool: str, conversation: str | None) -> bool:
        imported = imported_calls(self.case)
        condition = "conversation IS ? AND tool = ? AND status IN (?, ?) AND number > ?"
        return bool(self.case.calls.count(condition, [conversation, tool, CallStatus.OK, CallStatus.EMPTY, imported]))

    def _decide_effect(
        self, call: Call, effect: Effect, rules: list[RuleMatcher], access: ReadAccess
    ) -> PolicyDecision:
        default = self._on_read(call, effect, access) if effect.kind is EffectKind.READ else self._default(effect)
        if default.decision is Decision.DENY:
            return default
        if restrictions := _ask_and_deny_decisions(effect, rules):
            return max(restrictions, key=_strictness_key)
        if default.decision is Decision.ALLOW:
            return default
        for each in rules:
            if (
                each.policy_decision.decision is Decision.ALLOW
                and each.certainly_matches(effect)
                and self._rule_can_allow(each, effect, rules)
            ):
                return each.policy_decision
        if effect.kind is EffectKind.SERVER and any(
            each.rule.definition not in ("", effect.definition) for each in rules
        ):
            return _REDEFINED
        return self._granted(call, effect) or default

    def _rule_can_allow(self, allowing: RuleMatcher, effect: Effect, rules: list[RuleMatcher]) -> bool:
        """Return whether an allow rule removes the question. For some it must name the exact path or host."""
        if effect.kind is EffectKind.READ_OTHER_CASES:
            return False
        if effect.kind is EffectKind.SERVER:
            # As with a command, Casework cannot see what a local server sends on.
            return allowing.rule.definition == effect.definition and self.case.info.tlp is not Tlp.RED
        if effect.kind is EffectKind.SEND:
            within_tlp = http.is_loopback(effect.host) or self.case.info.tlp in (Tlp.CLEAR, Tlp.GREEN)
            return within_tlp and bool(
                allowing.rule.host or allowing.rule.definition or not http.is_private(effect.host)
            )
        if effect.kind is EffectKind.RUN:
            # Casework cannot see what a program sends, so under TLP:RED the analyst approves each command.
            words = rule_matching.plain_words(effect.target) if self.case.info.tlp is not Tlp.RED else []
            paths = (resolved_offline(part) for word in words[1:] for part in {word, word.partition("=")[2]} if part)
            return bool(words) and not any(self._is_guarded(path, rules) for path in paths)
        path = Path(effect.target)
        return allowing.names(path) or not (effect.secret or self._always_asks(path))

    def _is_guarded(self, path: Path, rules: list[RuleMatcher]) -> bool:
        on_paths = [each for each in rules if each.rule.path]
        return (
            bool(network_host(path))
            or protected_paths.is_protected(path, self.home, self.case.folder)
            or may_hold_secret(path)
            or bool(_ask_and_deny_decisions(Effect(EffectKind.WRITE, str(path)), on_paths))
        )

    def _granted(self, call: Call, effect: Effect) -> PolicyDecision | None:
        if effect.kind is not EffectKind.SEND:
            return None
        grant = self.case.grants.last(
            "case_uid = ? AND conversation = ? AND destination = ?",
            [self.case.info.uid, call.conversation, grant_key(effect.host)],
        )
        if grant is None:
            return None
        return PolicyDecision(Decision.ALLOW, "granted", "Its host is approved for the conversation.", grant.approver)

    def _default(self, effect: Effect) -> PolicyDecision:
        match effect.kind:
            case EffectKind.WRITE:
                if protected_paths.is_protected(Path(effect.target), self.home, self.case.folder):
                    return PolicyDecision(
                        Decision.DENY, "protected_path", "Tools may not change a case's store or the app."
                    )
                return PolicyDecision(Decision.ASK, "changes_files", "It writes, moves or deletes a file.")
            case EffectKind.SEND:
                return self._on_send(effect.host)
            case EffectKind.QUERY:
                sending = self._on_send(effect.host)
                return sending if sending.decision is Decision.DENY else _OWN_SYSTEM
            case kind:
                return _DEFAULTS_BY_KIND[kind]

    def _on_send(self, host: str) -> PolicyDecision:
        if http.is_loopback(host):
            return PolicyDecision(
                Decision.ASK, "local_address", "It contacts a service on this computer.", grantable=True
            )
        if self.case.info.tlp is Tlp.RED:
            return PolicyDecision(Decision.DENY, "tlp_red", "The case is TLP:RED, so nothing may leave this computer.")
        if http.is_private(host):
            return PolicyDecision(
                Decision.ASK, "local_address", "It contacts a host on a private network.", grantable=True
            )
        return PolicyDecision(Decision.ASK, "sends_data", "It sends data off this computer.", grantable=True)

    def _on_read(self, call: Call, effect: Effect, access: ReadAccess) -> PolicyDecision:
        if effect.attached or effect.secret:
            key = secret_key(effect.target)
            asks = effect.secret and call.reaches_model and not access.has(key)
            return replace(_ATTACHED_SECRET, grants=(key,)) if asks else _READ_ONLY
        path = Path(effect.target)
        if guard := self._always_asks(path):
            return guard
        if call.reaches_model and access.was_redacted(path) and not access.has(secret_key(effect.target)):
            return replace(_REDACTED_ORIGINAL, grants=(secret_key(effect.target),))
        if call.asked_by is not Author.MODEL or access.covers(path) or _is_missing(path):
            return _READ_ONLY
        in_this_case = protected_paths.store_around(path) is not None
        return _READ_ONLY if in_this_case else replace(_OUTSIDE_CASE, grants=(folder_key(path),))

    def _always_asks(self, path: Path) -> PolicyDecision | None:
        """Return the decision for a path that always asks, such as a key or another case, or None for any other."""
        if store := protected_paths.store_around(path):
            if store.samefile(self.case.folder):
                return None
            return PolicyDecision(Decision.ASK, "reads_other_case", "It reads from another case.")
        if any(protected_paths.inside(path, own) for own in protected_paths.own_paths(self.home)):
            return PolicyDecision(Decision.ASK, "reads_secret", "It reads Casework's own settings.")
        if may_hold_secret(path):
            reason = f"It reads {visible(shortened(path.name, 80))}, which may hold keys or credentials."
            return PolicyDecision(Decision.ASK, "reads_secret", reason)
        return None


def _is_missing(path: Path) -> bool:
    """Return whether a path does not exist. That needs no question: the call fails, and lists the sources."""
    return not (network_host(path) or has_wildcard(str(path)) or os.path.lexists(path))


def _ask_and_deny_decisions(effect: Effect, rules: list[RuleMatcher]) -> list[PolicyDecision]:
    return [
        each.policy_decision
        for each in rules
        if each.policy_decision.decision is not Decision.ALLOW and each.may_match(effect)
    ]


def _strictness_key(decision: PolicyDecision) -> tuple[int, int, bool]:
    """Return a sort key: strictness, then whether no grant can answer it, then whether its reason is specific."""
    hard_to_answer = 0 if decision.grants else 1 if decision.grantable else 2
    return (
        _STRICTNESS.index(decision.decision),
        hard_to_answer,
        decision.rule not in (_READ_ONLY.rule, _OUTSIDE_CASE.rule),
    )
