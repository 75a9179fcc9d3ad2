"""Run one command. A stop by a signal is stored in the ledger, and every expected failure becomes a message."""

import asyncio
import logging
import os
import signal
import sys
from argparse import Namespace
from pkgutil import resolve_name

from casework.cli import json_output, parser
from casework.cli.terminal import print_json, tell
from casework.records.errors import CaseworkError, UsageError
from casework.workspace import Workspace
from casework.workspace.errors import logging_errors, unexpected

log = logging.getLogger(__name__)


def run_command(options: Namespace) -> int:
    """Run the command that the options name, and return its exit status."""
    try:
        with logging_errors(tell):
            status = asyncio.run(_run(options))
        sys.stdout.flush()
    except BrokenPipeError:
        # As after `| head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (CaseworkError, OSError, asyncio.CancelledError) as error:
        message = str(error) or "Stopped."
        tell(f"casework: {message}")
        if options.json:
            print_json(json_output.failure(options.command, message))
        return 2 if isinstance(error, UsageError) else 1
    return status


async def _run(options: Namespace) -> int:
    workspace = Workspace(parser.overrides(options))
    loop = asyncio.get_running_loop()
    command: asyncio.Task[int] = asyncio.create_task(
        resolve_name(f"casework.cli.{options.handler}")(workspace, options)
    )

    def interrupt() -> None:
        # A stopped turn still returns its record, so the command goes on to print it.
        if not workspace.stop_turns():
            command.cancel()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(interrupt))
    try:
        return await command
    except (CaseworkError, OSError):
        raise
    except Exception as error:
        log.exception("A command failed unexpectedly")
        raise CaseworkError(unexpected(error)) from error
    finally:
        await workspace.close()
