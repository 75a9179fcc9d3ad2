"""The answers that were measured on the public samples by other means."""

import pytest

from tests.support.case_driver import sample

pytestmark = pytest.mark.slow

FAILED = "action = 'login' AND outcome = 'failure' AND method = 'password'"
GUESSER = "source_ip = '24.151.103.17'"
ANSWERS = {
    "elastic-examples/auth.log": {
        "SELECT count(*), count(parse_error) FROM log": [(7121, 0)],
        f"SELECT count(*), sum(repeats) FROM log WHERE {FAILED}": [(713, 1038)],
        f"SELECT sum(repeats) FROM log WHERE {FAILED} AND {GUESSER}": [(157,)],
        f"SELECT sum(repeats), strftime(min(timestamp), '%b %d %X'), max(timestamp)::TIME FROM log "
        f"WHERE {FAILED} AND {GUESSER} AND user = 'elastic_user_0'": [(147, "Mar 30 15:54:19", "16:01:35")],
        f"SELECT count(*) - 1, max(timestamp)::TIME, max(record) FROM log WHERE outcome = 'success' AND {GUESSER} "
        "AND user = 'elastic_user_0' AND record <= 3180": [(7, "16:01:36", 3180)],
    },
    "elastic-examples/apache_access.log": {
        "SELECT count(*), count(DISTINCT source_ip), count_if(status = 404) FROM log": [(10_000, 1753, 213)],
        "SELECT source_ip, count(*) FROM log GROUP BY 1 ORDER BY 2 DESC LIMIT 1": [("66.249.73.135", 482)],
        "SELECT status, ends_with(user_agent, 'bot.html') FROM log WHERE record = 8899": [(200, True)],
    },
    "evtx/security.evtx": {
        "SELECT count(*), count_if(event_id = 4720), count_if(event_id IN (4625, 1102)) FROM log": [(2261, 2, 0)],
        "SELECT logon_type, count(*) FROM log WHERE event_id = 4624 GROUP BY 1 ORDER BY 2 DESC": [
            *[(5, 416), (2, 84), (0, 40), (3, 39), (7, 4)]
        ],
    },
    "evtx/system.evtx": {"SELECT count(*), count(event_id), count_if(event_id = 7045) FROM log": [(1881, 1881, 57)]},
    "evtx/sysmon.evtx": {
        "SELECT count(*) FROM log": [(358,)],
        "SELECT count(*), count_if(process ILIKE '%ping.exe'), count_if(process ILIKE '%schtasks.exe') FROM log "
        "WHERE event_id = 1": [(227, 131, 7)],
    },
    "evtx/rdp-RemoteConnectionManager.evtx": {
        "SELECT count(*), count_if(event_id = 1149) FROM log": [(1774, 5)],
        "SELECT user, source_ip FROM log WHERE event_id = 1149 ORDER BY timestamp LIMIT 1": [
            ("mpowers", "174.127.93.2")
        ],
    },
    "evtx/new-user-security.evtx": {
        "SELECT count(*), max(user) FILTER (event_id = 4720), min(user) FILTER (event_id = 4732) FROM log": [
            (4, "IEUser", "Administrators")
        ]
    },
    "evtx/Security_short_selected.evtx": {
        "SELECT count(*) FROM log": [(7,)],
        "SELECT logon_type, user, source_ip, outcome FROM log WHERE event_id = 4625": [
            (10, "Administrator", "23.94.153.202", "failure")
        ],
    },
    "dpkt/http.pcap": {"SELECT sum(packets), count_if(method = 'GET') FROM log": [(43, 2)]},
    "zat": {
        "SELECT stream, count(*), count(timestamp) FROM log GROUP BY 1 ORDER BY 1": [
            ("conn", 360, 360),
            ("dns", 54, 54),
        ]
    },
    "plaso": {
        "SELECT format, count(*), count(timestamp) FROM log GROUP BY 1 ORDER BY 1": [
            *[("auditd", 29, 29), ("azure", 4, 4), ("gcp", 11, 11), ("iis", 3, 3), ("m365", 4, 4)]
        ]
    },
}


@pytest.mark.parametrize("name", ANSWERS)
async def test_a_public_sample_gives_its_known_answers(logs, name):
    assert {sql: await logs.rows(sample(name), sql) for sql in ANSWERS[name]} == ANSWERS[name]


@pytest.mark.parametrize(("name", "errors"), [("sysmon", 8), ("rdp-RemoteConnectionManager", 2)])
async def test_damage_in_an_event_log_is_counted_and_makes_the_result_partial(logs, name, errors):
    await logs.rows(sample(f"evtx/{name}.evtx"), "SELECT count(*) FROM log")
    assert logs.call.partial and f"{errors} damaged parts" in logs.call.summary
