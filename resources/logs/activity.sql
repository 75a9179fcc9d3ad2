-- One JSON value, a LoggedActivity. A log is one host's events of one format or Windows channel, so that rotated files
-- count as one log, and a busy log does not hide a gap in another. $1 lists the formats of artefacts, which are no logs.
WITH minutes AS MATERIALIZED (
    SELECT
        {
            'host': host,
            -- Each mail is a file, and so is each dated piece of a log. Their folder, above any for days, is the log.
            'source': CASE
                WHEN host IS NOT NULL THEN NULL
                WHEN format = 'mail' OR regexp_matches(source, '20\d\d-?[01]\d-?[0-3]\d[^/]*$')
                    THEN nullif(regexp_replace(source, '(/[\d-]+)*(^|/)[^/]*$', ''), '')
                ELSE source
            END,
            'format': format,
            'channel': CASE WHEN format = 'windows' THEN fields ->> 'Channel' END
        } AS log,
        epoch_ms(timestamp) // 60000 AS minute,
        count(*) AS events,
        epoch_ms(min(timestamp)) AS first,
        epoch_ms(max(timestamp)) AS last
    FROM events WHERE timestamp IS NOT NULL AND duplicate_of IS NULL AND NOT list_contains($1, format) GROUP BY ALL
),
-- One record of 1970 must not squeeze all the others into a corner.
usual AS (SELECT quantile_disc(first, 0.01) AS low, quantile_disc(last, 0.99) AS high FROM minutes),
span AS (
    SELECT min(first) AS start, max(last) AS stop, 240 AS parts
    FROM minutes, usual WHERE last >= low - (high - low) AND first <= high + (high - low)
),
pauses AS (
    SELECT log, lag(last) OVER (PARTITION BY log ORDER BY minute) AS since, first AS until FROM minutes
),
-- Counting by minutes keeps a burst from setting the pace.
logs AS (
    SELECT
        log, sum(events)::BIGINT AS events, min(first) AS first, max(last) AS last,
        list(DISTINCT greatest(0, least(parts - 1, (first - start) * parts // (stop - start + 1)))) AS parts
    FROM minutes, span GROUP BY log
),
paces AS (SELECT log, quantile_disc(until - since, 0.9) AS pace FROM pauses GROUP BY log),
-- A collection has ended once most logs have, and nearly all events are past. The silence after that is no gap.
collected AS (SELECT greatest(any_value(high), quantile_disc(last, 0.75)) AS ended FROM logs, usual),
-- A gap is long if it lasts 15 minutes, and ten times as long as nine in ten of that log's pauses.
gaps AS (
    SELECT log, count(*) AS gap_count, max_by({'since': since, 'until': until}, until - since, 3) AS longest
    FROM (
        FROM pauses
        -- A start is late, and an end early, by the times of most events, so that a few stragglers do not decide it.
        UNION ALL SELECT log, low, first FROM logs, usual
        UNION ALL SELECT log, last, high FROM logs, usual
    ) JOIN paces USING (log), collected
    WHERE least(until, ended) - since >= greatest(900000, 10 * coalesce(pace, 0))
        -- These are written only when someone types or something fails, so their silence says nothing.
        AND log.format NOT IN ('shell_history', 'powershell_history', 'web_error')
    GROUP BY log
)
SELECT to_json({
    'start': strftime(epoch_ms(any_value(start)), '%Y-%m-%dT%H:%M:%SZ'),
    'end': strftime(epoch_ms(any_value(stop)), '%Y-%m-%dT%H:%M:%SZ'),
    'parts': any_value(span.parts),
    'logs': list({
        'host': log.host, 'source': log.source, 'format': log.format, 'channel': log.channel, 'events': events,
        'first': strftime(epoch_ms(first), '%Y-%m-%dT%H:%M:%SZ'),
        'last': strftime(epoch_ms(last), '%Y-%m-%dT%H:%M:%SZ'),
        'parts': list_sort(logs.parts),
        'gap_count': coalesce(gap_count, 0),
        'gaps': [
            {
                'start': strftime(epoch_ms(gap.since), '%Y-%m-%dT%H:%M:%SZ'),
                'end': strftime(epoch_ms(gap.until), '%Y-%m-%dT%H:%M:%SZ')
            } FOR gap IN coalesce(longest, [])
        ]
    } ORDER BY lower(log.host), log)
})
FROM logs LEFT JOIN gaps USING (log), span
