"""The `casework options` command, which shows or changes how a source is read."""

from argparse import Namespace

import msgspec
from msgspec.structs import asdict, fields

from casework.cli.memory import recheck_findings
from casework.cli.terminal import print_json, tell
from casework.records.formatting import visible
from casework.records.logs import ParseOptions
from casework.workspace import Workspace
from casework.workspace.logs import CaseLogs


async def parse_options(workspace: Workspace, options: Namespace) -> int:
    case, names = workspace.open_named(options.case), [field.name for field in fields(ParseOptions)]
    given = dict.fromkeys(names, "") if options.clear else {}
    given |= {name: value for name in names if (value := getattr(options, name)) is not None}
    if any(given.values()):
        await CaseLogs(workspace, case).require_path(options.name)
    change = await case.set_parse_options(options.name, given, workspace.analyst)
    if given:
        await recheck_findings(workspace, case)
    in_force = await case.parse_options(options.name)
    if options.json:
        rows = [{"name": name} | {k: v or None for k, v in asdict(each).items()} for name, each in in_force.items()]
        done = msgspec.to_builtins(change)
        print_json({"options": rows, "changed": done.pop("sources"), **done})
        return 0
    for name, each in in_force.items():
        values = " ".join(f"{option}={value}" for option, value in asdict(each).items() if value)
        print(visible(f"{name}  {values or '(no options given)'}"))
    if given:
        tell(change.summary)
    return 0
