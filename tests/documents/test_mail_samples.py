import json

import pytest

from tests.documents.making import kinds
from tests.support.case_driver import sample

pytestmark = pytest.mark.slow


async def _read(desk, name):
    call = await desk.call("mail__read", path=sample(name))
    assert (call.status, call.partial) == ("ok", False)
    return json.loads(desk.output(call))


async def test_a_forged_bank_notice_shows_its_reply_address_and_where_it_was_sent_from(desk):
    report = await _read(desk, "mail-parser/mail_test_17.eml")
    assert (report["from_domain"], report["reply_to"]) == ("bbva.mx", "info@alejandrosalcedo.es")
    assert (report["sending_ip"], report["spf"], report["dkim"]) == ("152.228.133.10", "none", None)
    assert report["hops"][2]["from"].endswith(".vps.ovh.net")
    assert (report["attachments"], report["body"]) == ([], [{"message": "1", "text": "Test"}])
    assert kinds(report, "alarm") == {"reply_to_elsewhere"}


async def test_an_invoice_lure_shows_the_script_that_a_gateway_deleted(desk):
    report = await _read(desk, "mail-parser/mail_test_3.eml")
    assert kinds(report, "alarm") == {"attachment_removed"}
    assert "export_pdf_ 65acf801~.js" in report["signals"][0]["text"]
    assert "bills" in report["body"][0]["text"]


async def test_a_newsletter_raises_no_alarm(desk):
    report = await _read(desk, "mail-parser/mail_test_13.eml")
    assert kinds(report, "alarm") == set()
    assert "return_path_elsewhere" in kinds(report, "note")
    assert (report["dkim_signed_by"], report["dkim"]) == ("mail90.suw15.mcsv.net", None)


async def test_an_outlook_file_gives_its_picture_and_two_texts(desk):
    report = await _read(desk, "outlook-message-parser/html_replyto_attachment.msg")
    assert [each["type"] for each in report["attachments"]] == ["image/png", "text/plain", "text/plain"]
    assert [each["inline"] for each in report["attachments"]] == [True, False, False]
    assert (report["reply_to"], report["body"][0]["text"]) == ("lo.pop.replyto@somemail.com", "We should meet up!")


async def test_an_outlook_file_gives_the_message_within_it(desk):
    report = await _read(desk, "outlook-message-parser/nested_simple_mail.msg")
    assert [(each["message"], each["date"]) for each in report["attached_messages"]] == [
        ("1.1", "2016-04-11T09:14:29Z")
    ]
    assert {"message": "1.1", "text": "This is a testmail."} in report["body"]
