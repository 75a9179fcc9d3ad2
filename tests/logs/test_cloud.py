"""Cloud audit logs, the exports that wrap other logs, and tables that no format knows."""

import csv
import io
import json

WHEN = "2025-03-14T09:20:00Z"
PEER = "203.0.113.50"
SSH = f"Mar 14 10:20:00 web1 sshd[41]: Failed password for mkeller from {PEER} port 50100 ssh2"
ARN = "arn:aws:iam::111122223333:user/ann"
ANN, BOB = "ann@example.org", "bob@example.org"


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def table(*records):
    writer = csv.DictWriter(text := io.StringIO(), list(dict.fromkeys(name for each in records for name in each)))
    writer.writeheader()
    writer.writerows({k: v if isinstance(v, str) else json.dumps(v) for k, v in each.items()} for each in records)
    return text.getvalue()


def read(events, columns, *files):
    """Return the columns of each record, having checked that all have the one time and were parsed."""
    for number, text in enumerate(files):
        events.add(text, f"{number}.log", time_zone="Europe/Berlin")
    rows = events.rows(f"timestamp, parse_error, {columns}")
    assert [row[:2] for row in rows] == [(WHEN, None)] * len(rows)
    return [row[2:] for row in rows]


def trail(name, **more):
    identity = {"type": "IAMUser", "arn": ARN, "userName": "ann"}
    return {"eventTime": WHEN, "eventSource": "s", "eventName": name, "sourceIPAddress": PEER} | (
        {"userIdentity": identity} | more
    )


def audit(operation, **more):
    record = {"CreationTime": WHEN[:-1], "Operation": operation, "Workload": "w", "ClientIP": PEER, "UserId": ANN}
    return record | more


def test_cloudtrail_gives_one_account_for_a_login_s_failures_and_successes_in_every_export(events):
    failed = {"responseElements": {"ConsoleLogin": "Failure"}, "errorMessage": "Failed authentication"}
    records = [
        trail("ConsoleLogin", responseElements={"ConsoleLogin": "Success"}),
        trail("ConsoleLogin", userIdentity={"type": "IAMUser", "userName": "ann"}, **failed),
        trail("ConsoleLogin", userIdentity={"userName": "HIDDEN_DUE_TO_SECURITY_REASONS"}, **failed),
        trail("AddUserToGroup", requestParameters={"userName": "bob", "groupName": "admins"}),
        trail("StopLogging", requestParameters={"name": "main"}, errorCode="AccessDenied"),
    ]
    looked_up = {"Username": "ann", "CloudTrailEvent": json.dumps(trail("ListBuckets", userIdentity={}))}
    console = {"User name": "ann", "Event time": WHEN, "Event source": "s", "Event name": "ConsoleLogin"}
    athena = {name.lower(): value for name, value in trail("CreateUser", requestParameters={"userName": "bob"}).items()}
    athena["useridentity"] = (
        f"{{type=IAMUser, principalid=A, arn={ARN}, accountid=1, invokedby=null, accesskeyid=, username=ann, x=null}}"
    )
    watched = {"timestamp": 1741944300000, "ingestionTime": 1, "message": json.dumps(trail("GetUser"))}

    assert read(
        events,
        "action, user, actor, target, outcome, method, reason",
        json.dumps({"Records": records}),
        json.dumps({"Events": [looked_up]}),
        table(console),
        table(athena),
        json.dumps({"events": [watched], "searchedLogStreams": []}),
    ) == [
        ("login", "ann", ARN, None, "success", None, None),
        ("login", "ann", "ann", None, "failure", "password", "Failed authentication"),
        ("login", None, "HIDDEN_DUE_TO_SECURITY_REASONS", None, "failure", "password", "Failed authentication"),
        ("add_to_group", "bob", ARN, "admins", "success", None, None),
        ("log_clear", None, ARN, "main", "failure", None, "access denied (AccessDenied)"),
        ("api_call", None, "ann", None, "success", None, None),
        ("login", "ann", "ann", None, None, None, None),
        ("add_user", "bob", ARN, "bob", "success", None, None),
        ("api_call", None, ARN, None, "success", None, None),
    ]


