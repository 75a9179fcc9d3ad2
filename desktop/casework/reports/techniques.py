"""Look up ATT&CK techniques for exports. A finding keeps the id that it was saved with, even a revoked one."""

from casework.system.home import resource_table

_TABLE = "reports/attack.toml"


def attack_version() -> str:
    """Return the version of ATT&CK that `current_id` follows."""
    return str(resource_table(_TABLE)["version"])


def current_id(technique: str) -> str:
    """Return the id that replaced a revoked one, or else the id itself."""
    return str(resource_table(_TABLE)["replacements"].get(technique, technique))


def technique_name(technique: str) -> str:
    """Return the name of a current technique, or its id if the name is not known."""
    return str(resource_table(_TABLE)["names"].get(technique, technique))
