"""Define and parse the commands and their flags."""

import argparse
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from msgspec.structs import fields

from casework import __version__
from casework.records.exports import FORMATS
from casework.records.settings import ProviderName, Settings, SettingsOverrides
from casework.records.verification import UNSIGNED

_EPILOG = """\
With no command, the window opens. CASE is a case's folder, or its name under cases/.
Exit status: 0 completed, ok, empty or verified; 1 any other outcome; 2 wrong usage;
3 completed, but the evidence does not support the answer, or there was no answer."""


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="casework",
        description="An investigation assistant whose answers can be checked against saved evidence.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"casework {__version__}")
    parser.add_argument("--json", action="store_true", help="print one JSON value on standard output")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str, *positionals: str, handler: str = "") -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        # The handler is named in a string, so that a command imports only what it needs.
        sub.set_defaults(handler=handler or f"commands:{name}")
        for positional in positionals:
            sub.add_argument(positional, metavar=positional.upper())
        if name != "evidence":
            sub.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print one JSON value")
        return sub

    show = commands.add_parser("open", help="show bundles or cases in the window, or attach files there")
    show.add_argument("paths", nargs="*", metavar="PATH")

    demo = command("demo", "investigate the sample case, in the window if there is a display")
    demo.add_argument("--terminal", action="store_true", help="stay in the terminal")
    _add_model_flags(demo)

    ask = command("ask", "ask one question about a case", "case", "question")
    _add_call_flags(ask)
    ask.add_argument("--conversation", metavar="ID", help="go on with this conversation instead of a new one")
    for flag, state in (("--enable", "on"), ("--disable", "off")):
        ask.add_argument(
            flag, action="append", default=[], metavar="INTEGRATION", help=f"switch an integration {state}"
        )
    _add_model_flags(ask)

    _add_call_flags(command("call", "run one tool, with no model", "case", "tool", "arguments_json"))
    attach = command("attach", "add files, folders or saved results to a case as sources", "case")
    attach.add_argument("attach", nargs="+", type=Path, metavar="PATH_OR_ID", help="a path, or evidence such as E4")
    _add_option_flags(
        command("options", "show or change how a source is read", "case", "name", handler="options:parse_options")
    )
    command("sources", "list what each of a case's files was read as", "case", handler="logs:sources")
    command("record", "write an original record, read again from its source", "case", "ref", handler="logs:record")
    command(
        "incidents", "list the incidents of the last triage, the worst first", "case", handler="incidents:incidents"
    )
    _add_harmless_flags(
        command(
            "harmless", "list or change the alerts that are marked as harmless", "case", handler="incidents:harmless"
        )
    )
    command("calls", "list a case's execution records, oldest first", "case")
    command("evidence", "write a call's raw output, byte for byte", "case", "id")
    memory = command(
        "memory", "list a case's entities, findings, questions, events and to-dos", "case", handler="memory:memory"
    )
    memory.add_argument(
        "--clear-affected", action="append", default=[], metavar="ID", help="first clear this item's mark; repeats"
    )
    command("tools", "list every published tool")
    servers = command("servers", "connect to each MCP server and give its state", handler="setup:servers")
    servers.add_argument("--import", dest="source", type=Path, metavar="FILE", help="take over another program's")
    servers.add_argument("--sign-in", metavar="NAME", help="sign in to one through the browser")
    _add_setup_flags(command("setup", "list the lookups and the SIEM, or set one up", handler="setup:setup"))
    _add_rule_actions(command("rules", "list the sets of detection rules, or change them", handler="rules:rules"))
    command("doctor", "check the settings, keyring, model, servers and cases", handler="setup:doctor")
    _add_evaluation_flags(command("eval", "score a model on tasks with known answers", handler="evaluation:evaluate"))

    export = command("export", "write a case out", "case", handler="exports:export")
    export.add_argument("--format", required=True, choices=[*FORMATS, "bundle"])
    export.add_argument("--output", required=True, type=Path, metavar="PATH")
    export.add_argument("--force", action="store_true", help="replace a file that is not an earlier export")
    export.add_argument(
        "--with-chat", action="store_true", help="add the chat, the calls and the open items to a report"
    )
    export.add_argument(
        "--template", type=Path, metavar="PATH", help="a Word document with your styles, header and logo"
    )
    redact = command(
        "redact", "remove a secret, read from a prompt or standard input, from a case", "case", handler="exports:redact"
    )
    redact.add_argument("--reason", required=True, metavar="TEXT", help="why, for the record")
    verify = command("verify", "check a case or a bundle against its ledger", handler="exports:verify")
    verify.add_argument("case", metavar="CASE_OR_BUNDLE")
    opening = command("import", "open a bundle as a new case", handler="exports:import_bundle")
    opening.add_argument("bundle", type=Path, metavar="BUNDLE")
    for checking in (verify, opening):
        checking.add_argument(
            "--signer", type=_signer, metavar="FINGERPRINT", help=f"fail unless this key signed it; or {UNSIGNED}"
        )
        checking.add_argument("--head", type=_hash, metavar="HASH", help="fail unless its ledger ends with this hash")
    return parser.parse_args(arguments)


