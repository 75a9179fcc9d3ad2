import hashlib
import json

import compressed_rtf
import pytest

from casework.documents.mail import message
from casework.documents.output import format_report, report_lines
from tests.documents.making import compound_file, kinds, mail, pdf, properties, read, words

ROUTE = """\
Received: from gate.firm.example (10.0.0.4) by inbox.firm.example with ESMTP; Mon, 9 Mar 2026 01:20:09 -0500
Authentication-Results: gate.firm.example; arc=pass (spf=pass; dmarc=pass); dkim=fail header.d=a.example;
 dkim=pass header.d=b.example; spf=softfail (sender IP is 203.0.113.7) smtp.mailfrom=x@b.example
Received: from out.b.example ([203.0.113.7]:4410 helo=[192.0.2.1]) by gate.firm.example; 9 Mar 2026 06:20:05 GMT
Authentication-Results: forged.example; dmarc=pass header.from=bank.example
Received: from invented ([IPv6:2001:db8::9]) by out.b.example; yesterday"""


async def test_hops_run_from_the_first_and_results_are_the_last_receivers(desk, work):
    call, report = await read(desk, work, data := mail(ROUTE))
    assert [(hop["ip"], hop["by"], hop["time"]) for hop in report["hops"]] == [
        ("2001:db8::9", "out.b.example", None),
        ("203.0.113.7", "gate.firm.example", "2026-03-09T06:20:05Z"),
        ("10.0.0.4", "inbox.firm.example", "2026-03-09T06:20:09Z"),
    ]
    facts = [report[key] for key in ("sending_ip", "spf", "dkim", "dmarc", "date")]
    assert facts == ["203.0.113.7", "softfail", "pass", None, "2026-03-09T06:20:00Z"]
    assert [read.sha256 for read in call.reads] == [hashlib.sha256(data).hexdigest()]
    assert "example" not in call.summary


@pytest.mark.slow
async def test_each_key_and_each_item_has_a_line_and_hidden_characters_are_escaped(desk, work):
    call, report = await read(desk, work, mail(ROUTE, text="café \u202e one\n\ntwo"))
    lines = [line.rstrip(",") for line in desk.output(call).decode().split("\n")]
    items = [item for value in report.values() if isinstance(value, list) for item in value]
    assert [json.loads(line) for line in lines if line.startswith('{"')] == items
    assert [line.split('"')[1] for line in lines if line.startswith('"')] == list(report)
    assert '{"message": "1", "text": "café \\u202e one"}' in lines


def test_each_value_of_a_report_is_known_by_the_line_that_holds_it():
    output = format_report({"a": "x[\n", "b": [], "c": [{"d": [1, 2]}, {}], "e": None, "f": ["g"]})
    found, lines = list(report_lines(output)), output.decode().split("\n")

    assert [each.key for each in found if each.is_item] == ["c", "c", "f"]
    assert [lines[each.number - 1].rstrip(",") for each in found] == [
        '"a": "x[\\n"',
        '{"d": [1, 2]}',
        "{}",
        '"e": null',
        '"g"',
    ]


@pytest.mark.slow
async def test_attached_mail_is_read_whatever_it_is_called_and_hashed_as_it_was_sent(desk, work):
    innermost = mail("Reply-To: x@evil.example", files=[("a.pdf", pdf(words("Pay at https://pay.example/1")))])
    inner = mail(files=[("note.dat", innermost)])
    outer = b"From: a@firm.example\nTo: b@firm.example\nContent-Type: multipart/mixed; boundary=o\n\n"
    _, report = await read(desk, work, outer + b"--o\nContent-Type: message/rfc822\n\n" + inner + b"\n--o--\n")
    assert [each["message"] for each in report["attached_messages"]] == ["1.1", "1.1.1"]
    assert [(each["message"], each["sha256"], each["size"], each["type"]) for each in report["attachments"][:2]] == [
        (number, hashlib.sha256(data).hexdigest(), len(data), "message/rfc822")
        for number, data in (("1", inner), ("1.1", innermost))
    ]
    assert (report["signals"][0]["message"], report["signals"][0]["kind"]) == ("1.1.1", "reply_to_elsewhere")
    assert [(link["host"], link["found_in"]) for link in report["links"]] == [("pay.example", "a.pdf")]


@pytest.mark.slow
async def test_mail_reads_the_same_however_it_was_saved(desk, work):
    data = mail(ROUTE, html="<a href='https://a.example'>café</a>" + " and more" * 30, sender="Zoë <z@bank.example>")
    _, expected = await read(desk, work, data)
    assert (expected["from_name"], expected["links"][0]["text"]) == ("Zoë", "café")
    mailbox = b"From z@bank.example Mon Mar  9 06:20:00 2026\n" + data
    line_ends = [data.replace(b"\n", end) for end in (b"\r\n", b"\r")]
    for saved in (*line_ends, b"\xef\xbb\xbf\n" + data, data.decode().encode("utf-16"), mailbox):
        assert (await read(desk, work, saved))[1] == expected


