-- The name that its owner registered, near enough: two labels, or three under a suffix such as co.uk.
CREATE OR REPLACE TEMP MACRO registered_name(name) AS
regexp_extract(name, '[^.]+\.((co|com|net|org|gov|edu|ac|ne|or)\.[a-z]{2}|[^.]+)$');

-- The makers of systems, browsers and security products, which machines call all day. Domains under which anyone can
-- rent a name are left out, since intruders do.
CREATE OR REPLACE TEMP MACRO is_vendor(name) AS registered_name(name) IN (
    'microsoft.com', 'windowsupdate.com', 'windows.com', 'msftconnecttest.com', 'msftncsi.com', 'office.com', 'office.net', 'office365.com',
    'live.com', 'microsoftonline.com', 'outlook.com', 'bing.com', 'msn.com', 'skype.com', 'msedge.net', 'google.com', 'gstatic.com', 'gvt1.com',
    'gvt2.com', 'apple.com', 'icloud.com', 'mozilla.com', 'mozilla.org', 'mozilla.net', 'firefox.com', 'ubuntu.com', 'canonical.com',
    'snapcraft.io', 'debian.org', 'redhat.com', 'fedoraproject.org', 'ntp.org', 'digicert.com', 'lencr.org', 'sectigo.com', 'globalsign.com',
    'adobe.com', 'zoom.us', 'webex.com', 'datadoghq.com', 'newrelic.com', 'cloudsink.net', 'sentinelone.net', 'sophosxl.net', 'sophos.com',
    'mcafee.com', 'trendmicro.com', 'eset.com', 'e5.sk', 'avast.com', 'symantec.com', 'spamhaus.org', 'spamcop.net', 'surbl.org', 'uribl.com',
    'senderbase.org', 'barracudacentral.org', 'dnswl.org', 'cymru.com'
);

CREATE OR REPLACE TEMP TABLE name_lookups AS
SELECT *, registered_name(name) AS domain FROM (
    SELECT
        record, time, format, method,
        coalesce(source_ip, host, source) AS client,
        rtrim(lower(target), '.') AS name,
        outcome = 'failure' AS failed
    FROM timed_events WHERE action = 'dns_query'
    UNION ALL
    -- These formats have the result in a record of its own.
    SELECT record, time, format, method, source_ip, rtrim(lower(first_field(fields, ['query', '$."dns.rrname"', '$."dns.queries"[0].rrname'])), '.'), true
    FROM timed_events
    WHERE format IN ('pcap', 'suricata') AND action IS NULL AND first_field(fields, ['response_code', '$."dns.rcode"']) = 'NXDOMAIN'
)
WHERE contains(name, '.') AND NOT regexp_matches(name, '\.(arpa|local|lan|internal|corp|home|localdomain)$') AND NOT is_vendor(name);

-- Connections and requests from inside to outside. `destination` is the site's name where a proxy stands between.
CREATE OR REPLACE TEMP TABLE outward_calls AS
WITH calls AS (
    SELECT
        record, time, dest_ip, dest_port, outcome, process,
        coalesce(source_ip, host) AS client,
        concat_ws(' ', format, action, host) AS witness,
        CASE WHEN action <> 'connection' THEN nullif(lower(regexp_extract(target, '^(?:\w+://)?(?:[^/@]*@)?([\w-]+(?:\.[\w-]+)+)', 1)), '') END AS site,
        CASE WHEN action <> 'tls_session' AND format NOT IN ('windows', 'ecar') THEN try_cast(first_field(fields, [
            'orig_bytes', 'request_body_len', 'bytes_sent', 'cs_bytes', 'cs-bytes', 'sentbyte', '$."flow.bytes_toserver"', 'InitiatorBytes', 'out'
        ]) AS BIGINT) END AS sent,
        CASE WHEN sent > 10000 THEN try_cast(first_field(fields, [
            'resp_bytes', 'response_body_len', 'bytes_received', 'sc-bytes', 'rcvdbyte', '$."flow.bytes_toclient"', 'ResponderBytes', 'in'
        ]) AS BIGINT) END AS received,
        action, format
    FROM timed_events
    WHERE action IN ('connection', 'http_request', 'tls_session') AND coalesce(is_inside(source_ip), action = 'connection')
        AND (NOT is_inside(dest_ip) OR action = 'http_request' AND target NOT LIKE '/%' AND coalesce(dest_port IN (3128, 8080), true))
        AND format NOT IN ('aws_load_balancer', 's3_access', 'haproxy', 'envoy', 'iis', 'gcp')
), vendors AS (
    SELECT dest_ip FROM calls WHERE is_vendor(site) AND NOT is_inside(dest_ip)
    UNION
    SELECT unnest(regexp_extract_all(concat(summary, ' ', fields ->> 'QueryResults'), '\d+\.\d+\.\d+\.\d+'))
    FROM timed_events
    WHERE (action = 'dns_query' OR action IS NULL AND format IN ('pcap', 'suricata')) AND is_vendor(rtrim(lower(coalesce(target, fields ->> 'query')), '.'))
)
SELECT
    *,
    coalesce(site, dest_ip) AS destination,
    coalesce(is_vendor(site), dest_ip IN (FROM vendors), false) AS to_vendor
FROM calls
WHERE NOT coalesce(regexp_matches(site, '\.(local|lan|internal|corp)$') OR regexp_matches(site, '^[\d.]+$') AND is_inside(site), false);

