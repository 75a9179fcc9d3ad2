"""The commands that export, verify, import and redact. Each returns its exit status."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from casework.cli.secret_input import read_secret
from casework.cli.terminal import print_json, printable, tell
from casework.records.errors import CaseworkError, DiskFullError, UsageError
from casework.records.exports import FORMATS, ExistingFileError, ExportOptions
from casework.records.formatting import counted
from casework.records.verification import INTACT_BUT_UNSIGNED, ExpectedSeal, Verification
from casework.workspace import Workspace, exports


async def export(workspace: Workspace, options: Namespace) -> int:
    if options.template and options.format != "docx":
        raise UsageError("--template is only for --format docx.")
    if options.with_chat and not (options.format in FORMATS and FORMATS[options.format].is_report):
        raise UsageError("--with-chat is only for the report: pdf, docx, html or markdown.")
    case, is_incomplete = workspace.open_named(options.case), False
    try:
        if options.format in FORMATS:
            wanted = ExportOptions(options.with_chat, options.template and options.template.absolute())
            made = await exports.render(workspace, case, FORMATS[options.format], wanted)
            await exports.save(workspace, case, made, options.output, force=options.force)
            found = replace(made.verification, notes=(*made.verification.notes, *made.rendering.omissions))
            is_incomplete = made.is_incomplete
        else:
            found = await exports.export_bundle(workspace, case, options.output, force=options.force)
    except ExistingFileError as error:
        raise UsageError(f"{error} Choose another name, or add --force to replace it.") from error
    outcome = f"Wrote {options.output}{'' if found.ok else ', marked as NOT verified'}"
    _report(found, outcome, options, path=str(options.output), format=options.format)
    return 0 if found.ok and not is_incomplete else 1


async def verify(workspace: Workspace, options: Namespace) -> int:
    try:
        found = await _verify(workspace, options.case, ExpectedSeal(options.signer, options.head))
    except (UsageError, DiskFullError):
        raise
    except CaseworkError as error:
        found = Verification(problems=(str(error),))
    intact = INTACT_BUT_UNSIGNED if found.signed is False else "Verified"
    _report(found, intact if found.ok else "NOT verified", options)
    return 0 if found.ok else 1


async def import_bundle(workspace: Workspace, options: Namespace) -> int:
    case = await exports.import_bundle(workspace, options.bundle, ExpectedSeal(options.signer, options.head))
    notice = case.notices()[-1]
    tell(notice.text if notice.details["fingerprint"] else f"{INTACT_BUT_UNSIGNED}. {notice.text}")
    if options.json:
        print_json({"case": str(case.folder), "fingerprint": notice.details["fingerprint"] or None})
    else:
        print(printable(str(case.folder)))
    return 0


async def redact(workspace: Workspace, options: Namespace) -> int:
    case = workspace.open_named(options.case)
    if not (secret := await read_secret("The secret to redact: ")).strip():
        raise UsageError("No secret was given. Type it at the prompt, or send it to standard input.")
    result = await exports.redact(workspace, case, secret, options.reason)
    if options.json:
        notice = result.notice.text if result.notice else None
        print_json(
            {"ok": result.complete, "notice": notice, "still_held": result.still_held, "unchecked": result.unchecked}
        )
    else:
        print(printable("\n".join([f"{result.headline}.", *result.lines])))
    return 0 if result.complete else 1


async def _verify(workspace: Workspace, text: str, expected: ExpectedSeal) -> Verification:
    if not Path(text).is_file():
        return await exports.verify_case(workspace, workspace.library.locate(text), expected)
    if any(entry.folder.name == text for entry in workspace.cases()):
        raise UsageError(f"{text} is both a file here and the name of a case. Give the whole path.")
    return await exports.verify_bundle(workspace, Path(text), expected)


def _report(found: Verification, outcome: str, options: Namespace, **more: Any) -> None:
    if options.json:
        if found.ok and found.signed is False:
            tell(f"{INTACT_BUT_UNSIGNED}.")
        print_json({"ok": found.ok, **msgspec.to_builtins(found), **more})
        for note in found.notes:
            tell(f"Note: {note}")
        return
    lines = [f"{outcome}: {counted(found.entries, 'ledger entry', 'ledger entries')}."]
    if found.head:
        lines.append(f"Head: entry {found.head.seq}, hash {found.head.hash}")
    if found.fingerprint:
        lines.append(f"Signer's fingerprint: {found.fingerprint}")
    lines += [f"Problem: {problem}" for problem in found.problems] + [f"Note: {note}" for note in found.notes]
    print(printable("\n".join(lines)))
