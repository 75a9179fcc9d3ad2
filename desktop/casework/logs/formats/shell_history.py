"""Read the history of bash, zsh, fish or PowerShell, and the output of `history`, as one record for each command."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from casework.logs.fields import Fields
from casework.logs.parser import LogFile, LogRecord, ParseResult, unparsed
from casework.system.files import blocks

_MOST_LINES = 2000
_NAME = re.compile(
    r"(?i)(?:(?P<user>[^/]*[^/._-])\.|[^/]*[._-])??(?:(?P<shell>bash|zsh|fish|ash|ksh|sh)[_-]history|(?P<zsh>zhistory)"
    r"|(?:ConsoleHost|ServerRemoteHost|(?:Visual Studio Code|Windows PowerShell ISE|Default) Host)_history)"
    r"(?:[._-][^/]*)?"
)
# Only where a shell keeps its history, since the analyst's own home may lie further up the path.
_HOME = re.compile(
    r"(?i)(?:^|/)(?:(?:home|Users)/([^/]+)|(root))/"
    r"(?:\.local/share/fish/|\.\w+_sessions/|(?:AppData|\.local)/.*/PSReadLine/)?[^/]+$"
)
# Each program that hosts PowerShell names its history after itself.
_IN_POWERSHELL_FOLDER = re.compile(r"(?i)(?:^|/)PSReadLine/[^/]+_history\.txt$")
# macOS keeps a history for each terminal window. The other two are the usual files of zsh's first set-up and of tcsh.
_OTHER_PLACES = re.compile(
    r"(?:^|/)\.(?:(?P<shell>bash|zsh)_sessions/[^/]+\.history(?:new)?|(?P<zsh>histfile)|history)$"
)
# tcsh writes a plus sign before the time.
_BASH_MARK = re.compile(r"#\+?\d{9,10}\s*")
_FISH_MARK = re.compile(r"- cmd: ")
_ZSH_MARK = re.compile(r": *\d{9,10}:\d+;")
_NUMBERED = re.compile(r" *\d{1,7}[ *] ")
_LISTS_ITSELF = re.compile(r"[\d\]] +history\b.*\s*$")
_LISTED_TIME = r"(?:\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{2,4})[ T]\d\d:\d\d(?::\d\d)?(?:Z|[+-]\d\d:?\d\d)?"
_ENTRIES = {
    "bash": re.compile(r"(?:#\+?(?P<time>\d{9,10})\s*\n)?(?P<command>.*)", re.DOTALL),
    "zsh": re.compile(r"(?:: *(?P<time>\d{9,10}):(?P<seconds>\d+);)?(?P<command>.*)", re.DOTALL),
    "fish": re.compile(r"- cmd: (?P<command>[^\n]*)(?:\n +when: (?P<time>\d+))?.*", re.DOTALL),
    "listing": re.compile(rf"(?: *\d+[ *] +(?:\[?(?P<time>{_LISTED_TIME})\]?:? +)?)?(?P<command>.*)", re.DOTALL),
}
# What ends a line of a command that goes on, in the shells that mark it.
_GOES_ON = {"zsh": "\\", "powershell": "`"}
_ZSH_ESCAPE = re.compile(rb"\x83(.)")
_FISH_ESCAPE = re.compile(r"\\([\\n])")


def recognise(log_file: LogFile) -> ParseResult | None:
    """Return the commands of a history, or None. One with no marks can only be known by its file's name."""
    path = log_file.known_path
    named = _NAME.fullmatch(path.rpartition("/")[2])
    shell = named and (named["shell"] or ("zsh" if named["zsh"] else "powershell")).lower()
    shell = shell or (_IN_POWERSHELL_FOLDER.search(path) and "powershell")
    if placed := _OTHER_PLACES.search(path):
        shell = placed["shell"] or ("zsh" if placed["zsh"] else "sh")
    is_named = "history" in path.rpartition("/")[2].lower()
    form = None if shell == "powershell" else _marked_form(log_file, is_named=is_named)
    # A table or JSON with such a name is a tool's export of a history.
    if not form and (not shell or re.search(r"(?i)\.(?:csv|tsv|jsonl?)(?:\.\w+)?$", path)):
        return None
    home = _HOME.search(path) if shell else None
    user = (named and named["user"]) or (home and (home[1] or home[2])) or (log_file.original_path and log_file.owner)
    shared = {"user": user or None, "shell": shell if placed or form in (None, "listing") else form}
    name = "powershell_history" if shell == "powershell" else "shell_history"
    return ParseResult(name, _records(log_file, name, form or shell or "", shared), by_line=True)


