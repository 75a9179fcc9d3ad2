title: One address posted to a login page many times
id: e6398fe1-d4ca-4a69-a59d-08caec7cb477
description: Within an hour, one address posted to a login page fifty times or more, and did little else.
author: Casework
level: medium
falsepositives: ['A monitor that logs in, or a program with an old password']
tags: [attack.credential-access, attack.t1110.001]
casework_query:
  actions: [http_request]
  sql: |
    WITH marked AS (
        SELECT *, method = 'POST' AND regexp_matches(path, 'log[_-]?[io]n|sign[_-]?in|/auth(enticate|\.owa)?/?$|xmlrpc|j_security_check') AS is_login FROM web_requests
    )
    SELECT record, source_ip, floor(time / 3600) AS "#hour", count(*) FILTER (is_login) OVER hourly AS count
    FROM marked WHERE source_ip IN (SELECT source_ip FROM marked WHERE is_login GROUP BY ALL HAVING count(*) >= 50)
    WINDOW hourly AS (PARTITION BY source_ip, witness, floor(time / 3600))
    QUALIFY is_login AND count >= greatest(50, count(*) OVER hourly / 4)
