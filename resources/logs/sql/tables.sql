-- Each documented table that has rows, in the order of the files, with its formats from the commonest on.
SELECT
    "table",
    list(format ORDER BY records DESC, format),
    sum(records)::BIGINT,
    sum(unparsed)::BIGINT,
    strftime(min(first), '%Y-%m-%dT%H:%M:%SZ'),
    strftime(max(last), '%Y-%m-%dT%H:%M:%SZ')
FROM (
    SELECT
        "table", format, min(file) AS first_file, count(*) AS records, count(parse_error) AS unparsed,
        min(timestamp) AS first, max(timestamp) AS last
    FROM event_rows GROUP BY ALL
)
GROUP BY "table" ORDER BY min(first_file), "table"
