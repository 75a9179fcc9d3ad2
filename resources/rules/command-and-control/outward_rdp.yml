title: A host reached the internet by RDP
id: 1c2b9dfd-daa1-42b9-9dc8-81b7630f2f5f
description: >-
  An inside host made a remote desktop connection to an outside address, over which files can travel either way.
author: Casework
level: low
falsepositives: [An administrator who works on a rented server]
tags: [attack.command-and-control, attack.t1021.001]
casework_query:
  actions: [connection]
  sql: |
    SELECT record, client, floor(time / 86400) AS "#day", count(*) OVER (PARTITION BY client, "#day") AS count FROM outward_calls
    WHERE action = 'connection' AND dest_port IN (3389) AND outcome IS DISTINCT FROM 'failure'
