title: A host reached the internet by SMB
id: f2fabfe4-24ea-4cbd-91cb-3822c68bdfd1
description: >-
  An inside host made an SMB connection to an outside address. Windows then sends a hash of the user's password, and
  files can travel either way.
author: Casework
level: medium
falsepositives: [A file share in a provider's cloud]
tags: [attack.credential-access, attack.t1187]
casework_query:
  actions: [connection]
  sql: |
    SELECT record, client, floor(time / 86400) AS "#day", count(*) OVER (PARTITION BY client, "#day") AS count FROM outward_calls
    WHERE action = 'connection' AND dest_port IN (139, 445) AND outcome IS DISTINCT FROM 'failure'
