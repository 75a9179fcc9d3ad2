title: An inside host scanned ports or hosts
id: 61ecabfb-fa5b-489b-9801-eebb16bf8f16
description: Within ten minutes, an inside address tried 25 ports of one host, or tried one port of 20 hosts in vain.
author: Casework
level: medium
falsepositives: [The organisation's own scanner or inventory tool]
tags: [attack.discovery, attack.t1046]
casework_query:
  actions: [connection]
  sql: |
    SELECT record, source_ip, day AS "#day", targets AS count FROM scan_connections WHERE is_inside(source_ip)
---
title: An outside address scanned ports or hosts
id: fd90d213-5430-46dd-8bf7-e447634bf516
description: Within ten minutes, an outside address tried 25 ports of one host, or tried one port of 20 hosts in vain.
author: Casework
level: low
falsepositives: [Scanners of the whole internet]
tags: [attack.reconnaissance, attack.t1595.001]
casework_query:
  actions: [connection]
  sql: |
    SELECT record, source_ip, day AS "#day", targets AS count FROM scan_connections WHERE NOT is_inside(source_ip)
