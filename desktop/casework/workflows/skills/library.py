"""Find the skills on this computer, and save those that the analyst writes."""

import shutil
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from casework.records.errors import ConflictError, FileError, UsageError
from casework.records.interfaces import Integration
from casework.records.workflows import Skill, SkillOrigin
from casework.store.case import Case
from casework.system.files import explain, make_private_folder, replacing, resolved, stamp
from casework.system.home import Home, resource, resource_text, shared_skills
from casework.workflows.skills import files, tools


class SkillLibrary:
    """The analyst's own skills, the shared ones and the bundled ones. Of two with one name, the first is used."""

    def __init__(self, home: Home, switched_off: Callable[[], Collection[str]]) -> None:
        self._own = home.skills
        self._switched_off = switched_off
        self._parsed: dict[Path, tuple[object, Skill]] = {}
        self._found: list[Skill] | None = None
        self._integrations: list[Integration[Case]] = []

    def integrations(self) -> list[Integration[Case]]:
        if self._found is None:
            self.read()
        return self._integrations

    def read(self) -> list[Skill]:
        """Return every skill as it is on disk now, including those that cannot be used."""
        roots = {
            SkillOrigin.OWN: self._own,
            SkillOrigin.SHARED: shared_skills(),
            SkillOrigin.BUNDLED: resource("skills"),
        }
        off, found, first = self._switched_off(), [], dict[str, Skill]()
        for origin, root in roots.items():
            for folder in _folders(root):
                skill = replace(self._skill(folder, origin), on=folder.name not in off)
                if not skill.problem and first.setdefault(skill.name, skill) is not skill:
                    skill = replace(skill, problem=f"The skill of that name in {first[skill.name].folder} is used.")
                found.append(skill)
        if found != self._found:
            self._found, self._integrations = found, tools.integrations([each for each in found if each.usable])
        return found

    def text(self, skill: Skill | None) -> str:
        """Return the skill's `SKILL.md`. For None, return the template of a new skill."""
        if skill is None:
            return resource_text("prompts/new-skill.md")
        return files.text_of(files.read_inside(skill.folder, files.FILE_NAME)[1])

    def save(self, text: str, editing: Skill | None = None, seen: str = "") -> Skill:
        """Save a new or edited skill. One that is not the analyst's own is copied first.

        `seen` is the text from which the editing began. Raises `ConflictError` if the file has changed since or the
        name is taken, `UsageError` if the text is not valid, and `FileError` if it cannot be written.
        """
        name = editing.name if editing else files.split(text)[0].get("name")
        if not isinstance(name, str) or not (editing or files.NAME.fullmatch(name)):
            raise UsageError(files.NAME_RULE)
        folder = self._own / name
        skill = files.described(text, folder, SkillOrigin.OWN)
        if folder.exists() and not (editing and editing.folder == folder):
            raise ConflictError(f"You have a skill {name} already. Edit that one.")
        if editing and self.text(editing) != seen:
            raise ConflictError("The skill's file was changed meanwhile. Nothing was overwritten.")
        try:
            if editing and editing.folder != folder:
                shutil.copytree(editing.folder, folder, symlinks=True, copy_function=shutil.copyfile)
            make_private_folder(folder)
            with replacing(resolved(folder) / files.FILE_NAME) as stream:
                stream.write(text.encode(errors="replace"))
        except OSError as error:
            raise FileError(f"Cannot save the skill. {explain(error)}") from error
        return skill

    def _skill(self, folder: Path, origin: SkillOrigin) -> Skill:
        current = stamp(folder / files.FILE_NAME)
        if folder not in self._parsed or self._parsed[folder][0] != current:
            self._parsed[folder] = current, files.read_skill(folder, origin)
        return self._parsed[folder][1]


def _folders(root: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(entry for entry in root.iterdir() if entry.is_dir() and not entry.name.startswith("."))
    return []
