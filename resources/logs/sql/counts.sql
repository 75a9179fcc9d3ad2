-- One row for each format in each file, and then, with no file, one for each kind of event that each host logs.
SELECT
    file, host, format, action, outcome,
    count(*) AS records,
    count(parse_error),
    count(*) FILTER (timestamp IS NULL AND parse_error IS NULL),
    count(duplicate_of),
    sum(repeats) FILTER (duplicate_of IS NULL AND parse_error IS NULL)::BIGINT,
    strftime(min(timestamp), '%Y-%m-%dT%H:%M:%SZ'),
    strftime(max(timestamp), '%Y-%m-%dT%H:%M:%SZ')
FROM stored LEFT JOIN duplicates USING (ref)
GROUP BY GROUPING SETS ((file, format), (host, format, action, outcome))
ORDER BY records DESC, format, host, action, outcome
