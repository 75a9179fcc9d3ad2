import re

import pytest
from pypdf.actions import JavaScript

from casework.system.home import resource_table, resource_text
from tests.documents.making import archive, document, kinds, mail, pdf, read, words

RESULTS = "Authentication-Results: mx.firm.example; "
BULK = "List-Unsubscribe: <https://u.mailer.example/1>"
TRACKED = "<a href='https://click.mailer.example/1'>www.bank.example</a>"
PROGRAM = b"MZ\x90\x00" + bytes(100)
SAFELINK = "https://eur01.safelinks.protection.outlook.com/?url=https%3A%2F%2Fbank.example%2Fa%3Fb%3D1&data=05"


def _link(target, text="here"):
    return {"html": f'<a href="{target}">{text}</a>'}


def _file(name, data):
    return {"files": [(name, data)]}


ALARMING = [
    ({"headers": "Reply-To: a@bank.example, b@evil.example"}, "reply_to_elsewhere", "b@evil.example"),
    ({"sender": "a@one.co.uk", "headers": "Reply-To: a@two.co.uk"}, "reply_to_elsewhere", "a@two.co.uk"),
    ({"sender": "boss@firm.example <x@evil.example>"}, "address_in_name", "boss@firm.example"),
    ({"sender": "=?utf-8?Q?=3Cboss=40firm.example=3E?= <x@evil.example>"}, "address_in_name", "x@evil.example"),
    ({"headers": "From: x@evil.example"}, "several_senders", "x@evil.example"),
    ({"headers": RESULTS + "dmarc=fail header.from=bank.example"}, "dmarc_failed", "bank.example"),
    ({"headers": "Received-SPF: Fail (not permitted) envelope-from=a@b.example"}, "spf_failed", "b.example"),
    (_link("https://bank.example.evil.example/", "https://<b>bank</b>.example"), "link_text_mismatch", "evil"),
    (_link("https://evil.example\\@bank.example/", "ban\u200bk.example"), "link_text_mismatch", "to evil.example"),
    ({"html": "<![x]><base href='//evil.example'><a href='/a'>bank.example"}, "link_text_mismatch", "evil.example"),
    ({"html": TRACKED}, "link_text_mismatch", "click.mailer.example"),
    (_link("https://bank.example@evil.example/"), "link_hides_host", "evil.example"),
    ({"text": "Pay (at http://203.0.113.7); today."}, "link_to_ip", "address 203.0.113.7."),
    (_link("http://3405803783/"), "link_to_ip", "203.0.113.7"),
    (_link("java\tscript:go()"), "link_runs", "javascript"),
    ({"html": "<form><input type=PASSWORD></form>"}, "password_form", "The body"),
    ({"text": "The attachment a.zip was removed because it held a virus."}, "attachment_removed", "a.zip"),
    (_file("invoice.pdf.JS.", b"go()"), "attachment_runs", ".js"),
    (_file("invoice.pdf", PROGRAM), "attachment_runs", "application/x-msdownload"),
    (_file("a.zip", archive("a.txt", "in/a.lnk")), "attachment_holds_program", "in/a.lnk"),
    (_file("a.docx", archive("word/vbaProject.bin")), "attachment_macros", "a.docx"),
    (_file("a\u202efdp.txt", b"x"), "attachment_name_reversed", "⟨U+202E⟩"),
    (_file("a.svg", b"<svg onload='go()'></svg>"), "web_page_with_script", "a.svg"),
    (
        _file("a.pdf", pdf(words("x"), change=lambda made: made.add_open_action(JavaScript("go()")))),
        "pdf_runs",
        "JavaScript",
    ),
]
HARMLESS = [
    ({"headers": "Reply-To: help@mail.bank.example"}, "reply_to_differs"),
    ({"headers": "Return-Path: <b@mailer.example>"}, "return_path_elsewhere"),
    ({"headers": "Sender: b@mailer.example"}, "sender_elsewhere"),
    ({"sender": "Mail Delivery <>"}, "no_sender"),
    ({"sender": 'Bank, "a@bank.example" <a@bank.example>'}, "authentication_not_recorded"),
    ({"headers": RESULTS + "spf=fail; dkim=pass; dmarc=pass"}, "authentication_not_passed"),
    ({"headers": BULK, "html": TRACKED}, "link_tracked"),
    (_link("https://bänk.example/", "bänk.example"), "link_international"),
    (_link(SAFELINK, "www.bank.example"), "authentication_not_recorded"),
    (_link("http://10.0.0.4/report", "report.zip"), "authentication_not_recorded"),
    ({"text": "Scanned for viruses. If misdirected it must be deleted: the attachments too."}, None),
    ({"text": "I deleted the attachment, as it looked like malware."}, None),
    (_file("a.png", b"GIF89a"), "attachment_type_mismatch"),
    (_file("a.html", b"Hello <a href='https://a.example'>here</a>"), "web_page_attached"),
    (_file("a.rar", b"Rar!\x1a\x07\x00"), "attachment_not_examined"),
    (_file("a.pdf", pdf(words("x"), change=lambda made: made.add_attachment("a.xml", b"x"))), "pdf_active"),
]


