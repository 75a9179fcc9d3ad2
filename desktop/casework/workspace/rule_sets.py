"""List, import, download, remove and switch the sets of detection rules."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from msgspec.structs import replace

from casework.detection.library import RuleLibrary
from casework.detection.release import download_release
from casework.records.approvals import Confirmation
from casework.records.detection import SIGMAHQ_RULES, RuleSetInfo, RuleStatus, RuleText
from casework.records.errors import DeclinedError
from casework.system import workers
from casework.system.files import resolved
from casework.system.home import Home
from casework.workspace.preferences import Preferences


class RuleSetRegistry:
    """The rule sets of one home. Rules are parsed in a worker, since that takes seconds and they are untrusted."""

    def __init__(self, home: Home, preferences: Preferences) -> None:
        self._home = home
        self._preferences = preferences

    def has_sigmahq(self) -> bool:
        """Return whether SigmaHQ's rules have been downloaded or imported, even if they are switched off."""
        return SIGMAHQ_RULES in self._library().names()

    async def infos(self) -> list[RuleSetInfo]:
        return await workers.compute(self._library().infos)

    async def statuses(self, name: str) -> list[RuleStatus]:
        """Return the state of each rule of a set. Raises `NotFoundError` if there is no such set."""
        return await workers.compute(self._library().statuses, name)

    async def rule_text(self, name: str, rule_id: str) -> RuleText:
        """Return a rule of a set with its file. Raises `NotFoundError` if it is no longer there."""
        return await workers.compute(self._library().rule_text, name, rule_id)

    async def add(self, path: Path, name: str = "") -> RuleSetInfo:
        """Import a folder, a ZIP or one file, and return the set. Raises `FileError` if it holds no valid rule."""
        return await workers.compute(self._library().add, resolved(path), name)

    async def update(
        self, confirm: Callable[[Confirmation], Awaitable[bool]], progress: Callable[[int], None] = lambda _: None
    ) -> RuleSetInfo:
        """Download SigmaHQ's release if the analyst agrees, and return the set.

        Raises `DeclinedError` if they do not, and `FileError` if the download fails. The earlier rules are then kept.
        """
        settings = self._preferences.read().detection
        text = (
            f"Casework downloads SigmaHQ's rules, about 3 MB, from {settings.release_address}. "
            "They are under the Detection Rule License 1.1. Nothing about your cases is sent."
        )
        text += " They replace the SigmaHQ rules that you have." if self.has_sigmahq() else ""
        if not await confirm(Confirmation("Download SigmaHQ's rules?", text, "Download")):
            raise DeclinedError("The rules were not downloaded.")
        content = await download_release(settings, progress)
        return await workers.compute(self._library().add_release, content, settings.release_address)

    def remove(self, name: str) -> None:
        """Delete an imported set. Raises `NotFoundError` if there is none, and `UsageError` for any other set."""
        self._library().remove(name)
        self._save_switch(name, on=True)

    def switch(self, name: str, *, on: bool) -> None:
        """Switch a set on or off. Raises `NotFoundError` if there is no such set."""
        self._library().require(name)
        self._save_switch(name, on=on)

    def _save_switch(self, name: str, *, on: bool) -> None:
        settings = self._preferences.read().detection
        off = (*(each for each in settings.sets_off if each != name), *(() if on else (name,)))
        if off != settings.sets_off:
            self._preferences.update(detection=replace(settings, sets_off=off))

    def _library(self) -> RuleLibrary:
        return RuleLibrary(self._home, self._preferences.read().detection.sets_off)
