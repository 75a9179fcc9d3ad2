title: A host sent much data to an outside destination
id: d708922e-e993-4b3b-b322-12fac9309d3d
description: >-
  Within a day, one client sent 100 MB or more to a destination that few others call, and received far less from it.
author: Casework
level: medium
falsepositives: ['A backup, or a large file that a user shared']
tags: [attack.exfiltration, attack.t1048, attack.t1041]
casework_query:
  actions: [connection, http_request]
  sql: |
    WITH uploads AS (
        SELECT *, floor(time / 86400) AS day, sum(sent) OVER (PARTITION BY client, destination, witness, day) AS total FROM outward_calls
        WHERE sent > greatest(10000, 4 * received) AND NOT to_vendor AND destination IN (FROM rare_destinations)
    )
    SELECT record, client, destination, day AS "#day", max(total) OVER (PARTITION BY client, destination, day)::BIGINT AS count
    FROM uploads WHERE total >= 100e6