@pytest.mark.slow
async def test_each_sign_of_deceit_raises_its_one_alarm_with_the_value(desk, work):
    for made, kind, value in ALARMING:
        _, report = await read(desk, work, mail(**made))
        assert kinds(report, "alarm") == {kind}, made
        assert value in report["signals"][0]["text"]


@pytest.mark.slow
async def test_what_honest_mail_does_is_at_most_a_note(desk, work):
    for made, kind in HARMLESS:
        _, report = await read(desk, work, mail(**made))
        assert kinds(report, "alarm") == set(), made
        assert kind is None or kind in kinds(report, "note")


@pytest.mark.slow
async def test_a_newsletters_headers_do_not_excuse_the_links_of_a_forged_sender(desk, work):
    _, report = await read(desk, work, mail(f"{BULK}\n{RESULTS}dmarc=fail", html=TRACKED))
    assert kinds(report, "alarm") == {"dmarc_failed", "link_text_mismatch"}


@pytest.mark.parametrize("form", ["text", "html"])
@pytest.mark.slow
async def test_rewritten_links_are_unwrapped_and_lookalike_wrappers_are_not(desk, work, form):
    proofpoint = "https://urldefense.proofpoint.com"
    lookalike = "https://safelinks.protection.outlook.com.evil.example/?url=https%3A%2F%2Fbank.example"
    broken = "https://urldefense.com/v3/__https://e.example/*a*b__;Iw!!x$"
    twice = SAFELINK.partition("=")[0] + "=https%3A%2F%2Furldefense.com%2Fv3%2F__http%3A%2F%2Fd.example__%3B"
    expected = {
        SAFELINK: ("https://bank.example/a?b=1", "SafeLinks"),
        f"{proofpoint}/v1/url?u=http://a.example/x%3Fy%3D1&k=z": ("http://a.example/x?y=1", "Proofpoint v1"),
        f"{proofpoint}/v2/url?u=https-3A__b-2Db.example_x-5Fy&d=z": ("https://b-b.example/x_y", "Proofpoint v2"),
        "https://urldefense.com/v3/__https:/c.example/**Ab*c__;w6Qj!!x$": ("https://c.example/äb#c", "Proofpoint v3"),
        twice: (
            "http://d.example",
            "SafeLinks, Proofpoint v3",
        ),
        lookalike: (lookalike, None),
        broken: (broken, None),
    }
    pattern = {"text": "See {}\n", "html": '<a href="{}">here</a>\n'}[form]
    _, report = await read(desk, work, mail(**{form: "".join(map(pattern.format, expected))}))
    assert [(link["target"], link.get("wrapped_by")) for link in report["links"]] == list(expected.values())


def test_the_manual_gives_every_kind_with_its_weight():
    documented = dict(re.findall(r"(?m)^\| `(\w+)` \| (alarm|note) \|", resource_text("docs/mail.md")))
    assert documented == {kind: entry["weight"] for kind, entry in resource_table("mail/signals.toml").items()}


@pytest.mark.slow
async def test_an_unsubscribe_header_does_not_excuse_a_link_that_shows_another_s_name(desk, work):
    _, report = await read(desk, work, mail(BULK, html=TRACKED, sender="Bank <news@mailer.example>"))

    assert kinds(report, "alarm") == {"link_text_mismatch"}


@pytest.mark.slow
async def test_the_links_of_an_office_document_are_listed_and_judged(desk, work):
    relationships = """<Relationships><Relationship Target="styles.xml"/>
        <Relationship Target="http://bank.example@evil.example/?a=1&amp;b=2" TargetMode="External"/></Relationships>"""

    call, report = await read(desk, work, mail(files=[("a.docx", document(relationships))]))

    assert [(each["target"], each["found_in"]) for each in report["links"]] == [
        ("http://bank.example@evil.example/?a=1&b=2", "a.docx")
    ]
    assert (kinds(report, "alarm"), call.partial) == ({"link_hides_host"}, False)


@pytest.mark.slow
async def test_an_attachment_whose_content_was_not_read_makes_the_result_partial(desk, work):
    for name, data in [
        ("a.zip", archive("login.html")),
        ("a.doc", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)),
        ("a.rtf", b"{\\rtf1 Hello}"),
        ("broken.docx", document("<Relationships>")),
        ("declared.docx", document('<!DOCTYPE a [<!ENTITY b "c">]><a/>')),
        ("large.docx", document(f"<a>{' ' * 6_000_000}</a>")),
    ]:
        call, report = await read(desk, work, mail(files=[(name, data)]))

        assert call.partial and "attachment_not_examined" in kinds(report, "note"), name
    call, _ = await read(desk, work, mail(files=[("scan.gif", b"GIF89a")]))
    assert "not searched for QR codes" in call.summary
