"""Which effects a standing rule speaks of. In doubt, a rule holds a call back and does not let it through."""

import os
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from casework.engine import prefixes
from casework.engine.sensitive import inside
from casework.records.calls import Decision, Effect, EffectKind, Ruling
from casework.records.settings import Rule
from casework.system import http
from casework.system.files import resolved

_ON_PATHS = (EffectKind.READ, EffectKind.WRITE)
_ON_HOSTS = (EffectKind.SEND, EffectKind.QUERY)
_ON_COMMANDS = (EffectKind.RUN, EffectKind.LOOK_UP)


class Standing(Struct, frozen=True, dict=True):
    """A rule for the called tool, as it stands at one judgement."""

    rule: Rule
    # Whether the tool that the rule names in `after` has yet to succeed.
    waiting: bool

    @property
    def ruling(self) -> Ruling:
        decision = Decision.DENY if self.waiting else self.rule.decision
        name = "prerequisite" if self.waiting else "standing_rule"
        return Ruling(decision, name, f"A standing rule says: {self.rule.sentence}")

    def touches(self, effect: Effect) -> bool:
        """Whether the effect may be one that the rule means."""
        if self.rule.path:
            target = Path(effect.target)
            # Moving a folder moves all that is below it.
            above = effect.kind is EffectKind.WRITE
            return effect.kind in _ON_PATHS and any(
                inside(target, path) or (above and inside(path, target)) for path in (self._path, self._unresolved)
            )
        if self.rule.command:
            return effect.kind in _ON_COMMANDS and prefixes.mentions(effect.target, self.rule.command)
        return self.covers(effect)

    def covers(self, effect: Effect) -> bool:
        """Whether the effect is certainly one that the rule means."""
        if self.rule.path:
            return effect.kind in _ON_PATHS and Path(effect.target).is_relative_to(self._path)
        if self.rule.command:
            return effect.kind in _ON_COMMANDS and prefixes.begins_with(effect.target, self.rule.command)
        if self.rule.host:
            return effect.kind in _ON_HOSTS and f".{effect.host}".endswith(f".{self._host}")
        return True

    def names(self, path: Path) -> bool:
        return bool(self.rule.path) and path == self._path

    @cached_property
    def _path(self) -> Path:
        return resolved(self.rule.path)

    @cached_property
    def _unresolved(self) -> Path:
        return Path(os.path.normpath(Path(self.rule.path).expanduser()))

    @cached_property
    def _host(self) -> str:
        return http.canonical_host(self.rule.host)
