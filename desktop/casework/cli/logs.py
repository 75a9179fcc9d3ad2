"""The commands `casework sources` and `casework record`."""

import base64
import sys
from argparse import Namespace
from typing import Any

from casework.cli.terminal import TerminalDisplay, print_json, printable, tell
from casework.records.coverage import FileCoverage
from casework.records.formatting import counted, visible
from casework.records.updates import Emit
from casework.workspace import Workspace, in_thread
from casework.workspace.logs import CaseLogs


async def sources(workspace: Workspace, options: Namespace) -> int:
    display = TerminalDisplay(live_text=False)
    coverage = await CaseLogs(workspace, workspace.open_named(options.case)).coverage(_progress(display))
    display.settle()
    files = sorted(coverage.files, key=lambda file: file.shown_name)
    if options.json:
        print_json([_source_json(file) for file in files])
    elif files:
        print("\n".join(visible(line) for file in files for line in _source_lines(file)))
        tell(f"{counted(len(files), 'file')}, {coverage.extent}.")
    else:
        print("This case has no sources yet.")
    return 0


async def record(workspace: Workspace, options: Namespace) -> int:
    display = TerminalDisplay(live_text=False)
    original = await CaseLogs(workspace, workspace.open_named(options.case)).original(options.ref, _progress(display))
    display.settle()
    content, text = original.content, original.content.decode(errors="replace")
    if options.json:
        where = {"ref": original.ref, "source": original.source, "sha256": original.sha256, "record": original.record}
        print_json(where | {"text": text, "base64": base64.b64encode(content).decode()})
    elif sys.stdout.isatty():
        print(printable(text.rstrip("\r\n")))
    else:

        def copy() -> None:
            with open(sys.stdout.fileno(), "wb", closefd=False) as output:
                output.write(content)

        # On a thread, so that a signal still ends the command when the reader has stopped reading.
        await in_thread(copy)
    return 0


def _progress(display: TerminalDisplay) -> Emit:
    return display if sys.stderr.isatty() else lambda _: None


def _source_json(file: FileCoverage) -> dict[str, Any]:
    return {
        "name": file.name,
        "ref": file.ref or None,
        "host": file.collected and file.collected.host,
        "original_path": (file.collected and file.collected.path) or None,
        "format": file.formats[0].format if file.formats else None,
        "formats": {each.format: each.records for each in file.formats},
        "records": file.records,
        "first": file.first,
        "last": file.last,
        "unread": file.skipped.text if file.skipped else None,
        **{
            count: sum(getattr(each, count) for each in file.formats) for count in ("unparsed", "untimed", "duplicates")
        },
        "partial": file.partial,
        "notes": [note.text for note in file.caveats],
    }


def _source_lines(file: FileCoverage) -> list[str]:
    place = file.collected
    name = f"{place.path} on {place.host}" if place and place.path else file.name
    if file.skipped:
        return [f"{file.ref:<7} {name}: not read. The file is {file.skipped.text.removesuffix('.')}."]
    return [f"{file.ref:<7} {name}: {file.extent}", *(f"{'':<10}{note.text}" for note in file.caveats)]
