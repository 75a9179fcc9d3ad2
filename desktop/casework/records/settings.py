"""The contents of `settings.toml`. Unknown keys are errors, so that a typing mistake is noticed."""

import re
from contextlib import suppress
from ipaddress import ip_address, ip_network
from pathlib import PurePath
from typing import Annotated, Literal, get_args
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from msgspec import Meta, Struct, field

from casework.records.calls import Decision

Count = Annotated[int, Meta(gt=0)]
Seconds = Annotated[float, Meta(gt=0)]
ProviderName = Literal["embedded", "openai", "openai-responses", "anthropic", "ollama"]
ThemeName = Literal["system", "light", "dark"]
LookupName = Literal["dns", "rdap", "virustotal", "abuseipdb", "urlscan", "abusech"]

EMBEDDED = "embedded"
# An index name, or a pattern with *. It cannot match an exclusion, date math, another cluster, `_all` or a path.
INDEX_PATTERN = re.compile(r"(?!\.+$)[a-z0-9.*@][a-z0-9.*@_+-]{0,254}")

_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]+__[A-Za-z0-9_-]+")
_DOMAIN = re.compile(r"([\w-]{1,63}\.)*[^\W\d][\w-]{0,62}\.?")
_HOST_NAME = re.compile(r"[\w-]+(\.[\w-]+)*\.?|\[?[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*]?")


class SettingsSection(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The base class of each settings table. It rejects unknown keys, and default values are not written."""


class Limits(SettingsSection, frozen=True):
    """The limits on steps, time and size for turns and calls. With None, the model's context window decides."""

    max_steps: Count | None = None
    time_budget: Seconds | None = None
    call_timeout: Seconds = 120
    job_timeout: Count = 3600
    preview_tokens: Annotated[int, Meta(ge=100)] | None = None
    recovery_reads: Count | None = None
    output_bytes: Count = 2 * 10**9
    preserve_bytes: Count = 4 * 10**9


class ModelProfile(SettingsSection, frozen=True):
    """The settings of one model: its provider, its address and its options."""

    provider: ProviderName = "openai"
    base_url: str = ""
    # For the embedded provider: a catalogue id, a GGUF file, or "" for the best available model.
    model: str = ""
    context_window: Annotated[int, Meta(ge=256)] | None = None
    needs_key: bool = False
    # The id of the preset to use, if the address does not identify the service.
    preset: str = ""
    # The token limit of one reply, and whether the model accepts images. With None, the provider decides.
    reply_tokens: Count | None = None
    images: bool | None = None
    # Whether the model is led as a small one. With None, its number of parameters decides.
    small: bool | None = None
    # In place of the bundled instructions.
    instructions: str = ""
    # For an Anthropic key that can act on several workspaces.
    workspace_id: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]*\Z")] = ""


class SavedRule(SettingsSection, frozen=True):
    """A saved rule that allows, asks about or denies calls. It applies if all of its non-empty fields match."""

    decision: Decision
    tool: str = ""
    # A file, or a folder with all below it.
    path: str = ""
    # A host with its subdomains.
    host: str = ""
    # The first words of a command.
    command: str = ""
    # A tool that must have succeeded in the conversation first.
    after: str = ""
    # To allow a server's tool: the hash of the definition that the analyst saw.
    definition: str = ""

    @property
    def fault(self) -> str:
        """Return why the rule is invalid, or "". A deny rule that could never match would mislead the analyst."""
        subjects = [text for text in (self.path, self.host, self.command) if text]
        if self.decision not in list(Decision):
            return "A rule must allow, ask or deny."
        if not (self.tool or subjects):
            return "A rule must name a tool, a path, a host or a command."
        if len(subjects) > 1:
            return "A rule can name only one of a path, a host and a command."
        if wrong := [name for name in (self.tool, self.after) if name and not _TOOL_NAME.fullmatch(name)]:
            return f"{wrong[0]!r} is not a tool's name, such as files__write."
        if not all(text.isprintable() and text == text.strip() for text in subjects):
            return "A path, host or command must be one line, with no space around it."
        if self.path and ("*" in self.path or not (PurePath(self.path).is_absolute() or self.path.startswith("~"))):
            return "A path must be absolute or begin with ~, and have no wildcard. A folder covers all below it."
        if self.host and not _HOST_NAME.fullmatch(self.host):
            return "A host is a name or an address alone, such as example.org. It covers its subdomains and ports."
        if re.search(r"[;&|<>$`*?]", self.command):
            return "A command must be the first words of one plain command, with no operator, variable or wildcard."
        return ""

    @property
    def sentence(self) -> str:
        subject = self.tool or "any tool"
        if self.path:
            subject += f" on {self.path} and all below it"
        elif self.host:
            subject += f" to reach {self.host} and its subdomains"
        elif self.command:
            subject += f" to run commands that begin with “{self.command}”"
        subject += ", while its definition is unchanged" if self.definition else ""
        verb = {Decision.ALLOW: "Allow", Decision.ASK: "Always ask for", Decision.DENY: "Never allow"}[self.decision]
        if not self.after:
            return f"{verb} {subject}."
        if self.decision == Decision.DENY:
            return f"{verb} {subject} once {self.after} has succeeded in the conversation."
        return f"{verb} {subject}, but deny it until {self.after} has succeeded in the conversation."


