-- Which host has which address. For each address, the likeliest host comes last.
WITH votes AS (
    -- A host's own log of a connection has its address at one end.
    SELECT host, 10 AS weight, CASE
        WHEN lower(concat_ws('', fields->>'Initiated', fields->>'Direction', fields->>'properties.direction', fields->>'ActionType'))
            SIMILAR TO 'false|%%14592|inbound.*' THEN dest_ip
        ELSE source_ip
    END AS address
    FROM events WHERE action = 'connection' AND format IN ('windows', 'ecar', 'defender')
    UNION ALL
    -- A computer logs in under its own account.
    SELECT rtrim(split_part(user, '@', 1), '$'), 3, source_ip
    FROM events WHERE action = 'login' AND outcome = 'success' AND split_part(user, '@', 1) LIKE '%$'
    UNION ALL
    -- The client chooses this name, so it counts least.
    SELECT fields->>'WorkstationName', 1, source_ip
    FROM events WHERE action = 'login' AND format = 'windows' AND (fields->>'LogonType') = '3'
        AND lower(fields->>'WorkstationName') NOT IN ('', '-', lower(split_part(host, '.', 1)))
        AND regexp_matches(source_ip, '^(10|172|192\.168)\.')
    UNION ALL
    SELECT fields->>'host_name', 5, fields->>'assigned_addr'
    FROM events WHERE action = 'address_lease' AND regexp_full_match(fields->>'assigned_addr', '(10|172|192)(\.(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)){3}')
)
SELECT address, host FROM votes WHERE address IS NOT NULL AND host != ''
GROUP BY ALL ORDER BY max(weight), count(*), host DESC
