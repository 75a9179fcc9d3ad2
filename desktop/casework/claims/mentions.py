"""Find the values in one statement that can be checked."""

import re
from collections.abc import Iterator

from msgspec import Struct

from casework.analysis import indicators, times
from casework.claims import numbers, terms, vocabulary
from casework.claims.numbers import NumberKind, StatedNumber
from casework.claims.statements import CODE, QUOTATION, Statement, StatementKind
from casework.claims.terms import SearchTerm

# Replaces each character of a value that has been found, so that no later rule reads it again.
MASK = "\ufffc"

_PATH = re.compile(
    r"(?<![\w/.:<\ufffc])(?:(?:~|\.{1,2})?/[\w.@%+~-]*[a-z][\w./@%+~=?&-]*|(?:[a-z]:|\\|%\w+%|hk[a-z_]+)\\[\w\\.$~{}-]+)",
    re.IGNORECASE,
)
_NETWORK = re.compile(r"(?<![\w.])(?:((?:\d{1,3}\.){3})(?:0/24|x)|((?:\d{1,3}\.){2})(?:0\.0/16|x\.x))\b")
_DOTTED = re.compile(r"(?<![\w.])\w[\w./-]{0,255}\.\w+")
_SHORT_HASH = re.compile(
    r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{8,}(?:(?:\.\.\.|…)[0-9a-f]*|(?<=\w{20})\b)", re.IGNORECASE
)
_TOKEN = re.compile(r"(?<![\w.-])[A-Za-z0-9][A-Za-z0-9.-]{3,180}(?<![.-])(?![\w-])")
# Names that are written in groups: a SID, a GUID, a hardware address, and a status code or id in hexadecimal.
_GROUPED = re.compile(
    r"(?<![\w:-])(?:s-1(?:-\d+)+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{2}(?:[:-][0-9a-f]{2}){5}"
    r"|0x[0-9a-f]+)(?![\w-]|:\w)",
    re.IGNORECASE,
)
# A host, a ticket or a serial number: a name with a long number, letters and digits in turns, a short hash, a version,
# or a name with several numbers, such as ip-10-9-8-7.
_IDENTIFIER = re.compile(
    r"[a-z][a-z-]*\d{4}[a-z0-9-]*|(?=.{8})[a-z-]*(?:\d+[a-z]+){2}[a-z0-9-]*|(?=.*\d)(?=.*[a-f])[0-9a-f]{8,}"
    r"|v?\d+\.\d+\.\d+(?:-\d[a-z0-9.-]*)?|[a-z][a-z0-9-]*(?:-\d+){3}[a-z0-9-]*",
    re.IGNORECASE,
)
# What names an item of the case, a standard, a technique or a period.
_STANDARD = re.compile(
    r"(?:[a-z]|ta|rfc|iso|iec|cwe|rsa|cp|ed|curve|windows|win|server|port|mid|pre|post|early|late)-?[\d-]+[a-z]?\d?",
    re.IGNORECASE,
)
_WORD = re.compile(r"(?<![\w'’-])[^\W\d_](?:[\w.-]*[^\W_])?(?![\w-])")
_MARKS = re.compile(r"""[*`"“”]|(?<![^\s(*])['‘_]+|['’_]+(?![\w/]|\.\w)""")
# An evidence id, a tool, or a word with an English ending.
_NO_NAME = re.compile(r"E\d+|\w+__\w+|[A-Za-z-]{3,}(?:ed|ing|ly|ion|ment|ity)")
_SHOWN_NUMBER = re.compile(r"\s*(?:\d+\| )?(?:\d+[:-] )?")
_IN_A_PLACE = re.compile(r" +(?:in [A-Z][a-z]|(?:local|(?:[A-Z][a-z]+ )?[A-Z][a-z]+) time\b)")
_NEAR_MINUTES = range(-10, 11)


class Mention(Struct, frozen=True):
    """One value in a statement, and the term with which to search for it."""

    kind: str
    # Offsets within the statement.
    start: int
    end: int
    value: str
    term: SearchTerm
    # Whether it might not be a claim. Such a value is left unmarked if it is not found.
    optional: bool = False
    # Other formats of the value that need a calculation, each with its note for the reader.
    derivations: tuple[tuple[SearchTerm, str], ...] = ()
    amount: StatedNumber | None = None

    @property
    def is_figure(self) -> bool:
        """Tell whether the value is a quantity, and not a name such as a port number."""
        return self.amount is not None and self.amount.kind is not NumberKind.IDENTIFIER


