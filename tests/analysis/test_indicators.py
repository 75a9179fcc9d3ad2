import pytest

from casework.analysis import indicators


@pytest.mark.parametrize(
    ("written", "kind", "value"),
    [
        ("203[.]0(.)113[dot]77", "ip", "203.0.113.77"),
        ("2001:0DB8:0:0:0:0:0:1", "ip", "2001:db8::1"),
        ("::ffff:192.0.2.1", "ip", "192.0.2.1"),
        ("Mail.Evil[.]co.uk", "domain", "mail.evil.co.uk"),
        ("invoice[.]zip", "domain", "invoice.zip"),
        ("dc01.corp", "domain", "dc01.corp"),
        ("hXXps[://]Evil[.]com/Path?a=(1)", "url", "https://evil.com/Path?a=(1)"),
        ("http://[2001:db8::1]/x", "url", "http://[2001:db8::1]/x"),
        ("Bob.Smith[at]evil[.]com", "email", "bob.smith@evil.com"),
        ("D41D8CD98F00B204E9800998ECF8427E", "hash", "d41d8cd98f00b204e9800998ecf8427e"),
        ("cve‑2024‑3094", "cve", "CVE-2024-3094"),
    ],
)
def test_each_spelling_is_found_in_prose_and_has_one_normal_form(written, kind, value):
    text = f"Seen (at {written}), twice."
    assert [(each.kind, each.value, text[each.start : each.end]) for each in indicators.find(text)] == [
        (kind, value, written)
    ]
    assert indicators.parse(f" {written}\n").value == value


@pytest.mark.parametrize(
    "text",
    ["setup.py", "invoice.zip", "auth.log", "e.g. this", "1.2.3.4.5", "999.1.1.1", "06:21:44", "std::face", "a" * 33],
)
def test_files_versions_and_times_are_not_indicators(text):
    assert indicators.find(text) == []


@pytest.mark.parametrize("text", ["192.0.2.1:22", "src:192.0.2.1", "(192.0.2.1)", "from 192.0.2.1."])
def test_an_address_ends_at_its_port_or_punctuation(text):
    assert [each.value for each in indicators.find(text)] == ["192.0.2.1"]
    assert indicators.parse(text) is None


@pytest.mark.parametrize(
    ("plain", "blunt"),
    [
        ("See https://a.evil.example/x.js?v=1.2, now.", "See hxxps://a[.]evil[.]example/x.js?v=1.2, now."),
        ("http://a.example/?to=ftp://b.example/c.d", "hxxp://a[.]example/?to=fxp://b[.]example/c.d"),
        ("203.0.113.77 and 2001:db8::1", "203[.]0[.]113[.]77 and 2001[:]db8[:][:]1"),
        ("pay@evil.example at evil.example", "pay[@]evil[.]example at evil[.]example"),
        ("setup.py 1.2 CVE-2024-3094", "setup.py 1.2 CVE-2024-3094"),
    ],
)
def test_defanging_blunts_only_indicators_once_and_can_be_undone(plain, blunt):
    assert (indicators.defang(plain), indicators.defang(blunt), indicators.refang(blunt)) == (blunt, blunt, plain)


@pytest.mark.parametrize(
    ("host", "domain"),
    [
        ("Mail.Example.CO.UK.", "example.co.uk"),
        ("www.one.github.io", "one.github.io"),
        ("mx.bank.example", "bank.example"),
        ("203.0.113.77", "203.0.113.77"),
    ],
)
def test_the_registered_domain_is_what_one_owner_holds(host, domain):
    assert indicators.registered_domain(host) == domain
