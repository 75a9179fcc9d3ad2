"""Read the rules of sudo, as a record for each user or group that a rule names."""

import re
from collections.abc import Iterator, Mapping

from casework.logs.artefacts.unix_values import rooted_path, statements
from casework.logs.fields import Fields
from casework.logs.parser import LogFile, LogRecord, ParseResult, unparsed

_FORMAT = "sudoers"
_PLACE = re.compile(r"/sudoers(?:[._-][^/]*|\.d/[^/]+)?$")
# A number after the sign is a uid.
_COMMENT = re.compile(r"#(?!\d|include(?:dir)?\s)")
_LAST_COMMENT = re.compile(r"\s#(?!\d).*")
_SETTING = re.compile(r"Defaults[\s:@>!]|[#@]include(?:dir)?\s")
_ALL_HOSTS = re.compile(r"ALL\s*+=")
_ALIAS = re.compile(r"(User|Runas|Host|Cmnd|Cmd)_Alias\s")
_DEFINITION = re.compile(r"(?:_Alias\s|:)\s*+([A-Z][A-Z\d_]*+)\s*+=((?:\\.|[^:])*+)")
_ITEM = r'(?:"[^"]*+"|\\.|[^\s,="\\])++'
_LIST = rf"{_ITEM}(?:\s*+,\s*+{_ITEM})*+"
_RULE = re.compile(
    rf"(?P<who>{_LIST})\s++(?P<hosts>{_LIST})\s*+=\s*+(?:\((?P<runs_as>[^)]*+)\)\s*+)?"
    r"(?P<tags>(?:[A-Z_]++\s*+:\s*+)*+)(?P<commands>(?:[A-Z/!^]|sudoedit|list|sha\d).*)"
)
# A rule's text is repeated for each of its users, and an alias for each of its uses.
_MOST_NAMES, _LONGEST_SHARED = 1000, 8000


def recognise(log_file: LogFile) -> ParseResult | None:
    """Return the rules in a file, or None. Outside sudo's own places, all lines must fit and a rule must be typical."""
    if not (is_placed := _PLACE.search(rooted_path(log_file))) and not _ALL_HOSTS.search(log_file.head_text):
        return None
    lines = log_file.head_text.split("\n", 1000)[:-1]
    texts = [text for _, _, text in statements(enumerate(lines), _COMMENT)]
    rules = [_RULE.match(text) for text in texts if not (_SETTING.match(text) or _ALIAS.match(text))]
    if is_placed:
        fits = 2 * rules.count(None) <= len(texts)
    else:
        fits = all(rules) and any(rule and rule["hosts"] == "ALL" for rule in rules)
    return ParseResult(_FORMAT, _records(log_file)) if fits else None


def _records(log_file: LogFile) -> Iterator[LogRecord]:
    found = [(number, raw, _LAST_COMMENT.sub("", text)) for number, raw, text in statements(log_file.lines(), _COMMENT)]
    aliases = {
        (kind[1].replace("Cmd", "Cmnd"), name): value.strip()
        for _, _, text in found
        if (kind := _ALIAS.match(text))
        for name, value in _DEFINITION.findall(text)
    }
    for number, raw, text in found:
        if _SETTING.match(text) or _ALIAS.match(text):
            yield LogRecord(number, raw, {"kind": "setting", "setting": text, "line": number}, _FORMAT)
        elif rule := _RULE.match(text):
            for position, fields in enumerate(_grants(rule, aliases)):
                yield LogRecord(number, raw[:_LONGEST_SHARED] if position else raw, fields | {"line": number}, _FORMAT)
        else:
            yield unparsed(number, raw, "not a line of this format (sudoers)")


def _grants(rule: re.Match[str], aliases: Mapping[tuple[str, str], str]) -> Iterator[Fields]:
    shared = {
        "kind": "rule",
        "hosts": rule["hosts"][:_LONGEST_SHARED],
        "runs_as": (rule["runs_as"] or "root").strip()[:_LONGEST_SHARED],
        "commands": ", ".join(_expanded(rule["commands"], "Cmnd", aliases))[:_LONGEST_SHARED],
        "no_password": "NOPASSWD" in rule["tags"] + rule["commands"],
    }
    for name in _expanded(rule["who"], "User", aliases):
        who = name.replace('"', "").replace("\\ ", " ")
        # A name after ! is excepted from the rule.
        if not who.startswith("!"):
            yield shared | ({"group": who.lstrip("%:+")} if who.startswith(("%", "+")) else {"user": who})


def _expanded(listed: str, kind: str, aliases: Mapping[tuple[str, str], str]) -> list[str]:
    """Return the items of a list, with the members of each alias of this file in its place."""
    waiting, items, opened = listed.split(",")[::-1], list[str](), set[str]()
    while waiting:
        item = waiting.pop().strip()
        if (kind, item) in aliases and item not in opened and len(waiting) + len(items) + len(opened) < _MOST_NAMES:
            opened.add(item)
            waiting += aliases[kind, item].split(",", _MOST_NAMES)[::-1]
        else:
            items.append(item)
    return items
