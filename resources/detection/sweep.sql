-- The events that a sweep searches, with the addresses in them if ranges are wanted. Columns are read by position.
-- A shared column can hold a value in another spelling than the record does, or one that it has only in parts.
SELECT searched, $addresses, epoch_us("timestamp"), (file::BIGINT << 40) + number, ref, host, source, repeats
FROM (
    SELECT *, concat_ws(chr(10), text, lower(concat_ws(
        chr(10), host, "user", actor, domain || '\' || "user", source_ip, dest_ip, forwarded_for, proxy_ip, process, parent,
        command, target, hashes
    ))) AS searched
    FROM event_rows WHERE duplicate_of IS NULL
)
