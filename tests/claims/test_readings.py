"""Wrong lengths of time, shares, totals and readings of a result get a warning, and right ones do not."""

import pytest

from casework.records.calls import CallStatus
from casework.records.query_notes import QueryNote, QueryNoteKind
from tests.claims.scene import Remembered
from tests.claims.test_rows import at, rows

STEPS = rows(
    "timestamp user action",
    (at("09:10:11"), "ana", "login"),
    (at("09:14:41"), "ana", "sudo"),
    (at("09:31:33"), "ana", "logout"),
    ("2025-03-15T09:12:14Z", "ben", "login"),
)
CALLS = rows("event_type n targets", ("GetSecretValue", 60, 20), ("Decrypt", 178, 2), ("ListUsers", 9, 1))
DAYS = rows("day requests", ("2025-03-14", 2893), ("2025-03-15", 2896))
FLOWS = rows("dest_ip conn_state", ("10.0.0.5", "S0"), ("10.0.0.6", "SF"))
LOGINS = rows(
    "user action source_ip method",
    ("ana", "login", "10.0.0.1", "password"),
    ("ben", "login", "10.0.0.2", "publickey"),
    ("ana", "logout", "10.0.0.1", "password"),
)


@pytest.fixture(scope="module")
def case():
    def no_match(detail):
        return QueryNote(QueryNoteKind.NO_MATCH, "", detail=f"No match: {detail}.")

    misspelt = no_match("""(query LIKE '%exampel%'). In those rows, query has 1 value: "one.example" (1 row)""")
    unlogged = no_match("(actor = 'ben'). In those rows, actor is always null")
    return (
        Remembered()
        .query("SELECT * FROM events", STEPS)
        .query("SELECT event_type, count(*) n, count(DISTINCT target) targets FROM events GROUP BY 1", CALLS)
        .query("SELECT day, count(*) requests FROM events GROUP BY 1", DAYS)
        .query("SELECT dest_ip, conn_state FROM log", FLOWS)
        .query("SELECT * FROM log WHERE query LIKE '%exampel%'", [], misspelt)
        .query("SELECT * FROM events WHERE action = 'add_user' AND actor = 'ben'", [], unlogged)
        .add("files__search", {"path": "a.log", "pattern": "bingbot"}, "", status=CallStatus.EMPTY)
        .query("SELECT count(*) n FROM a JOIN b USING (c)", [{"n": 8}], QueryNote(QueryNoteKind.JOIN, "", 8, 2))
        .query("SELECT logon_type, count(*) n FROM log WHERE event_id = 4624", rows("logon_type n", (3, 39), (2, 7)))
        .query("SELECT * FROM events", LOGINS)
    )


@pytest.mark.parametrize(
    ("form", "wrong", "right"),
    [
        ("ana logged in at 09:10:11 and left {} later, at 09:31:33 [E1].", "41 minutes", "21 minutes"),
        ("ana was active from 09:10:11 to 09:31:33, {} [E1].", "12 minutes 22 seconds", "21 minutes 22 seconds"),
        ("ana came at 09:10:11. She left at 09:31:33, so she stayed for about {} minutes [E1].", "ten", "twenty"),
        ("ben followed ana {} later (09:10:11 to 09:12:14) [E1].", "two minutes", "24 hours"),
        ("Of 247 calls, 60 ({}) read a secret [E2].", "42%", "24%"),
        ("Decrypt makes up {} of the calls (178 of 247) [E2].", "7.2%", "72%"),
        ("GetSecretValue ran 60 times and ListUsers 9 times, {} in total [E2].", "20", "69"),
        ("That is 60 + 9 = {} [E2].", "96", "69"),
        ("The role read {} secrets [E2].", "60", "20"),
        ("There were {} GetSecretValue calls [E2].", "20", "60"),
        ("Requests peaked on {} [E3].", "14 March", "15 March"),
        ("{} [E2].", "Reads of secrets are the most common, with 60", "Decryption is the most common, with 178"),
        ("A session was established with {}, probably for control [E4].", "10.0.0.5", "10.0.0.6"),
        ("The host never looked up {} [E5].", "one.example", "exampel.example"),
        ("{} [E6].", "ben created no accounts", "My query for ben found nothing"),
        ("{} never appears [E7].", "Bingbot", "`bingbot`"),
        ("ana created {} keys [E8].", "eight", "two"),
        ("There are no {} logons [E9].", "network (type 3)", "remote (type 10)"),
        ("ana came at 09:10:11 and left at 09:31:33 [E1]. The session lasted {} minutes.", "41", "21"),
        ("ana logged in at 09:10:11 [E1]. Her logout came less than {} minutes later [E1].", "five", "30"),
        ("{} [E1].", "After her logout, ana had a login", "After her login, ana had a logout"),
        ("{} [E1].", "ben logged in, and then ana did", "ana logged in, and then ben did"),
        ("ana was busy [E1]. She was seen at {} [E1].", "09:12:14", "09:31:33"),
        ("No account other than {} logged out [E10].", "ben", "ana"),
        ("All the logins came from {} [E10].", "10.0.0.2", "either address"),
        ("ana came from {} and ben from 10.0.0.2 [E10].", "10.0.0.2", "10.0.0.1"),
        ("ben logged in {} [E10].", "with a password", "by publickey"),
        ("The second most common call is {} [E2].", "ListUsers", "GetSecretValue"),
        ("The calls add up to {} [E2].", "238", "247"),
        ("There were {} logins [E1].", "three", "two"),
    ],
)
def test_the_wrong_form_gets_a_warning_and_the_right_one_does_not(case, form, wrong, right):
    assert case.warned(form.format(wrong))
    assert not case.warned(form.format(right))


@pytest.mark.parametrize(
    "text",
    [
        "ana logged in at 09:10:11 and ran sudo. About 17 minutes later, at 09:31:33, she left [E1].",
        "ana logged in at 09:10:11, ran sudo four and a half minutes later, and left at 09:31:33 [E1].",
        "Between 09:10:11 and 09:31:33 ana ran sudo, 4 minutes after her login [E1].",
        "Between 09:10:11 and 09:31:33 ana was idle for 17 minutes [E1].",
        "From 09:10:11 to 09:31:33 the job ran once every 5 minutes [E1].",
        "ana logged in at 09:10:11 and left at 09:31:33, and logs are kept for 30 days [E1].",
        "60 of the 247 calls read a secret, and 33% of those were first reads [E2].",
        "60 of the 247 calls read a secret, and the rest did not (76%) [E2].",
        "GetSecretValue ran 60 times and ListUsers 9 times, 247 in total [E2].",
        "The role made 60 calls for 20 secrets, along with 178 decryptions [E2].",
        "There were 60 `GetSecretValue` calls and 178 decryptions [E2].",
        "There were 60 secret reads [E2].",
        "There were 60 requests for secrets [E2].",
        "The largest download took 60 calls [E2].",
    ],
)
def test_an_amount_that_may_be_of_something_else_gets_no_warning(case, text):
    assert not case.warned(text)
