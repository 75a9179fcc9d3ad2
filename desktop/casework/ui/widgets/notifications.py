"""A notification on the desktop."""

import sys
from contextlib import suppress

from PySide6.QtWidgets import QApplication, QSystemTrayIcon, QWidget

from casework.workspace import in_thread

_BUS_SECONDS = 3


class Notifier:
    def __init__(self, window: QWidget) -> None:
        self._window = window
        self._tray: QSystemTrayIcon | None = None

    async def show(self, text: str) -> None:
        QApplication.alert(self._window)
        if sys.platform == "linux":
            await in_thread(_on_the_bus, text)
        elif QSystemTrayIcon.isSystemTrayAvailable():
            self._tray = self._tray or QSystemTrayIcon(self._window.windowIcon(), self._window)
            self._tray.show()
            self._tray.showMessage("Casework", text)


def _on_the_bus(text: str) -> None:
    """Qt's own way needs a tray, which GNOME lacks. With no bus, the window's call for attention has to do."""
    from jeepney import DBusAddress, new_method_call
    from jeepney.io.blocking import open_dbus_connection

    name = "org.freedesktop.Notifications"
    service = DBusAddress("/org/freedesktop/Notifications", bus_name=name, interface=name)
    message = new_method_call(service, "Notify", "susssasa{sv}i", ("Casework", 0, "", "Casework", text, [], {}, -1))
    with suppress(OSError, KeyError, RuntimeError, ValueError), open_dbus_connection() as bus:
        bus.send_and_get_reply(message, timeout=_BUS_SECONDS)