CREATE OR REPLACE TEMP TABLE rare_destinations AS
SELECT destination FROM outward_calls GROUP BY ALL
HAVING count(DISTINCT client) <= (SELECT greatest(3, least(5, count(DISTINCT client) / 2), count(DISTINCT client) / 10) FROM outward_calls);

-- Runs of calls at a steady beat to a destination that few machines call. Calls within three seconds are one beat.
-- Either most gaps are close to the usual one, or nearly all are within about half of it, as under heavy jitter.
-- Calls at random times have many gaps that are far shorter or longer.
CREATE OR REPLACE TEMP TABLE beacon_calls AS
WITH rare AS (
    SELECT *, (witness, client, destination, dest_port) AS series FROM outward_calls
    WHERE NOT to_vendor AND coalesce(dest_port NOT IN (0, 53, 123, 853), true) AND destination IN (FROM rare_destinations)
), numbered AS (
    SELECT *, time - lag(time) OVER (PARTITION BY series, run ORDER BY time) AS gap FROM in_runs(rare, 13 * 3600)
), beats AS (
    SELECT series, run, gap, median(gap) OVER (PARTITION BY series, run) AS usual FROM numbered WHERE gap > 3
), steady AS (
    SELECT series, run, round(usual)::BIGINT AS seconds, count(*) + 1 AS beats FROM beats GROUP BY series, run, usual
    HAVING count(*) >= 7 AND (count(*) >= 19 OR sum(gap) >= 1800) AND (
        avg((abs(gap - usual) <= 0.25 * usual)::INTEGER) >= 0.75 OR count(*) >= 9 AND avg((gap BETWEEN 0.45 * usual AND 1.7 * usual)::INTEGER) >= 0.9
    )
)
FROM numbered JOIN steady USING (series, run);

-- Connections that tried many ports of one host, or one port of many hosts, within ten minutes, and mostly failed.
CREATE OR REPLACE TEMP TABLE scan_connections AS
WITH tried AS (
    SELECT record, source_ip, dest_ip, dest_port, outcome, floor(time / 600) AS period, floor(time / 86400) AS day
    FROM timed_events
    -- Replies go from a service's port to many high ports.
    WHERE action = 'connection' AND source_ip <> dest_ip AND (is_inside(dest_ip) OR NOT is_inside(source_ip)) AND dest_port IS NOT NULL
        AND NOT coalesce(source_port < 1024 AND dest_port >= 1024, false)
), by_port AS (
    SELECT source_ip, dest_ip, period FROM tried GROUP BY ALL
    HAVING count(DISTINCT dest_port) FILTER (outcome = 'failure') >= 25 OR count(DISTINCT dest_port) FILTER (dest_port < 1024) >= 25
), by_host AS (
    SELECT source_ip, dest_port, period FROM tried WHERE dest_port NOT IN (53, 123, 137, 138, 161, 7680) GROUP BY ALL
    HAVING count(DISTINCT dest_ip) FILTER (outcome = 'failure') >= greatest(20, count(DISTINCT dest_ip) / 2)
)
SELECT *, count(DISTINCT (dest_ip, dest_port)) OVER (PARTITION BY source_ip, day) AS targets FROM (
    FROM tried SEMI JOIN by_port USING (source_ip, dest_ip, period) UNION FROM tried SEMI JOIN by_host USING (source_ip, dest_port, period)
);

-- The alerts of network sensors. `priority` is Snort's, in which 1 is the worst.
CREATE OR REPLACE TEMP TABLE sensor_alerts AS
WITH listed AS (
    SELECT
        record, source_ip, format, outcome, floor(time / 86400) AS day, target AS signature,
        lower(first_field(fields, ['$."alert.severity"', 'severity', 'sev', 'LogSeverity', 'crlevel', 'Priority', 'priority'])) AS given,
        concat(target, ' ', first_field(fields, ['$."alert.category"', 'classification', 'Classification'])) AS about,
        first_field(fields, ['$."alert.action"', 'InlineResult', 'act', 'action']) AS response
    FROM distinct_events
    WHERE action = 'alert' AND format IN ('suricata', 'snort', 'cisco_asa', 'fortigate', 'palo_alto', 'cef', 'sentinel_cef', 'zeek')
)
SELECT
    *,
    CASE
        WHEN regexp_matches(given, 'critical|high') THEN 1
        WHEN given = 'medium' THEN 2
        WHEN format LIKE '%cef' THEN CASE WHEN try_cast(given AS INTEGER) >= 8 THEN 1 WHEN try_cast(given AS INTEGER) >= 5 THEN 2 ELSE 3 END
        -- Matches with a list of indicators or malware, and Zeek's notices of attacks, come with no priority.
        WHEN given IS NULL THEN if(regexp_matches(about, '(?i)^intelligence match|malware|trojan|^attack::|heartbleed|sql_injection'), 1, 2)
        ELSE coalesce(try_cast(given AS INTEGER), 3)
    END AS priority,
    priority = 1
        AND NOT regexp_matches(about, '(?i)^(\w+ )?(policy|info|p2p|chat|games)\b|privacy violation|policy violation')
        AND NOT coalesce(NOT is_inside(source_ip) AND (outcome = 'failure' OR regexp_matches(response, '(?i)^(block|drop|den|reset)')), false)
    AS is_serious
FROM listed;
