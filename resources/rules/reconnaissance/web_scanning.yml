title: One address tried many kinds of attack on a site
id: 8130aad3-6b6e-4ddc-8578-52bcdef9e63c
description: Within a day, one address sent four kinds of attack or more, as a vulnerability scanner does.
author: Casework
level: medium
falsepositives: [The organisation's own scanner]
tags: [attack.reconnaissance, attack.t1595.002]
casework_query:
  actions: [http_request]
  sql: |
    SELECT record, source_ip, day AS "#day", count(DISTINCT kind) OVER (PARTITION BY source_ip, day) AS count FROM web_attacks QUALIFY count >= 4
---
title: One address asked for many pages that do not exist
id: 7a05808a-b1ec-4075-a81d-8d587f8a3bbf
description: >-
  Within an hour, one address asked for a hundred different pages that were missing or forbidden, and for few that
  were there.
author: Casework
level: medium
falsepositives: ['A link checker, or a crawler after a site has moved']
tags: [attack.reconnaissance, attack.t1595.003]
casework_query:
  actions: [http_request]
  sql: |
    SELECT record, source_ip, floor(time / 3600) AS "#hour", count(DISTINCT path) FILTER (status IN (403, 404)) OVER hourly AS count
    FROM web_requests WHERE source_ip IN (SELECT source_ip FROM web_requests WHERE status IN (403, 404) GROUP BY ALL HAVING count(*) >= 100)
    WINDOW hourly AS (PARTITION BY source_ip, floor(time / 3600))
    QUALIFY count >= 100 AND avg((status IN (403, 404))::INTEGER) OVER hourly >= 0.5 AND status IN (403, 404)
---
title: A tool for attacking sites made many requests
id: 512d6410-ad58-4b82-ac61-9b94b7324b36
description: Ten requests or more from one address had the user agent of a vulnerability scanner or a guessing tool.
author: Casework
level: medium
falsepositives: [The organisation's own scanner]
tags: [attack.reconnaissance, attack.t1595.002]
casework_query:
  actions: [http_request]
  sql: |
    SELECT record, source_ip, floor(time / 86400) AS "#day", count(*) OVER (PARTITION BY source_ip, "#day") AS count FROM web_requests
    WHERE regexp_matches(agent, '(?i)nikto|sqlmap|nmap.scripting|nuclei|acunetix|nessus|openvas|wpscan|dirbuster|gobuster|feroxbuster|fuzz.faster|wfuzz|netsparker|arachni|w3af|havij|commix|\(hydra\)|whatweb|zaproxy')
    QUALIFY count >= 10
