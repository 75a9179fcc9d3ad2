"""Read the files that Amcache.hve lists, in the layout of Windows 8 and in that of Windows 10."""

import re
from collections.abc import Iterator

from casework.logs.artefacts.hive import RegistryKey
from casework.logs.artefacts.windows_values import filetime, full_path
from casework.logs.fields import Fields

# For each layout, the values that give each field.
_LAYOUTS = {
    ("amcache", "Root\\File\\*\\*"): {
        "path": "15",
        "sha1": "101",
        "size": "6",
        "product": "0",
        "publisher": "1",
        "version": "5",
    },
    ("amcache", "Root\\InventoryApplicationFile\\*"): {
        "path": "LowerCaseLongPath",
        "sha1": "FileId",
        "size": "Size",
        "product": "ProductName",
        "publisher": "Publisher",
        "version": "Version",
        "name": "Name",
        "original_name": "OriginalFileName",
        "link_date": "LinkDate",
    },
    ("amcache_driver", "Root\\InventoryDriverBinary\\*"): {
        "sha1": "DriverId",
        "product": "Product",
        "publisher": "DriverCompany",
        "version": "DriverVersion",
        "name": "DriverName",
        "service": "Service",
        "signed": "DriverSigned",
    },
}
_SHA1 = re.compile(r"0000([\da-fA-F]{40})")


def entries(root: RegistryKey) -> Iterator[Fields]:
    """Yield each file, at the time when its key was last written."""
    for (artefact, pattern), names in _LAYOUTS.items():
        for key in root.find(pattern):
            own: Fields = {field: key.text(name) or key.number(name) for field, name in names.items()}
            # A driver's key is named by its path, or in early builds by its hash.
            path = key.name.replace("/", "\\") if "/" in key.name and "path" not in own else own.get("path")
            sha1 = _SHA1.fullmatch(str(own["sha1"] or key.name))
            own |= {"path": full_path(str(path or "")), "sha1": sha1 and sha1[1].lower()}
            modified = {"file_modified": filetime(key.number("17") or 0)}
            yield {"artefact": artefact, "time": key.written} | key.position("") | own | modified
