"""The `rules` command, which lists and changes the sets of detection rules."""

from argparse import Namespace

import msgspec

from casework.cli.prompts import TerminalPrompter
from casework.cli.terminal import TerminalDisplay, print_json, printable, tell
from casework.records.detection import SIGMAHQ_RULES, RuleSetInfo, RuleState, RuleStatus
from casework.records.formatting import counted, visible
from casework.workspace import Workspace

_MOST_PROBLEMS = 20


async def rules(workspace: Workspace, options: Namespace) -> int:
    registry = workspace.rule_sets
    match options.action:
        case "add":
            return _show_new(await registry.add(options.path, options.name), options)
        case "update":
            prompter = TerminalPrompter(workspace.analyst, (), TerminalDisplay(live_text=False))
            return _show_new(await registry.update(prompter.confirm), options)
        case "show":
            statuses = await registry.statuses(options.name)
            _show(statuses, [_status_line(each) for each in statuses], options)
            return 0
        case "remove":
            registry.remove(options.name)
        case "on" | "off":
            registry.switch(options.name, on=options.action == "on")
    infos = await registry.infos()
    lines = [line for info in infos for line in _set_lines(info)]
    if all(info.name != SIGMAHQ_RULES for info in infos):
        lines.append("SigmaHQ's rules are not here. Get them with: casework rules update")
    _show(infos, lines, options)
    return 0


def _show_new(info: RuleSetInfo, options: Namespace) -> int:
    invalid = [each for each in info.problems if each.state is RuleState.INVALID]
    for each in invalid[:_MOST_PROBLEMS]:
        tell(f"Warning: {visible(each.file)}: {each.reason}")
    _show(info, _set_lines(info), options)
    return 0


def _show(value: object, lines: list[str], options: Namespace) -> None:
    if options.json:
        print_json(msgspec.to_builtins(value))
    else:
        print(printable("\n".join(lines)))


def _set_lines(info: RuleSetInfo) -> list[str]:
    details = [
        counted(info.rules, "rule"),
        "on" if info.on else "off",
        info.version and f"version {info.version}",
        info.sha256 and f"SHA-256 {info.sha256[:12]}",
        visible(info.origin),
    ]
    lines = [f"{info.name:<11} {'; '.join(filter(None, details))}"]
    if info.licence:
        lines.append(f"{'':<11} {info.licence}")
    if info.problems:
        lines.append(f"{'':<11} {len(info.problems):,} more cannot be run. See why: casework rules show {info.name}")
    return lines


def _status_line(status: RuleStatus) -> str:
    author = f", by {status.author}" if status.author else ""
    return visible(f"{status.state:<9} {status.file}  {status.title}{author}  {status.reason}".rstrip())
