SELECT
    count(*),
    count(parse_error),
    count(*) FILTER (timestamp IS NULL AND parse_error IS NULL),
    strftime(min(timestamp), '%Y-%m-%dT%H:%M:%SZ'),
    strftime(max(timestamp), '%Y-%m-%dT%H:%M:%SZ')
FROM $table