class StatementValues(Struct, frozen=True):
    """A statement and the values that were found in it."""

    statement: Statement
    mentions: list[Mention]
    # The statement's text with its values masked and its emphasis blanked.
    masked: str


def read(statement: Statement) -> StatementValues:
    masked = statement.text
    found: list[Mention] = []
    finders = (_listed_line, _verbatim, _grouped, _indicators, _times, _paths, _identifiers, _numbers, _names)
    for finder in finders:
        for mention in list(finder(masked, statement)):
            if MASK not in masked[mention.start : mention.end]:
                found.append(mention)
                masked = masked[: mention.start] + MASK * (mention.end - mention.start) + masked[mention.end :]
        if finder is _verbatim:
            masked = _MARKS.sub(lambda marks: " " * len(marks[0]), masked)
    return StatementValues(statement, sorted(found, key=lambda mention: mention.start), masked)


def _literal(kind: str, statement: Statement, start: int, end: int, *, optional: bool = False) -> Mention:
    value = statement.text[start:end]
    return Mention(kind, start, end, value, terms.phrase(value), optional)


def _listed_line(masked: str, statement: Statement) -> Iterator[Mention]:
    """Yield a line of a code block as one quotation if it holds a time, since it is then shown as a log record."""
    if statement.kind is StatementKind.LISTING and times.find(masked) and (shown := _SHOWN_NUMBER.match(masked)):
        yield _literal("quotation", statement, shown.end(), len(masked.rstrip()))


def _verbatim(masked: str, statement: Statement) -> Iterator[Mention]:
    if statement.kind is StatementKind.LISTING:
        return
    for kind, pattern in (("code", CODE), ("quotation", QUOTATION)):
        for match in pattern.finditer(masked):
            start, end = match.span(match.lastindex or 0)
            inside = masked[start:end].strip() if kind == "code" else masked[start:end].strip().rstrip(",.;")
            start = masked.index(inside, start)
            if not any(map(str.isalnum, inside)) or _is_another_kind(inside.strip("*`")):
                continue
            if shown := _SHOWN_NUMBER.match(inside):
                start, inside = start + shown.end(), inside[shown.end() :]
            figurative = bool(re.fullmatch("[a-z -]+", inside) and vocabulary.closes("figurative", masked[: start - 1]))
            is_path = _PATH.fullmatch(inside) or (" " not in inside and indicators.is_file_name(inside))
            is_translation = bool(vocabulary.closes("translation", masked[: start - 1]))
            optional = kind == "quotation" and (is_translation or (figurative and not inside.isalpha()))
            yield _literal("path" if is_path else kind, statement, start, start + len(inside), optional=optional)


def _is_another_kind(inside: str) -> bool:
    spans = [(each.start, each.end) for each in times.find(inside)]
    is_number = re.fullmatch(r"\d[\d,]*|E\d+", inside)
    return bool(is_number or spans == [(0, len(inside))] or indicators.parse(inside))


def _grouped(masked: str, statement: Statement) -> Iterator[Mention]:
    """Yield SIDs, GUIDs, hardware addresses and hexadecimal codes.

    This runs before the search for addresses, hashes and times, since a part of one can look like any of those.
    """
    for match in _GROUPED.finditer(masked) if statement.kind is not StatementKind.LISTING else ():
        is_in_a_path = re.search(r"[/\\]\S*$", masked[: match.start()]) or re.match(r"[.@]\w", masked[match.end() :])
        if not is_in_a_path:
            yield _literal("identifier", statement, *match.span())


def _indicators(masked: str, statement: Statement) -> Iterator[Mention]:
    for match in _NETWORK.finditer(masked):
        yield Mention("network", *match.span(), match[0], terms.stem(match[1] or match[2]))
    for found in indicators.find(masked):
        # A network of any other size also summarises addresses, so the evidence need not hold it.
        is_network = bool(re.match(r"/\d", masked[found.end :]))
        value = statement.text[found.start : found.end]
        yield Mention(found.kind.value, found.start, found.end, value, terms.indicator(found), is_network)
    for match in _SHORT_HASH.finditer(masked):
        yield _literal("hash", statement, *match.span())


