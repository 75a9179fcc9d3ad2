"""`casework setup`."""

import os
import sys

import keyring.backends.fail
import pytest

from tests.support.api import KEY, api_fixture  # noqa: F401
from tests.support.case_driver import posix_only
from tests.support.processes import started


@pytest.fixture
def piped(work, monkeypatch):
    path = work / "piped"
    path.write_bytes(f"\ufeff{KEY}\r\n".encode())
    with path.open() as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        yield


def test_a_key_comes_from_standard_input_and_goes_only_to_the_keyring(cli, api, piped, home, vault):
    api.answers[""] = {"data": {"totalReports": 2, "abuseConfidenceScore": 40}}

    saved = cli("setup", "abuseipdb", "--address", api.url, "--json")
    used = cli(
        "call", "c", "lookup_abuseipdb__check", {"indicator": "93.184.216.34"}, "--approve=lookup_abuseipdb__check"
    )

    assert (saved.json[0]["ready"], used.status, api.requests[0].headers["Key"]) == (True, 0, KEY)
    assert KEY not in (home / "settings.toml").read_text() + saved.out.decode()
    assert cli("setup", "abuseipdb", "--off").out.startswith(b"abuseipdb   off") and vault.stored
    assert b"needs a key" in cli("setup", "abuseipdb", "--forget-key").out and not vault.stored


def test_a_wrong_setup_changes_nothing(cli, piped, home):
    for *arguments, words in [
        ("shodan", "no such service"),
        ("--off", "Name the lookup"),
        ("virustotal", f"--key={KEY}", "ignored explicit argument"),
        ("rdap", "--key", "takes no key"),
        ("rdap", "--index=logs", "only for siem"),
        ("dns", "--address=dns.example", "resolver is an IP address"),
        ("siem", "--index=logs-*", "needs an address"),
        ("siem", "--address=https://a:secret@localhost", "--index=logs", "no password"),
        ("siem", "--address=https://localhost", "--index=far:logs", "not an index's name"),
        ("siem", "--address=https://localhost", "--index=logs", "--user=reader", "the user's password"),
        ("siem", "--address=https://localhost", "--index=logs", "--ca-file=gone.pem", "Cannot read the CA file"),
    ]:
        result = cli("setup", *arguments)

        assert result.status == 2 and words in result.err, arguments
    keyring.set_keyring(keyring.backends.fail.Keyring())
    assert "no keyring" in cli("setup", "virustotal").err
    assert not (home / "settings.toml").exists()


@posix_only
@pytest.mark.slow
def test_at_a_terminal_the_key_is_asked_for_and_not_shown():
    screen, terminal = os.openpty()
    with started("setup", "virustotal", stdin=terminal, stderr=terminal, start_new_session=True) as process:
        shown = b""
        while b"The key for VirusTotal: " not in shown:
            shown += os.read(screen, 1000)
        os.write(screen, f"{KEY}\n".encode())
        while b"no keyring" not in shown:
            shown += os.read(screen, 1000)
        assert process.wait() == 1
    os.close(screen)
    os.close(terminal)

    assert KEY.encode() not in shown
