"""Combine the settings file with the overrides from the command line."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from casework.providers.presets import presets
from casework.records.errors import SettingsError, UsageError
from casework.records.settings import Limits, ModelProfile, Settings, SettingsOverrides
from casework.system import settings


class Preferences:
    """The settings in force. The file is read again each time, so that changes apply at once."""

    def __init__(self, path: Path, overrides: SettingsOverrides) -> None:
        self.path = path
        self._overrides = overrides

    @property
    def named_server(self) -> str | None:
        """Return the address that the command line gave with `--base-url`, or None."""
        return self._overrides.base_url

    def read(self) -> Settings:
        """Return the saved settings.

        Raises `SettingsError` for a broken file, because using the defaults would silently drop the analyst's choices.
        """
        return settings.load(self.path)

    def update(self, **changes: Any) -> None:
        settings.save(self.path, replace(self.read(), **changes))
        if "model" in changes:
            self._overrides = SettingsOverrides(
                max_steps=self._overrides.max_steps, time_budget=self._overrides.time_budget
            )

    def skills_off(self) -> tuple[str, ...]:
        """Return the names of the skills that are switched off.

        If the file is broken, return none, so that skills can still be listed. That is safe, since no turn can begin.
        """
        with suppress(SettingsError):
            return self.read().skills_off
        return ()

    def limits(self) -> Limits:
        saved, given = self.read().limits, self._overrides
        return replace(
            saved, max_steps=given.max_steps or saved.max_steps, time_budget=given.time_budget or saved.time_budget
        )

    def profile(self) -> ModelProfile:
        """Return the chosen model's profile with the overrides applied. Raises `UsageError` if they conflict."""
        saved, given = self.read(), self._overrides
        profile = saved.profiles[saved.model]
        if given.base_url is not None:
            if given.provider == "embedded":
                raise UsageError("The embedded provider takes no --base-url.")
            known = (p for p in saved.profiles.values() if p.base_url.rstrip("/") == given.base_url.rstrip("/"))
            profile = next(known, ModelProfile(base_url=given.base_url))
            profile = replace(profile, provider=given.provider or profile.provider)
        elif given.provider not in (None, profile.provider):
            of_that_kind = [p for p in saved.profiles.values() if p.provider == given.provider]
            of_that_kind += [
                ModelProfile(each.provider, each.base_url, needs_key=each.needs_key)
                for each in presets().values()
                if each.provider == given.provider != "openai"
            ]
            if not of_that_kind:
                raise UsageError(f"--provider {given.provider} needs --base-url.")
            profile = of_that_kind[0]
        return replace(
            profile, model=given.model or profile.model, context_window=given.context_window or profile.context_window
        )