def test_only_a_wrong_password_is_a_guess_and_an_unknown_outcome_is_null(events):
    graph = {"createdDateTime": WHEN, "userPrincipalName": ANN, "ipAddress": PEER}
    diagnostic = {"time": "2025-03-14T09:23:00Z", "operationName": "Sign-in activity", "resourceId": "r"}
    diagnostic |= {"resultType": "0", "properties": graph | {"status": {"errorCode": 0, "failureReason": "Other."}}}
    portal = {"Date (UTC)": WHEN, "Username": ANN, "Application": "a", "IP address": PEER, "Status": "Interrupted"}
    sentinel = {"TimeGenerated [Local Time]": "3/14/2025, 10:20:00.000 AM", "UserPrincipalName": ANN, "IPAddress": PEER}
    okta = {"published": WHEN, "eventType": "user.session.start", "actor": {"alternateId": ANN}}
    okta |= {"client": {"ipAddress": PEER}, "outcome": {"result": "FAILURE", "reason": "INVALID_CREDENTIALS"}}
    okta_row = {"timestamp": WHEN, "event_type": "user.session.start", "actor.alternate_id": ANN}
    okta_row |= {"client.ip_address": PEER, "outcome.result": "FAILURE", "outcome.reason": "LOCKED_OUT"}
    google = {"methodName": "google.login.LoginService.loginFailure", "authenticationInfo": {"principalEmail": ANN}}
    failure_type = {"name": "login_failure_type", "value": "login_failure_invalid_password"}
    google |= {"requestMetadata": {"callerIp": PEER}, "metadata": {"event": [{"parameter": [failure_type]}]}}

    rows = read(
        events,
        "action, user, source_ip, format, outcome, method, reason",
        lines(
            graph | {"status": {"errorCode": 50126}},
            diagnostic,
            audit("UserLoggedIn", ResultStatus="Success", ErrorNumber="50074"),
            {"AuditData": audit("UserLoginFailed", ResultStatus="Success", LogonError="UserAccountNotFound")},
            graph | {"auditData": audit("UserLoggedIn", ErrorNumber="0")},
            okta,
            {"insertId": "1", "logName": "l", "timestamp": WHEN, "protoPayload": google},
        ),
        table(graph | {"Status": "Microsoft.Graph.PowerShell.Models.MicrosoftGraphSignInStatus"}),
        table(portal | {"Sign-in error code": "50140"}),
        table(sentinel | {"ResultType": "50034"}),
        table(okta_row),
    )

    assert {row[:3] for row in rows} == {("login", ANN, PEER)}
    assert [row[3:] for row in rows] == [
        ("entra", "failure", "password", "wrong user name or password (50126)"),
        ("entra", "success", None, None),
        ("m365", "failure", None, "a second factor was required (50074)"),
        ("m365", "failure", "password", "UserAccountNotFound"),
        ("m365", "success", None, None),
        ("okta", "failure", "password", "wrong credentials"),
        ("gcp", "failure", "password", "wrong password"),
        ("entra", None, None, None),
        ("entra", "failure", None, "interrupted by the question whether to stay signed in (50140)"),
        ("entra", "failure", "password", "there is no such account (50034)"),
        ("okta", "failure", None, "the account is locked"),
    ]


def test_a_grant_of_a_role_says_who_gave_which_role_to_whom(events):
    by = {"user": {"userPrincipalName": ANN, "ipAddress": PEER}}
    to = [{"userPrincipalName": BOB, "modifiedProperties": [{"displayName": "Role.DisplayName", "newValue": '"Boss"'}]}]
    graph = {"activityDateTime": WHEN, "activityDisplayName": "Add member to role", "result": "success"}
    columns = ["TimeGenerated", "OperationName", "Result", "InitiatedBy", "TargetResources"]
    row = [WHEN, "Add member to role", "success", json.dumps(by), json.dumps(to)]
    portal = {"Date (UTC)": WHEN, "Activity": "Add member to role", "Result": "Success", "IPAddress": PEER}
    portal |= {"ActorUserPrincipalName": ANN, "Target1UserPrincipalName": BOB}
    portal |= {"Target1ModifiedProperty2Name": "Role.DisplayName", "Target1ModifiedProperty2NewValue": '"Boss"'}
    changes = [{"Name": "Role.DisplayName", "NewValue": "Boss"}]
    okta = {"published": WHEN, "eventType": "group.user_membership.add", "actor": {"alternateId": ANN}}
    okta |= {"client": {"ipAddress": PEER}, "outcome": {"result": "SUCCESS"}}
    okta |= {"target": [{"type": "User", "alternateId": BOB}, {"type": "UserGroup", "displayName": "Boss"}]}

    rows = read(
        events,
        "action, actor, user, target, source_ip, outcome",
        json.dumps({"@odata.context": "c", "value": [graph | {"initiatedBy": by, "targetResources": to}]}),
        json.dumps({"tables": [{"name": "t", "columns": [{"name": name} for name in columns], "rows": [row]}]}),
        table(portal),
        lines(audit("Add member to role.", ObjectId=BOB, ModifiedProperties=changes), okta),
    )

    assert rows == [("add_to_group", ANN, BOB, "Boss", PEER, "success")] * 5


def test_an_operation_counts_once_though_it_is_logged_or_exported_twice(events):
    azure = {"time": WHEN, "operationName": "MICROSOFT.INSIGHTS/DIAGNOSTICSETTINGS/DELETE", "resourceId": "r"}
    google = {"logName": "l", "timestamp": WHEN, "protoPayload": {"methodName": "v1.compute.firewalls.insert"}}
    rule = audit("New-InboxRule", Id="1", ResultStatus="True", Parameters=[{"Name": "ForwardTo", "Value": BOB}])

    rows = read(
        events,
        "action, outcome, duplicate_of IS NOT NULL, summary",
        lines(*(azure | {"resultType": result} for result in ("Start", "Success"))),
        lines(*(google | {"insertId": stage, "operation": {stage: True}} for stage in ("first", "last"))),
        table(*({"ResultIndex": index, "AuditData": rule} for index in "12")),
    )

    assert [row[:3] for row in rows] == [
        *[("api_call", None, False), ("log_clear", "success", False)],
        *[("api_call", None, False), ("config_change", "success", False)],
        *[("config_change", "success", False), ("config_change", "success", True)],
    ]
    assert rows[-1][3] == f"New-InboxRule, forwarding to {BOB}, by {ANN} from {PEER}"


