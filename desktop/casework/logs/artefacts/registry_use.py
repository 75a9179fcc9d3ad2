"""Find what a registry hive shows of a host's use: the programs that ran, and the documents that were opened."""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Iterator

from casework.logs.artefacts.entries import counting_damage
from casework.logs.artefacts.hive import RegistryKey, current_control_set
from casework.logs.artefacts.shell_items import path_of_items
from casework.logs.artefacts.windows_values import filetime, filetime_at, full_path, number_at, wide_text
from casework.logs.fields import Fields

_EXPLORER = "Software\\Microsoft\\Windows\\CurrentVersion\\Explorer\\"
_OLD_SIZE = 16
# Windows XP begins to count at this number.
_OLD_FIRST_COUNT = 5
_OLD_RUN = re.compile(r"UEME_RUN(?:PATH|PIDL|CPL):(.+)")
_ON_VOLUME = re.compile(r"(?i)(\\Device\\HarddiskVolume\d+)(\\Windows\\System32(?=\\))?")
_LISTS: dict[str, Callable[[bytes], str]] = {
    "RecentDocs": wide_text,
    "RecentDocs\\*": wide_text,
    "ComDlg32\\OpenSavePidlMRU\\*": path_of_items,
}
_OFFICE_LISTS = (
    "Software\\Microsoft\\Office\\*\\*\\File MRU",
    "Software\\Microsoft\\Office\\*\\*\\User MRU\\*\\File MRU",
)
_OFFICE_ITEM = re.compile(r"\[F\w{8}\]\[T([\dA-F]{16})\](?:\[O\w{8}\])?\*(.+)")


def user_assist(root: RegistryKey) -> Iterator[Fields]:
    """Yield each program or shortcut that Explorer has counted for the user."""
    for key in root.find(_EXPLORER + "UserAssist\\*\\Count"):
        for value in key.values:
            name, data = codecs.decode(value.name, "rot13"), value.data
            # The other names of this form count sessions and clicks.
            if name.startswith("UEME_") and not _OLD_RUN.match(name):
                continue
            with counting_damage(root.hive.context):
                if len(data) == _OLD_SIZE:
                    use = {"time": filetime_at(data, 8), "run_count": max(0, number_at(data, 4) - _OLD_FIRST_COUNT)}
                else:
                    use = {"time": filetime_at(data, 60), "run_count": number_at(data, 4)}
                    use |= {"focus_count": number_at(data, 8), "focus_milliseconds": number_at(data, 12)}
                named = {"value": value.name, "path": full_path(_OLD_RUN.sub(r"\1", name))}
                yield {"artefact": "userassist"} | use | key.position("HKCU") | named


def background_activity(root: RegistryKey) -> Iterator[Fields]:
    """Yield each program of each account that the Background or the Desktop Activity Moderator has seen."""
    if not (control := current_control_set(root)):
        return
    patterns = (f"Services\\{name}\\{state}UserSettings\\*" for name in ("bam", "dam") for state in ("State\\", ""))
    found = [(key, value) for each in patterns for key in control.find(each) for value in key.values]
    volumes = (_ON_VOLUME.match(value.name) for _, value in found)
    system = [name + "\\" for name, _ in Counter(each[1] for each in volumes if each and each[2]).most_common(1)]
    for key, value in found:
        # The shorter values are the list's version and sequence number.
        if len(value.data) >= 8:
            on_system = system and value.name.startswith(system[0])
            path = "C:\\" + value.name.removeprefix(system[0]) if on_system else value.name
            own = {"value": value.name, "path": path, "sid": key.name}
            yield {"artefact": "bam", "time": filetime_at(value.data, 0)} | key.position("HKLM\\SYSTEM") | own


def recent_documents(root: RegistryKey) -> Iterator[Fields]:
    """Yield each file in the recent lists of Explorer, of the dialogs that open and save, and of Office.

    Explorer's lists have no times, but a key was last written when the first in its list was opened.
    """
    for pattern, decode in _LISTS.items():
        for key in root.find(_EXPLORER + pattern):
            latest = str(int.from_bytes(order[:4], "little")) if (order := key.data("MRUListEx")) else None
            for value in (each for each in key.values if each.name.isdecimal()):
                with counting_damage(root.hive.context):
                    yield _document(key, value.name, decode(value.data), key.written if value.name == latest else None)
    for key in (key for pattern in _OFFICE_LISTS for key in root.find(pattern)):
        for value in key.values:
            if item := _OFFICE_ITEM.match(value.text):
                yield _document(key, value.name, item[2], filetime(int(item[1], 16)))


def _document(key: RegistryKey, name: str, path: str, time: str | None) -> Fields:
    return {"artefact": "recent_document", "time": time} | key.position("HKCU") | {"value": name, "path": path}
