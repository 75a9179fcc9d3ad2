"""Find what a registry hive starts automatically: Run keys, Winlogon's programs and services."""

from collections.abc import Iterator
from itertools import product

from casework.logs.artefacts.hive import RegistryKey, current_control_set
from casework.logs.artefacts.windows_values import full_path, program_of
from casework.logs.fields import Fields
from casework.system.home import resource_table

# Where the keys for software begin in a hive, and the name under which Windows loads such a hive.
_BASES = {
    "": "HKLM\\SOFTWARE",
    "Wow6432Node\\": "HKLM\\SOFTWARE",
    "Software\\": "HKCU",
    "Software\\Wow6432Node\\": "HKCU",
}
_STARTS = {0: "boot", 1: "system", 2: "automatic", 3: "manual", 4: "disabled"}
_DRIVER_TYPES = (1, 2, 4, 8)


def listed_keys(root: RegistryKey) -> Iterator[Fields]:
    """Yield each program that is named in one of the keys of `registry_autostart.toml`, or as a logon script."""
    for group in resource_table("logs/registry_autostart.toml")["group"]:
        names = [name.lower() for name in group.get("values", ())]
        for (base, loaded_as), pattern in product(_BASES.items(), group["keys"]):
            for key in root.find(base + pattern):
                for value in (each for each in key.values if not names or each.name.lower() in names):
                    commands = value.text.split(group["separator"]) if "separator" in group else [value.text]
                    for command in filter(None, map(str.strip, commands)):
                        yield _entry(group["artefact"], key, loaded_as, value.name, command) | {"data": value.text}
    for key in root.find("Environment"):
        if script := key.text("UserInitMprLogonScript"):
            yield _entry("winlogon", key, "HKCU", "UserInitMprLogonScript", script)


def _entry(artefact: str, key: RegistryKey, loaded_as: str, name: str, command: str) -> Fields:
    own = {"value": name or "(Default)", "command": command, "path": program_of(command)}
    return {"artefact": artefact, "time": key.written} | key.position(loaded_as) | own


def services(root: RegistryKey) -> Iterator[Fields]:
    """Yield each service and driver of the current control set."""
    control = current_control_set(root)
    for key in control.find("Services\\*") if control else ():
        kind, command, start = key.number("Type"), key.text("ImagePath"), key.number("Start")
        libraries = (each.text("ServiceDll") for each in (*key.find("Parameters"), key))
        library = next(filter(None, libraries), "")
        # Other keys here only hold settings, such as those of performance counters.
        if not (command or library or (kind and start is not None)):
            continue
        is_driver = kind in _DRIVER_TYPES
        usual = full_path(f"System32\\drivers\\{key.name}.sys") if is_driver else None
        yield (
            {"artefact": "service", "time": key.written}
            | key.position("HKLM\\SYSTEM")
            | {
                "service": key.name,
                "display_name": key.text("DisplayName"),
                "service_type": "driver" if is_driver else "service",
                "start": None if start is None else _STARTS.get(start, str(start)),
                "command": command,
                "path": program_of(command) or usual,
                "service_dll": full_path(library),
                "failure_command": key.text("FailureCommand"),
                # For a driver, this value names an object of the kernel.
                "user": None if is_driver else key.text("ObjectName"),
            }
        )
