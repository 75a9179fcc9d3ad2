"""The entry point. It starts the window, the command line, or one of Casework's own child processes."""

import gc
import io
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from casework.system.subprocesses import CHILD_FLAG

if TYPE_CHECKING:
    from argparse import Namespace

# In the packaged app, the module that tells Qt where its plugins are.
QT_HOOK = "pyi_rth_pyside6"
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
# These are named in strings, so that a child process imports only what it needs.
_CHILDREN = {
    "worker": ("casework.system.workers", "serve"),
    "supervisor": ("casework.system.process_supervisor", "supervise_command"),
    "server-supervisor": ("casework.system.process_supervisor", "supervise_server"),
    "model": ("casework.providers.embedded.server", "serve"),
}


def main() -> int:
    arguments = sys.argv[1:]
    if arguments[:1] == [CHILD_FLAG]:
        module, function = _CHILDREN[arguments[1]]
        return int(getattr(import_module(module), function)())

    # Start-up makes many objects and no garbage, so frequent collections would waste time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    from casework.cli import parser

    _prepare_output()
    options = parser.parse(arguments)
    if options.command in (None, "open") or (
        options.command == "demo" and _has_display() and not (options.terminal or options.json)
    ):
        return _open_window(options)

    from casework.cli.main import run_command

    return run_command(options)


def _prepare_output() -> None:
    """Write UTF-8 to a file or a pipe, and escape what a terminal cannot show.

    Windows would otherwise use its old code page, which lacks most of the world's letters.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_chosen = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=None if is_chosen else "utf-8", errors="backslashreplace")


def _open_window(options: "Namespace") -> int:
    from casework.cli import parser
    from casework.records.errors import CaseworkError
    from casework.records.settings import SettingsOverrides
    from casework.system.home import Home
    from casework.system.single_instance import LaunchRequest, SingleInstance

    if not (_has_display() or os.environ.get("QT_QPA_PLATFORM")):
        print("There is no display to open the window on. See casework --help for the command line.", file=sys.stderr)
        return 1
    overrides, paths = parser.overrides(options), getattr(options, "paths", [])
    launch_request = LaunchRequest(
        options.command == "demo", tuple(os.fsencode(Path(path).absolute()) for path in paths)
    )
    # A window that is already open cannot use this run's model or limits, so such a run gets its own window.
    single_instance = None if overrides != SettingsOverrides() else SingleInstance(Home.locate().locks)
    try:
        if single_instance and not single_instance.acquire_or_forward(launch_request):
            return 0
    except (CaseworkError, OSError) as error:
        print(f"casework: {error}", file=sys.stderr)
        return 1
    # The window's event loop collects garbage itself, and there is none before it runs.
    gc.disable()
    # Once Qt is loaded it reads the source of every module that is imported, so the layers below come first.
    import_module("casework.workspace")
    if getattr(sys, "frozen", False):
        import_module(QT_HOOK)
    from casework.ui.app import run_window

    return run_window(overrides, launch_request, single_instance)


def _has_display() -> bool:
    return sys.platform in ("win32", "darwin") or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


if __name__ == "__main__":
    sys.exit(main())
