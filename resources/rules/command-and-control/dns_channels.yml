title: A host looked up many random names that do not exist
id: b214f4a3-fccd-4381-a151-709cfe77da01
description: >-
  Within an hour, one client failed to look up fifteen domains or more whose names look made by a program. Malware
  finds its server this way.
author: Casework
level: medium
falsepositives: [A mail server that checks the domains in spam]
tags: [attack.command-and-control, attack.t1568.002]
casework_query:
  actions: [dns_query]
  sql: |
    WITH failed AS (SELECT *, split_part(domain, '.', 1) AS label FROM name_lookups WHERE failed), random AS (
        SELECT *, client AS series FROM failed
        WHERE length(label) >= 7 AND label NOT LIKE 'xn--%' AND regexp_matches(label, '[b-df-hj-np-tv-xz]{5}|\d[a-z]+\d|[a-z]\d+[a-z]|q[^u]|^[^aeiou]*[aeiou]?[^aeiou]*$')
    ), counted AS (
        SELECT *, count(DISTINCT domain) OVER (PARTITION BY client, run ORDER BY time RANGE 3600 PRECEDING) AS recent FROM in_runs(random, 900)
    )
    SELECT record, client, run AS "#run", count(DISTINCT domain) OVER whole AS count
    FROM counted WINDOW whole AS (PARTITION BY client, run) QUALIFY max(recent) OVER whole >= 15
---
title: A host looked up many long names under one domain
id: ad0b1064-eaff-4c38-b24f-94a95d7d7f20
description: >-
  One client looked up thirty different names or more under one domain, each long enough to carry data. Commands and
  stolen data can travel in DNS this way.
author: Casework
level: medium
falsepositives: [A security product that sends its lookups by DNS]
tags: [attack.command-and-control, attack.t1071.004, attack.t1048.003]
casework_query:
  actions: [dns_query]
  sql: |
    WITH long AS (
        SELECT *, (client, domain) AS series FROM name_lookups
        WHERE (length(name) >= 60 OR regexp_matches(name[:-length(domain) - 1], '[0-9a-z_=+/]{30}') OR method IN ('TXT', 'NULL') AND regexp_matches(name, '^[^_]*[0-9a-z]{8}.*\..*\.'))
            -- Large providers give long names to ordinary servers.
            AND domain NOT IN ('amazonaws.com', 'cloudfront.net', 'azure.com', 'windows.net', 'trafficmanager.net', 'akamaiedge.net', 'akamaihd.net', 'akadns.net',
                'googlesyndication.com', 'googleusercontent.com', 'googlevideo.com', 'doubleclick.net', 'fbcdn.net')
    )
    SELECT record, client, domain, run AS "#run", count(DISTINCT name) OVER (PARTITION BY series, run) AS count
    FROM in_runs(long, 6 * 3600) QUALIFY count >= 30
