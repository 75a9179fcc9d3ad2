"""Give a tool the files inside an attached archive, under the policy and the limits of the archive itself."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from msgspec.structs import replace

from casework.integrations.definition import ToolContext
from casework.integrations.files.paths import ResolvedPath, expand_checked, locate, permit_secret_inside
from casework.logs.index.sources import source_file
from casework.logs.index.store import IndexStore
from casework.logs.members import ArchiveMember, find_members
from casework.records.errors import FileError
from casework.system import workers
from casework.system.home import Home
from casework.system.secret_files import holds_secret


@contextmanager
def one_file(context: ToolContext, path: str) -> Iterator[ResolvedPath]:
    """Yield the file that a path names. One in an archive is unpacked until the block ends. Raises `FileError`."""
    if not (named := locate(context.case, path)).inner:
        named.require(context.case)
        yield named
        return
    with members(context, named, copy=True) as found:
        same = [each for each in found if each.name == named.name]
        if broken := next((each for each in same or found if each.problem), None):
            raise FileError(f"{broken.name} is {broken.problem}. files__search reads whatever can be unpacked.")
        if not same:
            raise FileError(f"{named.name} is not one file. files__list gives the files in it.")
        if same[1:]:
            raise FileError(f"The archive has {len(same)} files named {named.name}. files__search reads them all.")
        yield _permitted(context, named, same)[0]


@contextmanager
def all_files(context: ToolContext, path: str) -> Iterator[tuple[list[ResolvedPath], list[str]]]:
    """Yield what `expand_checked` returns. Files in an archive are unpacked until the block ends."""
    if not (named := locate(context.case, path)).inner:
        yield expand_checked(context, path)
        return
    with members(context, named, copy=True) as found:
        yield _permitted(context, named, found), [f"{each.name} ({each.problem})" for each in found if each.problem]


@contextmanager
def members(context: ToolContext, named: ResolvedPath, *, copy: bool) -> Iterator[list[ArchiveMember]]:
    """Yield what `find_members` does for a source, or a path in one. Raises `FileError` if there is nothing."""
    found: list[ArchiveMember] = []
    archive = replace(named, name=named.name.removesuffix(named.inner), inner="")
    archive.require(context.case)
    with ExitStack() as stack:
        if archive.source:
            work = stack.enter_context(IndexStore(context.case, Home(context.home_folder)).working_folder())
            job = partial(find_members, source_file(context.case, archive.source, {}), named.name, copy, work)
            with context.extended_timeout():
                workers.stream(job, found.append, context.on_stop)
        if not found and named.inner:
            raise FileError(f"{archive.name} holds no {named.inner[1:]}. files__list gives the files in an archive.")
        if not found:
            raise FileError(f"{named.name} is neither a folder nor an attached archive with files in it.")
        yield found


def _permitted(context: ToolContext, named: ResolvedPath, found: list[ArchiveMember]) -> list[ResolvedPath]:
    outer = named.name.removesuffix(named.inner)
    files = [replace(named, name=x.name, location=x.copy, inner=x.name.removeprefix(outer)) for x in found if x.copy]
    if any(holds_secret(file.name, file.location) for file in files):
        permit_secret_inside(context, named)
    return files
