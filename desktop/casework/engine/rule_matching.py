"""Match saved rules against effects. An uncertain match counts for ask and deny rules, never for allow rules."""

import os
import re
import shlex
import shutil
import sys
from functools import cached_property
from pathlib import Path, PurePath

from msgspec import Struct

from casework.engine.protected_paths import inside
from casework.records.calls import Decision, Effect, EffectKind, PolicyDecision
from casework.records.settings import SavedRule
from casework.system import http
from casework.system.files import resolved
from casework.system.paths import network_host
from casework.system.programs import find_program

# Words and quoted text in which the shell has nothing to expand, redirect or chain.
if sys.platform == "win32":
    _PLAIN = re.compile(r'(?:[\w./\\:+@ =-]|"[\w./\\:+@ =,()-]*")+')
else:
    _PLAIN = re.compile(r"""(?:[\w./:,+@% =-]|'[^']*'|"[^"$`\\!]*")+""")
_BETWEEN_WORDS = re.compile(r"\$\{?IFS\}?|[\s(){}<>$`=,;&|]")
_QUOTING = re.compile(r"""\\\n|["'^]""")
_QUOTED_FOLDER = re.compile(r"""^["'][^"']*[/\\]""")
_SHORT_OPTIONS = re.compile(r"-[A-Za-z]+")
_ON_PATHS = (EffectKind.READ, EffectKind.WRITE)
_ON_HOSTS = (EffectKind.SEND, EffectKind.QUERY)
_ON_COMMANDS = (EffectKind.RUN, EffectKind.LOOK_UP)


def plain_words(command: str) -> list[str]:
    """Return the words of one plain command, with the program as an absolute path.

    Return [] if the shell would expand, redirect or chain anything, or if the program is not found or depends on the
    working folder.
    """
    if not (command.isprintable() and _PLAIN.fullmatch(command)):
        return []
    words = shlex.split(command.replace("\\", "\\\\") if sys.platform == "win32" else command)
    # Unlike `find_program`, this also finds a program of that name in the working folder on Windows.
    found = shutil.which(words[0]) if words and "=" not in words[0] and not network_host(words[0]) else None
    return [found, *words[1:]] if found and Path(found).is_absolute() else []


def begins_with(command: str, prefix: str) -> bool:
    """Return whether the command is certain to run the prefix's program with the prefix's words first."""
    words, wanted = plain_words(command), plain_words(prefix)
    if not (words and wanted):
        return False
    # The name counts too: one file can act as many programs, by the name that it is called under.
    same_program = _name(words[0]) == _name(wanted[0]) and resolved(words[0]) == resolved(wanted[0])
    return same_program and words[1 : len(wanted)] == wanted[1:]


def mentions(command: str, prefix: str) -> bool:
    """Return whether the prefix's program is anywhere in the command, with its other words after it in any order."""
    for program, *arguments in filter(None, _word_lists(_QUOTED_FOLDER.sub("", prefix))):
        names, wanted = _names(program), _split_options(arguments)
        for words in _word_lists(command):
            start = next((index for index, word in enumerate(words) if _names(word) & names), None)
            if start is not None and wanted <= _split_options(words[start + 1 :]):
                return True
    return False


def _word_lists(text: str) -> list[list[str]]:
    """Return the unquoted words, once with a backslash read as an escape and once as a path separator."""
    bare = _QUOTING.sub("", text)
    variants = {bare.replace("\\", ""), bare.replace("\\", "/")}
    return [list(filter(None, _BETWEEN_WORDS.split(variant))) for variant in variants]


def _name(program: str | PurePath) -> str:
    return PurePath(program).name.casefold().removesuffix(".exe")


def _names(word: str) -> set[str]:
    found = None if network_host(word) else find_program(word)
    return {_name(word), _name(resolved(found))} if found else {_name(word)}


def _split_options(words: list[str]) -> set[str]:
    """Return the case-folded words with short options split, so that `-rf`, `-fr` and `-r -f` are equal."""
    return {
        piece.casefold()
        for word in words
        for piece in ([f"-{letter}" for letter in word[1:]] if _SHORT_OPTIONS.fullmatch(word) else [word])
    }


class RuleMatcher(Struct, frozen=True, dict=True):
    """Matches one saved rule for the called tool against effects. It is made anew for each policy decision."""

    rule: SavedRule
    # Whether the tool that the rule names in `after` has yet to succeed.
    waiting: bool

    @property
    def policy_decision(self) -> PolicyDecision:
        decision = Decision.DENY if self.waiting else self.rule.decision
        name = "prerequisite" if self.waiting else "standing_rule"
        return PolicyDecision(decision, name, f"A saved rule says: {self.rule.sentence}")

    def may_match(self, effect: Effect) -> bool:
        """Return whether the rule may apply to the effect. Ask and deny rules use this."""
        if self.rule.path:
            target = Path(effect.target)
            # Moving a folder moves all that is below it.
            above = effect.kind is EffectKind.WRITE
            return effect.kind in _ON_PATHS and any(
                inside(target, path) or (above and inside(path, target)) for path in (self._path, self._unresolved)
            )
        if self.rule.command:
            return effect.kind in _ON_COMMANDS and mentions(effect.target, self.rule.command)
        return self.certainly_matches(effect)

    def certainly_matches(self, effect: Effect) -> bool:
        """Return whether the rule certainly applies to the effect. Allow rules use this."""
        if self.rule.path:
            return effect.kind in _ON_PATHS and Path(effect.target).is_relative_to(self._path)
        if self.rule.command:
            return effect.kind in _ON_COMMANDS and begins_with(effect.target, self.rule.command)
        if self.rule.host:
            return effect.kind in _ON_HOSTS and f".{effect.host}".endswith(f".{self._host}")
        return True

    def names(self, path: Path) -> bool:
        """Return whether the rule is for exactly this path, and not for a folder above it."""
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
