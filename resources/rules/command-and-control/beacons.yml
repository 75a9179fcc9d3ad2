title: A host called an outside address at a steady beat
id: 2dfbd5d0-1170-4b1d-980a-cf7ea41edc12
description: >-
  One client called a destination that few others call, at nearly even intervals: eight times over half an hour, or
  twenty times. Calls that were blocked count too. Malware asks its server for work this way.
author: Casework
level: medium
falsepositives: [An updater or a monitoring agent that few machines have]
tags: [attack.command-and-control, attack.t1071]
casework_query:
  actions: [connection, http_request, tls_session]
  sql: |
    -- Several logs can see the same calls, and they are one match.
    SELECT record, client, destination, floor(run / 86400) AS "#day", arg_max(seconds, beats) OVER whole AS seconds, max(beats) OVER whole AS count
    FROM beacon_calls WINDOW whole AS (PARTITION BY client, destination, floor(run / 86400))
---
title: Another host called the address of a beacon
id: ee2dc9dd-8d88-4e61-a7af-ecfd0df7bdd2
description: >-
  A host called an outside destination that another host calls at a steady beat, and that few hosts call at all.
author: Casework
level: medium
falsepositives: [The same updater on two machines]
tags: [attack.command-and-control, attack.t1071]
casework_query:
  actions: [connection, http_request, tls_session]
  sql: |
    WITH beats AS (SELECT destination, list(DISTINCT client) AS clients FROM beacon_calls GROUP BY ALL)
    SELECT record, client, destination, count(*) OVER (PARTITION BY client, destination) AS count
    FROM outward_calls JOIN beats USING (destination) WHERE NOT list_contains(clients, client)
