-- Apache and nginx: [vhost] client ident user [time] "request" status bytes ["referrer" "agent" [more]]
-- Lines are split at their quotes, since a pattern with groups takes several times as long.
WITH quoted AS (
    SELECT *, CASE
        WHEN contains(raw, '\"') THEN list_transform(
            string_split(replace(replace(raw, '\\', chr(1)), '\"', chr(2)), '"'),
            lambda part: replace(replace(part, chr(2), '\"'), chr(1), '\\')
        )
        ELSE string_split(raw, '"')
    END AS part
    FROM ($lines)
),
-- Apache writes "" for a login with no name.
mended AS (
    SELECT * REPLACE (CASE WHEN part[2] = '' AND starts_with(part[3], ' [') THEN [part[1] || '-' || part[3]] || part[4:] ELSE part END AS part)
    FROM quoted
),
fields AS (
    SELECT
        *,
        string_split(part[1], ' ') AS head,
        string_split(part[2], ' ') AS request,
        string_split(part[3], ' ') AS reply,
        regexp_full_match(part[1], '\S+ \S+ \S.* \[\d\d/\w\w\w/\d{4}:\d\d:\d\d:\d\d [+-]\d{4}\] ') AS usual
    FROM mended
),
timed AS (
    SELECT
        *,
        CASE
            WHEN usual THEN try_strptime(head[-3] || head[-2], '[%d/%b/%Y:%H:%M:%S%z]')::TIMESTAMP
            ELSE try_cast(regexp_extract(part[1], '^\S+ \S+ \S.* \[([^]]+(?:Z|[+-]\d\d:?\d\d))\] $', 1) AS TIMESTAMPTZ)::TIMESTAMP
        END AS time,
        -- A virtual host, or the addresses that a proxy forwarded, come before the client's own fields.
        CASE
            WHEN head[2] = '-' THEN 1
            WHEN ends_with(head[1], ',') THEN list_position(head, '-') - 1
            WHEN regexp_full_match(head[2], '[0-9a-fA-F]*[.:][0-9a-fA-F.:]+') THEN 2
            ELSE 1
        END AS client,
        CASE
            WHEN len(request) <= 3 THEN request[2]
            ELSE array_to_string(request[2:CASE WHEN starts_with(request[-1], 'HTTP/') THEN -2 ELSE -1 END], ' ')
        END AS target
    FROM fields
),
judged AS (
    SELECT *, coalesce(time IS NOT NULL AND regexp_matches(part[3], '^ \d{3} (?:\d+|-)(?: |$)'), false) AS ok
    FROM timed
)
SELECT
    file,
    record,
    CASE WHEN ok THEN time END AS timestamp,
    CASE WHEN ok THEN head[client] END AS source_ip,
    CASE WHEN ok AND head[client + 2] != '-' THEN array_to_string(head[client + 2:CASE WHEN usual THEN -4 ELSE -3 END], ' ') END AS user,
    CASE WHEN ok AND len(request) > 1 THEN request[1] END AS method,
    CASE WHEN ok THEN split_part(target, '?', 1) END AS path,
    CASE WHEN ok AND contains(target, '?') THEN substr(target, strpos(target, '?') + 1) END AS query,
    CASE WHEN ok AND len(request) > 2 AND starts_with(request[-1], 'HTTP/') THEN request[-1] END AS protocol,
    CASE WHEN ok THEN try_cast(reply[2] AS INTEGER) END AS status,
    CASE WHEN ok THEN try_cast(reply[3] AS BIGINT) END AS bytes,
    CASE WHEN ok THEN nullif(part[4], '-') END AS referrer,
    CASE WHEN ok THEN nullif(part[6], '-') END AS user_agent,
    CASE WHEN ok AND client = 2 AND NOT ends_with(head[1], ',') THEN head[1] END AS host,
    CASE WHEN ok AND ends_with(head[1], ',') THEN rtrim(array_to_string(head[:client - 1], ' '), ',') END AS forwarded_for,
    CASE WHEN ok AND (len(part) > 7 OR part[7] != '') THEN nullif(trim(array_to_string(part[7:], '"')), '') END AS extra,
    CASE WHEN NOT ok THEN 'not in the common or the combined format' END AS parse_error,
    raw
FROM judged