def _times(masked: str, statement: Statement) -> Iterator[Mention]:
    for found in times.find(masked):
        moment, before = found.readings[0], masked[: found.start]
        derivations = []
        if moment.hour is not None:
            derivations.append((terms.time(found.readings, any_zone=True), "is in {}, in another time zone"))
        if moment.minute is not None and moment.second is None:
            nearby = _NEAR_MINUTES if vocabulary.closes("about", before) or before.endswith("~") else ()
            if nearby:
                derivations.append((terms.time([moment.plus(step) for step in nearby]), "is close to a time in {}"))
        is_round = moment.hour is not None and moment.second is None and (moment.minute or 0) % 15 == 0
        optional = is_round and (moment.minute is None or bool(vocabulary.closes("bound", before)))
        # The offset of a place is not known, so its local time cannot be calculated.
        optional = optional or bool(_IN_A_PLACE.match(masked, found.end))
        value = statement.text[found.start : found.end]
        yield Mention("time", found.start, found.end, value, terms.time(found.readings), optional, tuple(derivations))


def _paths(masked: str, statement: Statement) -> Iterator[Mention]:
    for match in _PATH.finditer(masked):
        yield _literal("path", statement, match.start(), match.start() + len(match[0].rstrip(".?")))
    for match in _DOTTED.finditer(masked):
        if indicators.is_file_name(match[0]):
            yield _literal("path", statement, *match.span())


def _identifiers(masked: str, statement: Statement) -> Iterator[Mention]:
    for match in _TOKEN.finditer(masked) if statement.kind is not StatementKind.LISTING else ():
        if _IDENTIFIER.fullmatch(match[0]) and not _STANDARD.fullmatch(match[0]):
            yield _literal("identifier", statement, *match.span())


def _numbers(masked: str, statement: Statement) -> Iterator[Mention]:
    if statement.kind is StatementKind.LISTING:
        return
    for start, end, amount in numbers.find(masked, statement.columns):
        prefix = re.search(r"([\w.-]+):$", statement.text[:start])
        if prefix and indicators.is_file_name(prefix[1]):
            # It is a line of that file, as in auth.log:42.
            continue
        kind = "count" if amount.kind is NumberKind.COUNT else "number"
        term = terms.number(int(amount.value))
        yield Mention(kind, start, end, statement.text[start:end], term, amount.may_be_a_label, amount=amount)


def _names(masked: str, statement: Statement) -> Iterator[Mention]:
    """Yield the account names in plain prose. Most are optional, since any word can be a name."""
    if statement.kind is StatementKind.LISTING:
        return
    last_end = None
    for match in _WORD.finditer(masked):
        word, before, after = match[0], masked[: match.start()], masked[match.end() :]
        if vocabulary.is_one("ordinary", word) or _NO_NAME.fullmatch(word):
            continue
        columns = statement.columns[before.count("|") :][:1]
        in_column = any(vocabulary.is_one("accounts", header) for header in columns) and before.rstrip().endswith("|")
        named = vocabulary.closes("account_before", re.sub(r"(?: named| called|:) *$", "", before))
        in_list = last_end is not None and re.fullmatch(r" *(?:,|,? +and|,? +or) *", masked[last_end : match.start()])
        certain = "_" in word or ((in_column or named) and _looks_like_a_name(word, after))
        hinted = vocabulary.closes("account_maybe_before", before) or vocabulary.opens("account_maybe_after", after)
        is_label = not before.strip(" |") and re.match(r" *(?:[:(|–—]|- )", after)
        if certain or named or in_column or in_list or hinted or is_label:
            last_end = match.end()
            yield _literal("name", statement, *match.span(), optional=not certain)


def _looks_like_a_name(word: str, after: str) -> bool:
    inflected = re.search("[^s]s$", word) or not word.islower()
    ends_phrase = re.match(r" *(?:[,.;)|]|$)", after) or re.match(r" +(?:from|at|on|was|\w+ed|ran|had|made)\b", after)
    return bool(ends_phrase and not inflected)