class AnalystSettings(SettingsSection, frozen=True):
    """The analyst's notes, networks and time zone, for all cases.

    The model is told them, and no tool can write them.
    """

    notes: str = ""
    address_ranges: tuple[str, ...] = ()
    # Used when an event's time has no zone.
    time_zone: str = ""
    # Each includes its subdomains. Like the address ranges, they are never looked up.
    domains: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for text in self.domains:
            if not _DOMAIN.fullmatch(text):
                raise ValueError(f"{text!r} is not a domain, such as example.org, which covers its subdomains")
        for text in self.address_ranges:
            try:
                ip_network(text, strict=False)
            except ValueError:
                raise ValueError(f"{text!r} is not an address range, such as 10.0.0.0/8") from None
        try:
            if self.time_zone:
                ZoneInfo(self.time_zone)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{self.time_zone!r} is not a time zone, such as UTC or Europe/Berlin") from None

    def owns(self, address: str) -> bool:
        """Return whether the text is an IP address in one of the analyst's own ranges."""
        with suppress(ValueError):
            return any(ip_address(address) in ip_network(text, strict=False) for text in self.address_ranges)
        return False


class ServiceSettings(SettingsSection, frozen=True):
    """A lookup or the SIEM, as the analyst set it up."""

    on: bool = False
    # Empty for the service's default address.
    address: str = ""
    # Whether the keyring holds a key for this address. The keyring is too slow to ask each time.
    has_key: bool = False


class SiemSettings(ServiceSettings, frozen=True):
    """The settings of the connection to the SIEM."""

    # With a user, the key is that user's password. With none, it is an API key.
    user: str = ""
    # Trusted in place of the system's certificates.
    ca_file: str = ""
    indices: tuple[str, ...] = ()
    time_field: Annotated[str, Meta(min_length=1)] = "@timestamp"
    # How long the cluster may search before it answers with what it has.
    search_seconds: Seconds = 60

    def __post_init__(self) -> None:
        for text in self.indices:
            if not INDEX_PATTERN.fullmatch(text):
                raise ValueError(f"{text!r} is not an index's name or a pattern in lower case, such as logs-*")


def resolver_at(address: str) -> tuple[str, int]:
    """Return the IP address and port of a DNS resolver. Raises `ValueError` if the address is not valid."""
    with suppress(ValueError):
        return str(ip_address(address)), 53
    with suppress(ValueError):
        parts = urlsplit(f"//{address}")
        if parts.netloc == address and "@" not in address:
            return str(ip_address(parts.hostname or "")), parts.port or 53
    raise ValueError("a resolver is an IP address with an optional port, such as 192.0.2.53 or 192.0.2.53:5353")


def _check_web_address(name: str, address: str) -> None:
    with suppress(ValueError):
        parts = urlsplit(address)
        if (
            parts.scheme in ("http", "https")
            and parts.hostname
            and parts.port != 0
            and not re.search(r"[@?#\s]", address)
        ):
            return
    # The message does not quote the address, since it may hold a password.
    raise ValueError(f"the address of {name} must be https:// or http:// and a host, with no password and no query")


class DetectionSettings(SettingsSection, frozen=True):
    """Which sets of detection rules are switched off, and where SigmaHQ's release is downloaded from."""

    sets_off: tuple[str, ...] = ()
    release_address: str = "https://github.com/SigmaHQ/sigma/releases/latest/download/sigma_all_rules.zip"
    # If it is given, a download with any other hash is discarded.
    release_sha256: Annotated[str, Meta(pattern=r"^([0-9a-fA-F]{64})?\Z")] = ""

    def __post_init__(self) -> None:
        _check_web_address("the rules", self.release_address)


class ReportSettings(SettingsSection, frozen=True):
    """How the reports of every case look."""

    # The path of a Word document whose styles, header and logo are used.
    template: str = ""


class Settings(SettingsSection, frozen=True):
    """The whole of `settings.toml`."""

    theme: ThemeName = "system"
    model: str = EMBEDDED
    models: dict[str, ModelProfile] = field(default_factory=dict)
    limits: Limits = Limits()
    rules: tuple[SavedRule, ...] = ()
    analyst: AnalystSettings = AnalystSettings()
    skills_off: tuple[str, ...] = ()
    lookups: dict[LookupName, ServiceSettings] = field(default_factory=dict)
    siem: SiemSettings = SiemSettings()
    detection: DetectionSettings = DetectionSettings()
    report: ReportSettings = ReportSettings()

    def __post_init__(self) -> None:
        for name, service in self.services.items():
            if service.address and name == "dns":
                resolver_at(service.address)
            elif service.address:
                _check_web_address(name, service.address)
        if self.model not in self.profiles:
            raise ValueError(f"`model` is {self.model!r}, but there is no [models.{self.model}] section")
        for number, rule in enumerate(self.rules, 1):
            if rule.fault:
                raise ValueError(f"rule {number} is wrong: {rule.fault.removesuffix('.')}")

    @property
    def profiles(self) -> dict[str, ModelProfile]:
        return {EMBEDDED: ModelProfile(provider="embedded")} | self.models

    @property
    def services(self) -> dict[str, ServiceSettings]:
        return {name: self.lookups.get(name, ServiceSettings()) for name in get_args(LookupName)} | {"siem": self.siem}


class SettingsOverrides(Struct, frozen=True):
    """Values from the command line that replace the settings for one run."""

    provider: ProviderName | None = None
    base_url: str | None = None
    model: str | None = None
    context_window: int | None = None
    max_steps: int | None = None
    time_budget: float | None = None
