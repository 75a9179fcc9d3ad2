-- The events that queries look at. `time` is in seconds.
CREATE OR REPLACE TEMP VIEW distinct_events AS
SELECT
    *,
    epoch("timestamp") AS time,
    {microseconds: epoch_us("timestamp"), ref: ref, source: source, host: host, repeats: coalesce(repeats, 1)} AS record
FROM events WHERE duplicate_of IS NULL;

CREATE OR REPLACE TEMP VIEW timed_events AS FROM distinct_events WHERE "timestamp" IS NOT NULL;

CREATE OR REPLACE TEMP MACRO is_inside(address) AS regexp_matches(
    address, '^(0|10|127|169\.254|192\.168|172\.(1[6-9]|2\d|3[01])|100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7])|2(2[4-9]|[3-5]\d))\.|^(::1?$|f[c-f][0-9a-f]{2}:)'
);

-- The first of these own fields that a record has. Reading them together parses the JSON once.
CREATE OR REPLACE TEMP MACRO first_field(own, paths) AS
list_filter(json_extract_string(own, paths), lambda each: each NOT IN ('', '-'))[1];

-- Numbers the runs of a table's rows: those with one `series` that are no more than `gap` seconds apart.
CREATE OR REPLACE TEMP MACRO in_runs(name, gap) AS TABLE
SELECT * EXCLUDE (opens), max(time) FILTER (opens) OVER (PARTITION BY series ORDER BY time) AS run
FROM (SELECT *, coalesce(time - lag(time) OVER (PARTITION BY series ORDER BY time) > gap, true) AS opens FROM query_table(name));
