"""Read the XML of scheduled tasks, as one record for each action."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

import webencodings

from casework.logs.artefacts.entries import result_of, whole_file
from casework.logs.artefacts.windows_values import command_line, full_path, program_of
from casework.logs.fields import Fields
from casework.logs.parser import LoadContext, LogFile, ParseResult

_SECTION = r"<(?:RegistrationInfo|Triggers|Principals|Settings|Actions)\b"
_BEFORE_TASK, _BEFORE_SECTION = re.compile(r"(?=<Task[\s>])"), re.compile(f"(?={_SECTION})")
_START = re.compile(
    r"(?:\s++|<\?[^<>]*+>|<!--[^<>]*+>|<Tasks>)*+<Task(?:\s[^<>]*?/mit/task|(?:\s[^<>]*+)?>\s*+"
    f"{_SECTION})"
)
# An export keeps the declaration of UTF-16 in any encoding, and `schtasks /query /xml` repeats it for each task.
_DECLARATION = re.compile(r"<\?xml\s[^<>]*+>")
_IN_TASKS_FOLDER = re.compile(r"(?i)/(?:System32|SysWOW64)/Tasks(?:_Migrated)?(/.+)")
_TRIGGER_DETAILS = {
    "StartBoundary": "from",
    "EndBoundary": "until",
    "Repetition/Interval": "every",
    "ScheduleByDay/DaysInterval": "days apart:",
    "ScheduleByWeek/WeeksInterval": "weeks apart:",
    "Delay": "after",
    "UserId": "of",
    "StateChange": "on",
    "Subscription": "on",
}


def recognise(log_file: LogFile) -> ParseResult | None:
    if not _START.match(log_file.head_text):
        return None
    text = webencodings.decode(whole_file(log_file), log_file.context.encoding)[0]
    return result_of(log_file, "scheduled_task", _entries(log_file, text))


def _entries(log_file: LogFile, text: str) -> Iterator[Fields]:
    if "\ufffd" in text:
        log_file.context.note("Some bytes are not text, and show as \ufffd (set encoding, such as windows-1252).")
    for task in _tasks(_DECLARATION.sub("", text).rstrip("\0\x1a"), log_file.context):
        shared = _task_fields(log_file, task)
        for number, action in enumerate(task.findall("{*}Actions/*") or [Element("")], 1):
            yield shared | {"action_number": number} | _action_fields(action)


def _tasks(text: str, context: LoadContext) -> Iterator[Element]:
    """Yield each task. In a damaged text each section of each task is parsed alone, so that an error costs only one."""
    root, is_whole = _parsed(text)
    if is_whole:
        yield from root.findall("{*}Task") + root.findall("{*}Tasks/{*}Task")
        return
    context.damaged += 1
    for piece in _BEFORE_TASK.split(text)[1:]:
        task = Element("Task")
        task.extend([each for section in _BEFORE_SECTION.split(piece)[1:] for each in _parsed(section)[0]])
        yield task


def _parsed(text: str) -> tuple[Element, bool]:
    """Return an element that holds the text's elements up to any error, and whether there was none."""
    outer = (builder := TreeBuilder()).start("outer", {})
    try:
        XMLParser(target=builder).feed(f"<text>{text}</text>")
    except ParseError:
        return outer[0], False
    return outer[0], True


def _task_fields(log_file: LogFile, task: Element) -> Fields:
    uri, stored = _text(task, "RegistrationInfo/URI"), _IN_TASKS_FOLDER.search(log_file.known_path)
    account = _text(task, "Principals/Principal/UserId")
    triggers = task.findall("{*}Triggers/*")
    return {
        # Windows names a task by its file, and whoever registers it may write any URI.
        "task": stored[1].replace("/", "\\") if stored else uri or log_file.known_path.rpartition("/")[2],
        "uri": uri,
        "registered": _text(task, "RegistrationInfo/Date"),
        "author": _text(task, "RegistrationInfo/Author"),
        "description": _text(task, "RegistrationInfo/Description"),
        "runs_as": account and (log_file.collection.account(account) or account),
        "group": _text(task, "Principals/Principal/GroupId"),
        "run_level": _text(task, "Principals/Principal/RunLevel"),
        "logon_type": _text(task, "Principals/Principal/LogonType"),
        "enabled": _is_enabled(task, "Settings/Enabled"),
        "hidden": _text(task, "Settings/Hidden") in ("true", "1"),
        "triggers": [_described(trigger) for trigger in triggers],
    }


def _action_fields(action: Element) -> Fields:
    program, arguments = _text(action, "Command"), _text(action, "Arguments")
    # Some installers put the whole command line where the program belongs.
    is_line = any(sign in program for sign in ('"', " /", " -"))
    return {
        "action_type": _name(action),
        "program": program_of(program) if is_line else full_path(program),
        "arguments": arguments,
        "command": f"{program} {arguments}".strip() if is_line else command_line(program, arguments),
        "working_directory": _text(action, "WorkingDirectory"),
        "class_id": _text(action, "ClassId"),
        "data": _text(action, "Data"),
    }


def _described(trigger: Element) -> str:
    details = [f"{word} {text}" for path, word in _TRIGGER_DETAILS.items() if (text := _text(trigger, path))]
    state = [] if _is_enabled(trigger, "Enabled") else ["(disabled)"]
    return " ".join([_name(trigger).removesuffix("Trigger"), *details, *state])


def _is_enabled(element: Element, path: str) -> bool:
    return _text(element, path) not in ("false", "0")


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _text(element: Element, path: str) -> str:
    return element.findtext("{*}" + path.replace("/", "/{*}"), "").strip()
