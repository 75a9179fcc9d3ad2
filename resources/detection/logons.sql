-- The successful logons from other machines, in time order. A busy server has too many to keep, so the newest are taken.
SELECT * FROM (
    SELECT host, timestamp, user, source_ip, logon_id, ref
    FROM events
    WHERE action = 'login' AND outcome = 'success' AND duplicate_of IS NULL AND NOT ends_with(user, '$')
        AND host IS NOT NULL AND timestamp IS NOT NULL AND source_ip NOT IN ('127.0.0.1', '::1', '0.0.0.0')
    ORDER BY timestamp DESC LIMIT 500000
)
ORDER BY timestamp
