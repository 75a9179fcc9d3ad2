-- The events that rules are run on. The matcher reads the first six columns by their position.
-- A # keeps a column apart from the fields that rules name.
SELECT
    coalesce(fields::VARCHAR, '{}') AS "#fields",
    coalesce(strlen(fields::VARCHAR), 0) + coalesce(strlen(raw), 0) AS "#size",
    format,
    action,
    event_type,
    CASE
        WHEN format IN (
            'windows', 'windows_firewall', 'prefetch', 'registry', 'scheduled_task', 'lnk', 'jump_list', 'mft', 'usn',
            'recycle_bin', 'powershell_history'
        ) THEN 'windows'
        WHEN format IN (
            'auditd', 'journal', 'shell_history', 'cron', 'systemd', 'passwd', 'group', 'sudoers', 'authorized_keys'
        ) THEN 'linux'
        WHEN process IS NULL AND parent IS NULL AND command IS NULL AND target IS NULL THEN NULL
        WHEN regexp_matches(concat_ws(chr(10), process, parent), '(?im)^[a-z]:\\|^\\|\.exe$') THEN 'windows'
        WHEN regexp_matches(concat_ws(chr(10), process, parent), '(?m)^/(Applications|System|Library|Users)/|^/sbin/launchd')
            THEN 'macos'
        WHEN format = 'syslog' OR process ^@ '/' OR parent ^@ '/' THEN 'linux'
        WHEN regexp_matches(coalesce(command, target), '(?i)^"?([a-z]:\\|\\\\|hk[a-z_]+\\|[^ /]+\.exe\b)') THEN 'windows'
        WHEN coalesce(command, target) ^@ '/' AND action <> 'http_request' THEN 'linux'
        WHEN command IS NOT NULL THEN 'unknown'
    END AS platform,
    epoch_us("timestamp") AS "#time",
    -- In JSON and XML, the text is escaped and mixed with names, so keywords are looked for in the fields instead.
    CASE WHEN parse_error IS NOT NULL OR fields IS NULL OR NOT raw ^@ '{' THEN raw END AS raw,
    "timestamp"::VARCHAR AS "timestamp",
    ref, source, host, repeats, "user", actor, domain, source_ip, source_port, dest_ip, dest_port, forwarded_for,
    proxy_ip, process, parent, command, process_id, parent_id, process_guid, parent_guid, logon_id, hashes, method,
    target, outcome, reason, summary, parse_error
FROM (
    -- The text of Windows events is large and is not needed, so it is not even read.
    SELECT * REPLACE (NULL::VARCHAR AS raw) FROM events WHERE format = 'windows' AND parse_error IS NULL
    UNION ALL FROM events WHERE format = 'windows' AND parse_error IS NOT NULL
    UNION ALL FROM events WHERE format <> 'windows'
)
WHERE duplicate_of IS NULL
