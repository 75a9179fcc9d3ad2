"""Find what each attached file has around it: its siblings, and the collection that it is in. This reads no file."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from casework.logs.collections.clues import clues_by_root
from casework.logs.collections.layouts import FilePlace, places_of
from casework.logs.collections.siblings import siblings_among
from casework.logs.index.sources import SourceFile
from casework.logs.index.store import key_of


class AttachedCollection(Struct, frozen=True):
    """A collection that was attached as a folder."""

    # The path of its folder on the analyst's computer.
    folder: str
    # The kind of each file that shows facts about the host, and the file.
    clues: tuple[tuple[str, SourceFile], ...]
    key: str


class SourceSurroundings(Struct, frozen=True):
    """The other sources that decide how one is read."""

    siblings: Mapping[str, SourceFile] = {}
    place: FilePlace | None = None
    collection: AttachedCollection | None = None

    @property
    def identity(self) -> object:
        siblings = {suffix: file.sha256 for suffix, file in self.siblings.items()}
        return siblings, self.place, self.collection and self.collection.key


def surroundings_of(files: Sequence[SourceFile]) -> dict[str, SourceSurroundings]:
    """Return the surroundings of each file, by its id. Of two versions of a file, the later one counts for others."""
    groups: dict[str, list[tuple[str, SourceFile]]] = {}
    for file in files:
        base, name = _base_and_name(file)
        groups.setdefault(base, []).append((name, file))
    found = {}
    for base, group in groups.items():
        by_name = dict(group)
        places, siblings, collections = places_of(by_name), siblings_among(by_name), {}
        for root, named in clues_by_root(places).items():
            clues = tuple((kind, by_name[name]) for kind, name in named)
            key = key_of(base + root, [(kind, file.sha256) for kind, file in clues])
            collections[root] = AttachedCollection(base + root, clues, key)
        for name, file in group:
            own, place = {suffix: by_name[each] for suffix, each in siblings.get(name, {}).items()}, places.get(name)
            found[file.id] = SourceSurroundings(own, place, collections[place.root] if place else None)
    return found


def _base_and_name(file: SourceFile) -> tuple[str, str]:
    """Return the folder that a file was attached from, and its path below that.

    The source's name is not enough: two hosts' folders may both be called C, and a name that was taken gets a number.
    """
    name = file.attached_as or file.name
    folder, origin = name[: name.rfind("/") + 1], file.origin.replace("\\", "/")
    origin_folder = origin[: origin.rfind("/") + 1]
    if not origin or not origin_folder.endswith(folder):
        return "", name
    return origin_folder.removesuffix(folder), folder + origin.removeprefix(origin_folder)
