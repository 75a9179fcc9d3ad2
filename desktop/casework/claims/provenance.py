"""Decide how much of a call's output is evidence, and how much only repeats the model's own words."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import PureWindowsPath
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from casework.claims import vocabulary
from casework.claims.terms import fold
from casework.claims.tool_traits import ToolTraits, traits_of
from casework.records.calls import Call, EffectKind

_QUOTED = r"""'[^']*'|"(?:[^"\\$`]|\\.|\$(?!\())*\""""
_SEGMENT = re.compile(rf"(?:{_QUOTED}|\$(?!\()|[^;&|\n`$])+")
_HERE = re.compile(r"<<<.*|<<-?\s*['\"]?(\w+)(?s:.*?)\n\s*\1\b")
_REDIRECTION = re.compile(r"(?:>|\btee(?: -a)? )\s*['\"]?([^\s'\";&|>]+)")
_PRINTED = re.compile(r"""\bprintf?\b[^"};]*"[^};]*|\bs([/#|]).*?\1.*?\1""")
_CONDITION = re.compile(
    r"\b(?:where|having|when|on|group by|order by|limit)\b(?:'[^']*'|(?!\b(?:select|union|then|as|from)\b)[^'])*"
    r"|\bin ?\((?:'[^']*'|[\d, ])*\)|\bcount\(1\)",
    re.IGNORECASE,
)
_LONG_WORD = re.compile(r"""[^\s'"\\,;()<>]{8,}""")


class Provenance(Struct, frozen=True):
    """What the model put into a call, and whether its output may support a claim. The texts are case-folded."""

    # Why the output supports nothing, as the end of a sentence about the call, or "".
    excluded_because: str = ""
    # All that the model sent.
    sent: str = ""
    # The part of it that the tool was made to print.
    echoed: str = ""
    # The part of it that was searched for, and so comes back only if it is there.
    searched_for: str = ""
    # The files that it worked on.
    paths: str = ""
    # What it decoded or converted. The result is evidence only if each of these is.
    premises: tuple[str, ...] = ()
    # Whether it lists values apart from the lines that held them.
    extracts: bool = False
    # What marks a line about a value that was not found, and one that only repeats input. See `tools.toml`.
    not_found_mark: str = ""
    not_sought_mark: str = ""
    # What marks a line that repeats the request beside its own results.
    request_mark: str = ""


class ModelWrittenFile(Struct, frozen=True):
    """A file that the model wrote."""

    name: str
    sha256: str | None
    text: str


def files_written_by(call: Call) -> Iterator[ModelWrittenFile]:
    """Yield the files whose text the model wrote in this call."""
    arguments, traits = arguments_of(call), traits_of(call.tool)
    if traits.writes_to and traits.writes and call.status.succeeded:
        path, text = str(arguments.get(traits.writes_to)), str(arguments.get(traits.writes))
        yield ModelWrittenFile(_name(path), call.sha256, _folded(text))
    elif traits.command and call.sha256:
        command = str(arguments.get(traits.command))
        if echoed := _of_command(command).echoed:
            yield from (ModelWrittenFile(_name(target), None, echoed) for target in _REDIRECTION.findall(command))


def provenance_of(call: Call, files: Sequence[ModelWrittenFile]) -> Provenance:
    """Return the provenance of a call. `files` are those that the model wrote before it."""
    arguments, traits = arguments_of(call), traits_of(call.tool)
    found = _of_arguments(traits, arguments)
    sent = _folded("\n".join(_strings(arguments)) or call.arguments_raw)
    if not call.status.succeeded:
        return Provenance(f"which has the status {call.status}", sent)
    own = {file.sha256 for file in files}
    if call.reads and call.size and all(read.sha256 in own for read in call.reads):
        return Provenance("which reads a file that the assistant wrote", sent)
    opened = [read.path for read in call.reads] + [each.target for each in call.effects if each.kind is EffectKind.READ]
    paths = _folded("\n".join([found.paths, *opened, *(str(arguments.get(key, "")) for key in traits.paths)]))
    named, hashes = set(re.split(r"[\s/\\'\"<>;|]+", paths)), {read.sha256 for read in call.reads}
    written = "\n".join(file.text for file in files if file.name in named or file.sha256 in hashes)
    return replace(found, sent=f"{sent}\n{written}", echoed=f"{found.echoed}\n{written}", paths=paths)


def ends_in_search(call: Call) -> bool:
    """Tell whether a call is a command whose exit status is that of a search, and which hides no error message."""
    argument = traits_of(call.tool).command
    command = str(arguments_of(call).get(argument, "")) if argument else ""
    segments = _SEGMENT.findall(command)
    is_plain = not re.search(r">|&&|\s-[a-z]*s|--no-messages", re.sub(_QUOTED, "", re.sub(r"^cd \S+ &&", "", command)))
    return bool(segments) and is_plain and vocabulary.is_one("greps", _program(_words(segments[-1])))


def grep_patterns(command: str) -> list[str]:
    """Return the first operand of each search in a shell command."""
    searches = (
        words for words in map(_words, _SEGMENT.findall(command)) if vocabulary.is_one("greps", _program(words))
    )
    operands = (re.findall(rf"{_QUOTED}|\S+", " ".join(words[1:])) for words in searches)
    return [next((word.strip("'\"") for word in each if word[0] != "-"), "") for each in operands]


