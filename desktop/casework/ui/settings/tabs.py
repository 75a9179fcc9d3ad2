"""The names of the settings tabs, for menus that must not import the dialog at launch."""

from enum import Enum


class SettingsTab(Enum):
    """The tabs of the settings dialog. Each value is the tab's title."""

    MODELS = "Models"
    SERVICES = "Lookups and SIEM"
    SERVERS = "Servers"
    SKILLS = "Skills"
    RULES = "Rules"
    PREFERENCES = "Preferences"