def test_a_line_is_read_the_same_inside_every_wrapper(events):
    splunk = {"_indextime": "1742203200", "_raw": SSH, "_time": "2025-03-14T09:20:00.000+0000", "host": "relay"}
    hit = {"_index": "i", "_id": "1"}
    document = {"@timestamp": WHEN, "message": SSH}
    message = SSH.partition(": ")[2]
    filebeat = {"host": {"hostname": "web1"}, "process": {"name": "sshd"}, "event": {"dataset": "system.auth"}}
    cells = [{"field": "@timestamp", "value": "2025-03-14 09:20:00.000"}, {"field": "@message", "value": SSH}]
    subscribed = {"messageType": "DATA_MESSAGE", "logGroup": "g", "logStream": "s"}

    rows = read(
        events,
        "format, host, action, outcome, user, source_ip",
        lines(*({"preview": each, "result": splunk} for each in (True, False)), {"preview": False, "lastrow": True}),
        table(splunk, splunk | {"_raw": f"{SSH}\n{SSH.replace(PEER, '192.0.2.9')}"}),
        json.dumps({"took": 1, "hits": {"total": {"value": 1}, "hits": [hit | {"_source": document}]}}, indent=1),
        lines(
            hit | {"fields": {name: [value] for name, value in document.items()}},
            hit | document | {"message": "A login failed", "event": {"original": SSH}},
            document | filebeat | {"message": message},
            {"log": SSH + "\n", "stream": "stdout", "time": WHEN},
            {"TimeGenerated": WHEN, "Computer": "web1", "ProcessName": "sshd", "SyslogMessage": message},
        ),
        json.dumps({"results": [cells], "status": "Complete"}),
        json.dumps(subscribed | {"logEvents": [{"id": "1", "timestamp": 1741944000000, "message": SSH}]}),
        table({"timestamp": "1741944000000", "message": SSH}),
    )

    assert rows == [("syslog", "web1", "login", "failure", "mkeller", PEER)] * 12
    assert "1 line of Splunk's previews" in events.notes and "joined several log lines" in events.notes


def test_previews_are_kept_if_the_export_has_nothing_else_and_a_table_that_does_not_fit_stays_whole(events):
    preview = {"preview": True, "result": {"_raw": "Door opened", "_time": WHEN, "_indextime": "1742203200"}}
    assert read(events, "format, summary", lines(preview)) == [("splunk", "Door opened")]

    events.add(json.dumps(odd := {"columns": ["a", "a"], "rows": [[1, 2]], "message": {"b": 1}}), "odd.json")
    assert events.rows("raw")[-1] == (json.dumps(odd),)
    assert events.rows("fields->>'message.b'")[-1] == ("1",)


def test_plain_names_fill_the_shared_columns_and_ambiguous_ones_do_not(events):
    ecs = {"@timestamp": WHEN, "event": {"category": ["authentication"], "outcome": "failure"}, "message": "a=1 b=2"}
    ecs |= {"host": {"name": "pc"}, "user": {"name": "ann"}, "source": {"ip": PEER}}
    ocsf = {"time": 1741944000000, "type_uid": 300201, "status": "Failure", "device": {"hostname": "pc"}}
    ocsf |= {"user": {"name": "ann"}, "src_endpoint": {"ip": PEER}}
    asim = {"TimeGenerated": WHEN, "EventType": "Logon", "EventResult": "Failure", "DvcHostname": "pc"}
    asim |= {"TargetUsername": "ann", "SrcIpAddr": PEER}
    german = {"Zeit": WHEN, "Rechner": "pc", "Benutzer": "ann", "Quell-IP": PEER, "Aktion": "Anmeldung"}
    cef = {"TimeGenerated": WHEN, "DeviceVendor": "v", "DeviceProduct": "p", "Activity": "TRAFFIC"}

    assert read(
        events,
        "host, user, source_ip, action, outcome",
        *map(lines, (ecs, ocsf, asim)),
        table(german | {"Ergebnis": "fehlgeschlagen"}),
        table({"_time": WHEN, "host": "pc", "user": "", "_raw": f"user=ann src={PEER} event=login result=failed"}),
        table(cef | {"DeviceAction": "deny", "SourceIP": PEER, "DeviceName": "wall"}),
        lines(
            {"time": WHEN, "host": "shop.example.org", "method": "GET", "status": 200, "source": "web"},
            {"time": WHEN, "host": "pc", "status": "ok", "result": 0, "action": "review"},
        ),
    ) == [
        *[("pc", "ann", PEER, "login", "failure")] * 5,
        ("wall", None, PEER, "connection", "failure"),
        (None, None, None, None, None),
        ("pc", None, None, None, None),
    ]
