"""Matching a command against a rule's prefix: strictly to allow it, generously to hold it back."""

import re
import shlex
import shutil
import sys
from pathlib import Path, PurePath

from casework.system.files import resolved
from casework.system.paths import network_host

# Words and quoted text in which the shell has nothing to expand, redirect or chain.
if sys.platform == "win32":
    _PLAIN = re.compile(r'(?:[\w./\\:+@ =-]|"[\w./\\:+@ =,()-]*")+')
else:
    _PLAIN = re.compile(r"""(?:[\w./:,+@% =-]|'[^']*'|"[^"$`\\!]*")+""")
_BETWEEN_WORDS = re.compile(r"\$\{?IFS\}?|[\s(){}<>$`=,;&|]")
_QUOTING = re.compile(r"""\\\n|["'^]""")
_QUOTED_FOLDER = re.compile(r"""^["'][^"']*[/\\]""")
_SHORT_OPTIONS = re.compile(r"-[A-Za-z]+")


def plain_words(command: str) -> list[str]:
    """The words of one plain command whose program is found without the working folder's help. Otherwise none."""
    if not (command.isprintable() and _PLAIN.fullmatch(command)):
        return []
    words = shlex.split(command.replace("\\", "\\\\") if sys.platform == "win32" else command)
    found = shutil.which(words[0]) if words and "=" not in words[0] and not network_host(words[0]) else None
    return [found, *words[1:]] if found and Path(found).is_absolute() else []


def begins_with(command: str, prefix: str) -> bool:
    words, wanted = plain_words(command), plain_words(prefix)
    if not (words and wanted):
        return False
    # The name counts too: one file can act as many programs, by the name that it is called under.
    same_program = _name(words[0]) == _name(wanted[0]) and resolved(words[0]) == resolved(wanted[0])
    return same_program and words[1 : len(wanted)] == wanted[1:]


def mentions(command: str, prefix: str) -> bool:
    """Whether the prefix's program stands anywhere in the command, with its other words after it in any order."""
    for program, *arguments in filter(None, _readings(_QUOTED_FOLDER.sub("", prefix))):
        names, wanted = _names(program), _spread(arguments)
        for words in _readings(command):
            start = next((index for index, word in enumerate(words) if _names(word) & names), None)
            if start is not None and wanted <= _spread(words[start + 1 :]):
                return True
    return False


def _readings(text: str) -> list[list[str]]:
    """Every word, unquoted. A backslash is read both as an escape and as a path's separator."""
    bare = _QUOTING.sub("", text)
    readings = {bare.replace("\\", ""), bare.replace("\\", "/")}
    return [list(filter(None, _BETWEEN_WORDS.split(reading))) for reading in readings]


def _name(program: str | PurePath) -> str:
    return PurePath(program).name.casefold().removesuffix(".exe")


def _names(word: str) -> set[str]:
    found = None if network_host(word) else shutil.which(word)
    return {_name(word), _name(resolved(found))} if found else {_name(word)}


def _spread(words: list[str]) -> set[str]:
    """`-rf`, `-fr` and `-r -f` all come to the same."""
    return {
        piece.casefold()
        for word in words
        for piece in ([f"-{letter}" for letter in word[1:]] if _SHORT_OPTIONS.fullmatch(word) else [word])
    }
