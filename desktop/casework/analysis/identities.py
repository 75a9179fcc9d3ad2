"""Tell when two spellings mean one host or one account."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_ADDRESS = re.compile(r"[\d.]+|.*:.*")
_CLOUD_USER = re.compile(r"arn:[\w-]+:iam::\d*:user/(?:.*/)?(.+)")


class Account(NamedTuple):
    """An account's name and the first part of its domain, in lower case. The domain is "" if it is not known."""

    name: str
    domain: str

    def may_be(self, other: "Account") -> bool:
        """Return whether both can be one account. Accounts of different domains stay apart."""
        return self.name == other.name and (not self.domain or not other.domain or self.domain == other.domain)


def account_of(spelling: str, domain: str | None = None) -> Account:
    """Return the account in a spelling such as `CORP\\alice`, `Alice` or `alice@corp.example`."""
    text = spelling.casefold().strip()
    if cloud := _CLOUD_USER.fullmatch(text):
        text = cloud[1]
    before, _, name = text.rpartition("\\")
    name, _, after = name.partition("@")
    return Account(name, (before or after or (domain or "").casefold()).partition(".")[0])


def may_be_one_account(spelling: str, other: str, other_domain: str | None = None) -> bool:
    """Return whether two spellings can be one account. Two full domain names must be the same throughout."""
    domains = [each.partition("@")[2].casefold() for each in (spelling, other)]
    if all("." in each for each in domains) and domains[0] != domains[1]:
        return False
    return account_of(spelling).may_be(account_of(other, other_domain))


def may_be_one_host(spelling: str, other: str) -> bool:
    """Return whether two spellings can be one host. Hosts of different domains stay apart."""
    (short, domain), (other_short, other_domain) = _split(spelling), _split(other)
    return short.casefold() == other_short.casefold() and (not domain or not other_domain or domain == other_domain)


class HostNames:
    """Gives each host one name. `ws-1` and `WS-1.corp.example` are one host, unless `ws-1` is in two domains."""

    def __init__(self, spellings: Iterable[str]) -> None:
        self._shown: dict[str, str] = {}
        self._domains: dict[str, set[str]] = {}
        for spelling in sorted(spellings):
            short, domain = _split(spelling)
            self._shown.setdefault(short.casefold(), short)
            self._domains.setdefault(short.casefold(), set()).update([domain] if domain else [])

    def name(self, spelling: str) -> str:
        """Return the name for a host, which is its short name wherever that is enough."""
        short, domain = _split(spelling)
        shown = self._shown.setdefault(short.casefold(), short)
        return f"{shown}.{domain}" if domain and len(self._domains.get(short.casefold(), ())) > 1 else shown

    def knows(self, spelling: str) -> bool:
        return _split(spelling)[0].casefold() in self._domains


def _split(spelling: str) -> tuple[str, str]:
    short, _, domain = (spelling, "", "") if _ADDRESS.fullmatch(spelling) else spelling.partition(".")
    return short, domain.casefold().rstrip(".")
