"""Desktop notifications."""

import sys
from contextlib import suppress

from PySide6.QtWidgets import QApplication, QSystemTrayIcon, QWidget

from casework.workspace import in_thread

_BUS_SECONDS = 3


class Notifier:
    """Shows a desktop notification, through D-Bus on Linux and through the system tray elsewhere."""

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
    """Send a notification through D-Bus, and ignore any failure.

    Blocking: call it from a thread. Qt's own notifications need a tray, which GNOME lacks. Without a bus, the window's
    alert is the only signal.
    """
    from jeepney import DBusAddress, new_method_call
    from jeepney.io.blocking import open_dbus_connection

    name = "org.freedesktop.Notifications"
    service = DBusAddress("/org/freedesktop/Notifications", bus_name=name, interface=name)
    message = new_method_call(service, "Notify", "susssasa{sv}i", ("Casework", 0, "", "Casework", text, [], {}, -1))
    with suppress(OSError, KeyError, RuntimeError, ValueError), open_dbus_connection() as bus:
        bus.send_and_get_reply(message, timeout=_BUS_SECONDS)
