"""Find the USB devices that a SYSTEM hive remembers."""

from collections.abc import Iterator

from casework.logs.artefacts.hive import RegistryKey, current_control_set
from casework.logs.artefacts.windows_values import filetime
from casework.logs.fields import Fields

_PROPERTIES = "Properties\\{83da6326-97a6-4088-9453-a1923f573b29}\\*"
# Windows 7 has only the first two.
_TIMES = {"65": "first_installed", "64": "installed", "66": "last_connected", "67": "last_removed"}


def entries(root: RegistryKey) -> Iterator[Fields]:
    """Yield each known time of each device, or else the time when its key was last written."""
    control = current_control_set(root)
    for bus in ("USBSTOR", "USB"):
        for model in control.find(f"Enum\\{bus}\\*") if control else ():
            for key in model.find("*"):
                # A disk is listed on both buses, and each function of a device has a key of its own.
                is_part = key.text("Service").upper() == "USBSTOR" or "&MI_" in model.name.upper()
                if bus == "USB" and (is_part or model.name.upper().startswith("ROOT_HUB")):
                    continue
                device = {
                    "device": (key.text("FriendlyName") or key.text("DeviceDesc")).rpartition(";")[2] or model.name,
                    "model": model.name,
                    # Windows makes up a number, with & in second place, for a device that has none.
                    "serial": None if key.name[1:2] == "&" else key.name.partition("&")[0],
                }
                for meaning, time in _times(key).items():
                    when = {"artefact": "usb_device", "time": time, "time_is": meaning}
                    yield when | key.position("HKLM\\SYSTEM") | device


def _times(device: RegistryKey) -> dict[str, str | None]:
    found = {}
    for key in device.find(_PROPERTIES):
        data = key.data("") or b"".join(each.data("Data") for each in key.find("00000000"))
        if (meaning := _TIMES.get(key.name.lstrip("0"))) and (time := filetime(int.from_bytes(data[:8], "little"))):
            found[meaning] = time
    if found.get("installed") == found.get("first_installed"):
        found.pop("installed", None)
    return dict(found) or {"key_written": device.written}
