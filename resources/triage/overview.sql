WITH seen AS NOT MATERIALIZED (FROM events WHERE duplicate_of IS NULL$only),
few_mails AS (
    FROM seen WHERE format = 'mail' AND (SELECT count(*) FROM seen WHERE format = 'mail') <= 5)
SELECT * FROM (
SELECT 'logins' AS topic, sum(repeats) AS events, count(DISTINCT lower(user)) AS distinct_values
FROM seen WHERE action = 'login' AND outcome = 'success'
UNION ALL BY NAME (
    SELECT 'login_address' AS topic, source_ip AS address, mode(user ORDER BY user) AS name, sum(repeats) AS events
    FROM seen WHERE action = 'login' AND outcome = 'success' AND source_ip NOT IN ('127.0.0.1', '::1', '0.0.0.0')
    GROUP BY source_ip ORDER BY events DESC, address LIMIT 3)
UNION ALL BY NAME
SELECT 'failed_logins' AS topic, sum(repeats) AS events, count(DISTINCT source_ip) AS distinct_values
FROM seen WHERE action = 'login' AND outcome = 'failure'
UNION ALL BY NAME (
    SELECT 'failed_address' AS topic, source_ip AS address, mode(user ORDER BY user) AS name, sum(repeats) AS events
    FROM seen WHERE action = 'login' AND outcome = 'failure' AND source_ip IS NOT NULL
    GROUP BY source_ip ORDER BY events DESC, address LIMIT 3)
UNION ALL BY NAME (
    SELECT 'new_account' AS topic, user AS name, actor AS detail, timestamp AS first, repeats AS events
    FROM seen WHERE action = 'add_user' AND outcome = 'success' AND user IS NOT NULL ORDER BY timestamp DESC, ref LIMIT 3)
UNION ALL BY NAME (
    SELECT 'refused_command' AS topic, actor AS name, command AS detail, min(timestamp) AS first, sum(repeats) AS events
    FROM seen WHERE action = 'sudo' AND outcome = 'failure' AND actor IS NOT NULL AND command IS NOT NULL
    GROUP BY ALL ORDER BY first, name, detail LIMIT 3)
UNION ALL BY NAME
SELECT 'web' AS topic, sum(repeats) AS events, count(DISTINCT source_ip) AS distinct_values,
    sum(repeats) FILTER (outcome = 'failure') AS failures
FROM seen WHERE action = 'http_request'
UNION ALL BY NAME (
    SELECT 'web_client' AS topic, source_ip AS address, sum(repeats) AS events
    FROM seen WHERE action = 'http_request' AND source_ip IS NOT NULL GROUP BY ALL ORDER BY events DESC, address LIMIT 3)
UNION ALL BY NAME (
    SELECT 'cloud' AS topic, actor AS name, event_type AS detail, sum(repeats) AS events,
        sum(repeats) FILTER (outcome = 'failure') AS failures
    FROM seen WHERE action = 'api_call' AND actor IS NOT NULL GROUP BY ALL ORDER BY events DESC, name, detail LIMIT 3)
UNION ALL BY NAME
SELECT 'connections' AS topic, sum(repeats) AS events, count(DISTINCT dest_ip) AS distinct_values,
    sum(repeats) FILTER (outcome = 'failure') AS failures
FROM seen WHERE action = 'connection'
UNION ALL BY NAME (
    SELECT 'lookup' AS topic, target AS name, sum(repeats) AS events
    FROM seen WHERE action = 'dns_query' AND target IS NOT NULL GROUP BY ALL ORDER BY events DESC, name LIMIT 3)
UNION ALL BY NAME
SELECT 'mails' AS topic, sum(repeats) AS events, count(DISTINCT lower(actor)) AS distinct_values
FROM seen WHERE format = 'mail' AND NOT EXISTS (FROM few_mails)
UNION ALL BY NAME (
    SELECT * EXCLUDE (part, place) FROM (
        SELECT ref, 'mail' AS topic, actor AS name, target AS detail, source_ip AS address, timestamp AS first, repeats AS events
        FROM few_mails WHERE actor IS NOT NULL
        UNION ALL BY NAME
        SELECT ref, part, place, topic, repeats AS events,
            CASE WHEN topic = 'attachment' THEN nullif(regexp_replace(item, '^\w* ?', ''), '') ELSE item END AS name,
            CASE WHEN topic = 'attachment' THEN regexp_extract(item, '^\w+') END AS detail
        FROM few_mails,
            (VALUES ('a', 'reply_to', 'reply_to'), ('b', 'mail_alarm', 'alarm_texts'), ('c', 'attached_mail', 'attached_from'),
                ('d', 'attachment', 'attachment_files'), ('e', 'link_host', 'link_hosts'), ('f', 'link', 'link_urls')
            ) AS parts(part, topic, field),
            unnest(coalesce(try_cast(fields->field AS VARCHAR[]), [fields->>field])) WITH ORDINALITY AS items(item, place)
        WHERE item IS NOT NULL AND place <= 5
    ) ORDER BY ref, part NULLS FIRST, place)
UNION ALL BY NAME (
    SELECT 'other_address' AS topic, address, count(*) AS events
    FROM (
        SELECT unnest(list_distinct(regexp_extract_all(raw, '\b\d+\.\d+\.\d+\.\d+\b'))) AS address
        FROM seen WHERE format IN ('csv', 'xlsx', 'json', 'text', 'key_value')
    ) WHERE regexp_full_match(address || '.', '((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\.){4}')
    GROUP BY ALL ORDER BY events DESC, address LIMIT 3)
) WHERE events IS NOT NULL
