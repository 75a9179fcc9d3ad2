-- The stored form of staged events. Accents are composed, since macOS writes ü as two characters.
-- `identity` is the same for two copies of a record: its own id if it has one, or else its text, time and host.
SELECT
    file_ref || ':' || number AS ref,
    source,
    format,
    try_cast(timestamp AS TIMESTAMP) AS timestamp,
    nfc_normalize(COLUMNS(['host', 'user', 'actor', 'domain', 'process', 'parent', 'command', 'target', 'reason'])),
    source_ip, dest_ip, forwarded_for, proxy_ip, action, event_type, method, outcome, hashes,
    try_cast(COLUMNS(['source_port', 'dest_port']) AS USMALLINT)::INTEGER,
    try_cast(COLUMNS(['process_id', 'parent_id']) AS BIGINT),
    lower(trim(COLUMNS(['process_guid', 'parent_guid', 'logon_id']), '{}')),
    coalesce(nullif(try_cast(repeats AS UINTEGER), 0), 1)::BIGINT AS repeats,
    one_line AS summary,
    -- DuckDB would check every value of the type JSON again on each read, even in rows that a filter then drops.
    composed::VARCHAR AS fields,
    parse_error,
    raw,
    number,
    record,
    "table",
    lower(concat_ws(chr(10), one_line, CASE
        WHEN parse_error IS NULL THEN array_to_string(json_extract_string(composed, '$.*'), chr(10)) ELSE raw
    END)) AS text,
    id IS NOT NULL AS has_id,
    CASE
        WHEN id IS NULL THEN hash(concat_ws('|', coalesce(inner_text, raw), timestamp, host, user))
        ELSE hash(concat_ws('|', format, id, timestamp[:19], event_type, outcome, user, source_ip, target))
    END AS identity,
    -- Which of several small files the row belongs to. It is not stored.
    piece
FROM (
    SELECT
        *,
        nfc_normalize(replace(replace(replace(left(summary, 500), chr(10), ' '), chr(13), ' '), chr(9), ' ')) AS one_line,
        -- An accent can also join the letter of an escape such as \n, which is then not JSON.
        coalesce(try_cast(nfc_normalize(fields) AS JSON), fields) AS composed
    FROM $staged
)