def overrides(options: argparse.Namespace) -> SettingsOverrides:
    return SettingsOverrides(**{field.name: getattr(options, field.name, None) for field in fields(SettingsOverrides)})


def _add_call_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--attach", action="append", default=[], type=Path, metavar="PATH", help="attach a file, a folder or evidence"
    )
    parser.add_argument("--approve", action="append", default=[], metavar="TOOL", help="approve this tool's calls")


def _add_harmless_flags(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "With neither --ref nor --program, every alert of the rule is marked. Triage again to see the effect."
    )
    parser.add_argument("rule", nargs="?", metavar="RULE_ID", help="mark this rule's alerts")
    parser.add_argument("--ref", default="", help="only its alert on this record, such as S3:1042")
    parser.add_argument("--program", default="", help="only its alerts on this program, by name or by whole path")
    parser.add_argument("--reason", default="", help="why they are harmless; required")
    parser.add_argument("--withdraw", metavar="ID", help="take a mark back")


def _add_option_flags(parser: argparse.ArgumentParser) -> None:
    parser.epilog = 'NAME is a source, an attached folder, or a path inside an archive. The value "" clears an option.'
    parser.add_argument("--year", help="the year in which a log with no years ends")
    parser.add_argument("--time-zone", metavar="ZONE", help="for times with no zone, such as Europe/Berlin")
    parser.add_argument("--date-order", metavar="FIRST", help="day or month, for dates such as 03/04/2026")
    parser.add_argument("--encoding", help="such as windows-1252")
    parser.add_argument("--clear", action="store_true", help="clear every option that is not given")


def _add_setup_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name", nargs="?", metavar="NAME", help=f"one of {', '.join(Settings().services)}; switches it on"
    )
    parser.add_argument("--off", action="store_true", help="switch it off instead")
    parser.add_argument("--address", help='where it is; "" for its usual address')
    keys = parser.add_mutually_exclusive_group()
    keys.add_argument("--key", action="store_true", help="read its key or password from a prompt or standard input")
    keys.add_argument("--forget-key", action="store_true", help="delete its key from the keyring")
    group = parser.add_argument_group("the SIEM")
    group.add_argument("--user", metavar="NAME", help="sign in with a password; without this, the key is an API key")
    group.add_argument("--ca-file", metavar="PATH", help="trust these certificates and no others")
    group.add_argument("--index", dest="indices", action="append", metavar="PATTERN", help="allow it; repeats")
    group.add_argument("--time-field", metavar="FIELD")


def _add_rule_actions(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    for name, summary in (
        ("add", "import a folder, a ZIP or one file of Sigma rules"),
        ("update", "download SigmaHQ's release"),
        ("show", "list a set's rules, and why any cannot be run"),
        ("remove", "delete an imported set"),
        ("on", "switch a set on"),
        ("off", "switch a set off"),
    ):
        action = actions.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        action.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print one JSON value")
        if name == "add":
            action.add_argument("path", type=Path, metavar="PATH")
            action.add_argument("--name", default="", metavar="SET", help="the set to make or replace")
        elif name != "update":
            action.add_argument("name", metavar="SET")


def _add_evaluation_flags(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--seed", type=_count, default=1, metavar="N", help="make the bundled tasks from this; 1 if none"
    )
    source.add_argument("--tasks", type=Path, metavar="FOLDER", help="run your own tasks instead")
    parser.add_argument("--only", action="append", default=[], metavar="NAME", help="a kind or a task; repeats")
    parser.add_argument("--list", action="store_true", help="list the tasks, and run none")
    parser.add_argument("--bare", action="store_true", help="also run them in a loop with no guidance or checks")
    parser.add_argument("--again", action="store_true", help="also run those that have a result")
    parser.add_argument("--output", type=Path, metavar="FOLDER", help="where results are kept, and compared")
    _add_model_flags(parser)


def _add_model_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("model and limits, in place of the settings")
    group.add_argument("--provider", choices=get_args(ProviderName))
    group.add_argument("--base-url", metavar="URL", help="the server; alone, it means --provider openai")
    group.add_argument("--model", metavar="NAME", help="the server's model, or a catalogue id or GGUF file")
    group.add_argument("--context-window", type=_count, metavar="TOKENS")
    group.add_argument("--max-steps", type=_count, metavar="N")
    group.add_argument("--time-budget", type=_seconds, metavar="SECONDS")


def _hash(text: str) -> str:
    if not re.fullmatch("[0-9a-f]{64}", digits := text.strip().lower()):
        raise argparse.ArgumentTypeError(f"{text!r} is not 64 hexadecimal digits, as export and verify print them")
    return digits


def _signer(text: str) -> str:
    return text if text == UNSIGNED else _hash(text)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
    return seconds
