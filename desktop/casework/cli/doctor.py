"""`casework doctor`."""

from argparse import Namespace

import msgspec

from casework.cli.terminal import print_json, printable
from casework.records.checkups import Health
from casework.records.wording import counted
from casework.workspace import Workspace
from casework.workspace.doctor import examine


async def doctor(workspace: Workspace, options: Namespace) -> int:
    checkups = await examine(workspace)
    faults = sum(each.state is Health.FAULT for each in checkups)
    if options.json:
        print_json({"ok": not faults, "checks": msgspec.to_builtins(checkups)})
    else:
        lines = [f"{each.state:<5}  {each.subject}: {each.text}" for each in checkups]
        print(printable("\n".join([*lines, f"Found {counted(faults, 'fault')}." if faults else "Nothing is wrong."])))
    return int(bool(faults))
