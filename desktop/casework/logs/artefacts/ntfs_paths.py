"""Build the paths of NTFS files from the names and parents of their folders."""

import re

from casework.logs.parser import LogFile

# The name and the parent of each folder. A key is a file reference: an entry's number, with its sequence number in the
# top 16 bits. An entry gets another sequence number when it is used again, so an old reference finds nothing.
Folders = dict[int, tuple[str, int]]

UNKNOWN_FOLDER = "..."
ENTRY_BITS = 48
ENTRY_MASK = (1 << ENTRY_BITS) - 1
_ROOT_ENTRY = 5
_DEEPEST = 128
_MOST_CACHED = 100_000


class FolderPaths:
    """The paths of a volume's folders. One that cannot be followed to the root begins with `UNKNOWN_FOLDER`."""

    def __init__(self, log_file: LogFile, folders: Folders) -> None:
        drive = re.match(r"[A-Za-z]:", log_file.original_path)
        self._root, self._folders = drive[0] if drive else "", folders
        self._paths: dict[int, str] = {}

    def place(self, folder: int, name: str, parent: int) -> None:
        """Record a folder's name and parent from now on."""
        if self._folders.get(folder) != (name, parent):
            self._folders[folder] = name, parent
            self._paths.clear()

    def path(self, parent: int, name: str) -> str:
        """Return the path of the file that has this name in this folder."""
        if (folder := self._paths.get(parent)) is None:
            if len(self._paths) > _MOST_CACHED:
                self._paths.clear()
            folder = self._paths[parent] = self._folder_path(parent)
        return f"{folder}\\" if name == "." else f"{folder}\\{name}"

    def _folder_path(self, folder: int) -> str:
        names: dict[int, str] = {}
        while not (is_root := folder & ENTRY_MASK == _ROOT_ENTRY and folder >> 64 == 0):
            if folder not in self._folders or folder in names or len(names) == _DEEPEST:
                break
            names[folder], folder = self._folders[folder]
        return "\\".join([self._root if is_root else UNKNOWN_FOLDER, *reversed(names.values())])


def reference_text(reference: int) -> str:
    """Return a file reference as its entry and sequence number, such as 1042-3. ReFS has one long number instead."""
    return f"{reference:032x}" if reference >> 64 else f"{reference & ENTRY_MASK}-{reference >> ENTRY_BITS}"
