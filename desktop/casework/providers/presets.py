"""Load the presets of known model services from `resources/models/presets.toml`."""

from casework.providers.endpoints import Endpoint
from casework.records.errors import UsageError
from casework.records.models import ProviderPreset
from casework.records.settings import ModelProfile
from casework.system.home import resource_table


def presets() -> dict[str, ProviderPreset]:
    return {name: ProviderPreset(name, **fields) for name, fields in resource_table("models/presets.toml").items()}


def preset_for(profile: ModelProfile) -> ProviderPreset:
    """Return the preset that the profile names, or else the preset for its host, or else the default one.

    Raises `UsageError` if the named preset does not exist or the address is not valid.
    """
    known = presets()
    if profile.preset:
        if profile.preset not in known:
            raise UsageError(f"There is no preset {profile.preset!r}. There are: {', '.join(known)}.")
        return known[profile.preset]
    host = Endpoint.parse(profile.base_url).host
    return next((each for each in known.values() if each.hosts(host)), ProviderPreset())