def filter_as_sql(arguments: dict[str, Any]) -> str:
    """Return the filter of a measure as the conditions of a query, so that both are read in one way."""
    where = arguments.get("where")
    tests = [(f"{name} like", f"%{arguments[name]}%") for name in ("text",) if arguments.get(name)]
    tests += [("timestamp >", str(arguments[name])) for name in ("after", "before") if arguments.get(name)]
    choices = []
    for column, wanted in where.items() if isinstance(where, dict) else ():
        values = [str(each).replace("'", " ") for each in (wanted if isinstance(wanted, list) else [wanted])]
        operators = (
            "!=" if x[:1] in "!<>" else "like" if "*" in x or column in ("anywhere", "text") else "=" for x in values
        )
        each = [f"{column} {test} '{x.replace('*', '%')}'" for test, x in zip(operators, values, strict=True)]
        choices.append(each[0] if len(each) == 1 else f"({' or '.join(each)})")
    return "where " + " and ".join([*choices, *(f"{test} '{value}'" for test, value in tests)])


def copied(own: Provenance, origin: Provenance) -> Provenance:
    """Return the provenance of a call that read the output of another call."""
    excluded_because = own.excluded_because or (
        origin.excluded_because and f"a copy of evidence {origin.excluded_because}"
    )
    sent, searched_for = f"{own.sent}\n{origin.sent}", f"{own.searched_for}\n{origin.searched_for}"
    if (origin.not_found_mark or origin.request_mark) and (own.extracts or own.echoed.strip()):
        excluded_because = excluded_because or "which may list values that were looked for and not found"
    if own.extracts:
        # Without its line, a value that was found cannot be told from one that was only repeated.
        return replace(
            origin,
            excluded_because=excluded_because,
            sent=sent,
            echoed=f"{origin.echoed}\n{origin.sent}",
            searched_for="",
        )
    return replace(origin, excluded_because=excluded_because, sent=sent, searched_for=searched_for)


def _of_arguments(traits: ToolTraits, arguments: dict[str, Any]) -> Provenance:
    if traits.writes or traits.own_words:
        return Provenance("which holds the assistant's own words")
    if traits.command:
        return _of_command(str(arguments.get(traits.command)))
    if traits.not_found_mark:
        return Provenance(not_found_mark=traits.not_found_mark, not_sought_mark=traits.not_sought_mark)
    if traits.echoes:
        return _of_decoding(traits, arguments)
    if traits.request_mark:
        return Provenance(searched_for=_folded(filter_as_sql(arguments)), request_mark=traits.request_mark)
    if isinstance(sql := arguments.get(traits.sql), str):
        conditions = " ".join(found[0] for found in _CONDITION.finditer(sql))
        excluded_because = (
            "" if re.search(r"\bfrom\s+[\"(\w]", sql, re.IGNORECASE) else "which only repeats its own query"
        )
        return Provenance(excluded_because, echoed=_folded(_CONDITION.sub(" ", sql)), searched_for=_folded(conditions))
    return Provenance(searched_for=_folded(str(arguments.get(traits.searches_for, ""))))


def _of_decoding(traits: ToolTraits, arguments: dict[str, Any]) -> Provenance:
    echoed = _folded("\n".join(str(value) for key, value in arguments.items() if key in traits.echoes))
    text = fold(str(arguments.get(traits.decodes, ""))).strip() if traits.decodes else ""
    # Word by word, since spacing and quoting differ between a log and a copy of it.
    premises = tuple(dict.fromkeys(_LONG_WORD.findall(text) or [text])) if text else ()
    return Provenance(echoed=echoed, premises=premises, extracts=True)


def _of_command(command: str) -> Provenance:
    echoed = [found[0] for found in _HERE.finditer(command)]
    searched_for, paths = [], []
    for segment in _SEGMENT.findall(_HERE.sub("", command)):
        words = _words(segment)
        program = _program(words)
        if vocabulary.is_one("writers", program) or re.match(r"\s*(?:\w+=|for )", segment):
            echoed.append(segment)
        elif words:
            echoed += [found[0] for found in _PRINTED.finditer(segment)]
            operands = [word for word in re.findall(rf"{_QUOTED}|\S+", " ".join(words[1:])) if word[0] != "-"]
            if searches := vocabulary.is_one("searchers", program):
                searched_for.append(segment)
            # A search's first operand is its pattern, however much it looks like a path.
            paths += operands[searches:]
    return Provenance(
        echoed=_folded("\n".join(echoed)), searched_for=_folded("\n".join(searched_for)), paths="\n".join(paths)
    )


def _words(segment: str) -> list[str]:
    """Split one command of a pipeline, starting from the name of its program."""
    return re.sub(r"^(?:[\s({]|\w+=\S*|(?:sudo|env|do|then|else|command|\S*sh -c)\s+['\"]?)*", "", segment).split()


def _program(words: list[str]) -> str:
    return _name(words[0]).removesuffix(".exe") if words else ""


def arguments_of(call: Call) -> dict[str, Any]:
    try:
        parsed = json.loads(call.arguments_raw)
    except (ValueError, RecursionError):
        return {}
    return parsed if isinstance(parsed, dict) else {}


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)
    else:
        yield str(value)


def _name(path: str) -> str:
    # A Windows path takes either slash.
    return PureWindowsPath(path).name.lower()


def _folded(text: str) -> str:
    """Case-fold a text. If it has the escapes of a regular expression, add a copy without them."""
    folded = fold(text)
    plain = re.sub(r"\\b|\\(?=\W)", "", folded)
    return folded if plain == folded else f"{folded}\n{plain}"