@pytest.mark.slow
async def test_each_part_is_read_in_the_encoding_that_it_names(desk, work):
    head = b"From: a@b.example\nSubject: =?koi8-r?B?896j1A==?=\nContent-Type: text/plain; charset=windows-1251\n\n"
    _, report = await read(desk, work, head + "Счёт".encode("cp1251"))
    assert (report["subject"], report["body"][0]["text"], report["date"]) == ("Счёт", "Счёт", None)


@pytest.mark.parametrize(
    "body",
    [
        {0x1013: '<a href="https://evil.example/a">café bank</a>'.encode("cp1252"), 0x3FDE: 1252},
        {
            0x1009: compressed_rtf.compress(
                rb'{\rtf1\ansicpg1252\fromhtml1{\fonttbl{\f0 Arial;}}{\*\htmltag84 <a href="https://evil.example/a">}'
                rb"\htmlrtf {\field{\*\fldinst{HYPERLINK x}}{\fldrslt\htmlrtf0 caf\'e9 bank\htmlrtf }}\htmlrtf0"
                rb"{\*\htmltag92 </a>}}"
            )
        },
        {
            0x1009: compressed_rtf.compress(
                rb'{\rtf1{\field{\*\fldinst{HYPERLINK "https://evil.example/a"}}{\fldrslt{caf\u233? bank}}}}'
            )
        },
    ],
    ids=["html", "html within rtf", "rtf"],
)
@pytest.mark.slow
async def test_an_outlook_message_within_another_gives_its_sender_and_links(desk, work, body):
    inner = properties({0x0042: "Bank, The", 0x5D02: "a@bank.example"} | body, header=24)
    outer = properties({0x0037: "Reported"}, header=32) | {
        "__recip_version1.0_#00000000": properties({0x0C15: 1, 0x39FE: "soc@firm.example"}),
        "__attach_version1.0_#00000000": properties({0x3001: "Invoice"}) | {"__substg1.0_3701000D": inner},
        "__attach_version1.0_#00000001": properties({0x3707: "a.txt", 0x3701: b"one"}),
    }
    _, report = await read(desk, work, compound_file(outer))
    assert (report["format"], report["subject"], report["to"]) == ("msg", "Reported", "soc@firm.example")
    assert [(each["from"], each["from_name"]) for each in report["attached_messages"]] == [
        ("a@bank.example", "Bank, The")
    ]
    assert [(link["message"], link["text"], link["target"]) for link in report["links"]] == [
        ("1.1", "café bank", "https://evil.example/a")
    ]
    assert [each["sha256"] for each in report["attachments"]] == [None, hashlib.sha256(b"one").hexdigest()]


@pytest.mark.slow
async def test_what_is_cut_or_cannot_be_read_is_said_and_marks_the_result_partial(desk, work):
    text = "word " * message.BODY_SHOWN + "https://late.example/"
    call, report = await read(desk, work, mail(text=text, files=[("a.pdf", b"%PDF-1.7 broken")]))
    assert (call.partial, report["body_cut"], report["links"][0]["host"]) == (True, True, "late.example")
    assert "body is cut" in call.summary
    assert "attachment_not_examined" in kinds(report, "note")


@pytest.mark.slow
async def test_markup_and_quotes_that_are_never_closed_neither_stall_it_nor_hide_a_link(desk, work):
    html = "<!--><a href='https://a.example/'>a</a>" + "<!--" * 100_000 + " https://b.example/"
    _, report = await read(desk, work, mail("Cc: " + '"\\' * 45_000 + " <c@firm.example>", html=html))
    assert ([link["host"] for link in report["links"]], report["cc"]) == (["a.example", "b.example"], "c@firm.example")


@pytest.mark.slow
async def test_links_past_the_limit_are_counted(desk, work):
    text = "\n".join(f"https://a.example/{number}" for number in range(message.MOST_LINKS + 1))
    call, report = await read(desk, work, mail(text=text))
    assert (call.partial, len(report["links"])) == (True, message.MOST_LINKS)
    assert "first 2,000 of 2,001 links" in call.summary


@pytest.mark.slow
async def test_what_is_no_message_or_is_past_a_limit_is_refused_with_the_reason(desk, work):
    head = b"From: a@b.example\nTo: c@d.example\n"
    multipart = b"Content-Type: multipart/mixed; boundary=b%d\n\n--b%d\n"
    refused = {
        b"": "empty",
        b"Mar  9 06:20:11 gate sshd[102]: Failed password\n": "not a saved message",
        compound_file(properties({0x0037: "Cut short"}, header=32))[:-300]: "damaged",
        (b"From a@b.example Mon Mar  9 06:20:00 2026\n" + head + b"\nHello\n\n") * 2: "several messages",
        head + multipart % (0, 0) + b"\nx\n--b0\n" * 2000: "2,000 parts",
        head + b"".join(multipart % (n, n) for n in range(1500)): "50 levels",
        (head + b"Content-Type: message/rfc822\n\n") * 12: "10 levels",
        head + b"Subject: " + b"a" * 100_001: "100,000 characters",
        head * 2501: "5,000 headers",
    }
    for data, reason in refused.items():
        call, _ = await read(desk, work, data)
        assert (call.status, reason in call.error) == ("error", True), call.error
    with (work / "large.eml").open("wb") as stream:
        stream.truncate(message.LARGEST + 1)
    assert "limit of 150.0 MB" in (await desk.call("mail__read", path="large.eml")).error