def _marked_form(log_file: LogFile, *, is_named: bool) -> str | None:
    """Return the form that the first lines show. Marks may begin only where someone turned them on."""
    lines = log_file.sample
    for form, mark in (("bash", _BASH_MARK.fullmatch), ("zsh", _ZSH_MARK.match), ("fish", _FISH_MARK.match)):
        marks = sum(1 for line in lines if mark(line))
        if marks and (is_named or 4 * marks >= len(lines) or (marks > 1 and mark(lines[0]))):
            return form
    # Other files have numbered lines too, so a listing needs its name, or the command that made it at its end.
    is_history = is_named or _LISTS_ITSELF.search(log_file.head_text[-200:])
    return "listing" if is_history and log_file.most_lines_match(_NUMBERED.match) else None


def _records(log_file: LogFile, format_name: str, form: str, shared: Fields) -> Iterator[LogRecord]:
    pattern = _ENTRIES.get(form, _ENTRIES["bash"])
    for number, lines in _entries(log_file, form):
        raw = "\n".join(lines).rstrip()
        if not raw or _BASH_MARK.fullmatch(raw):
            if raw:
                log_file.context.skip_line("with a time and no command")
        elif found := pattern.fullmatch(raw.replace("\r\n", "\n").lstrip("\0")):
            fields = shared | found.groupdict()
            fields["command"] = _unescaped(fields["command"], form).strip()
            yield LogRecord(number, raw, fields, format_name)
        else:
            yield unparsed(number, raw, "not a line of this format (shell history)")


def _entries(log_file: LogFile, form: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the number of each command's first line, and its lines."""
    first, lines = 1, list[str]()
    for number, line in log_file.lines(_zsh_blocks if form == "zsh" else blocks):
        if lines and (len(lines) >= _MOST_LINES or not _continues(form, lines[-1].rstrip("\r"), line)):
            yield first, lines
            first, lines = number, []
        lines.append(line)
    yield first, lines


def _zsh_blocks(stream: BinaryIO) -> Iterator[bytes]:
    """Yield blocks of whole lines, with the bytes that zsh escapes put back. A line that is UTF-8 already is kept."""
    for block in blocks(stream):
        yield b"\n".join(map(_zsh_line, (block + stream.readline(len(block))).split(b"\n")))


def _zsh_line(line: bytes) -> bytes:
    plain = _ZSH_ESCAPE.sub(lambda found: bytes([found[1][0] ^ 0x20]), line)
    return (
        plain if "\ufffd" in line.decode(errors="replace") and "\ufffd" not in plain.decode(errors="replace") else line
    )


def _continues(form: str, before: str, line: str) -> bool:
    """Return whether a line belongs to the same command as the line before it.

    In bash, a time covers only the next line: a shell that writes no times may have added the lines after that.
    """
    if form == "fish":
        return not _FISH_MARK.match(line)
    if form == "listing":
        return bool(before.strip()) and not _NUMBERED.match(line)
    if form in _GOES_ON:
        return before.endswith(_GOES_ON[form]) and not _ZSH_MARK.match(line)
    return bool(_BASH_MARK.fullmatch(before) or before.endswith("\\")) and not _BASH_MARK.fullmatch(line)


def _unescaped(command: str, form: str) -> str:
    if form == "fish":
        return _FISH_ESCAPE.sub(lambda found: "\n" if found[1] == "n" else "\\", command)
    return command.replace(f"{_GOES_ON[form]}\n", "\n") if form in _GOES_ON else command
