title: A network sensor raised a serious alert
id: 6ee70535-8f4f-4490-8b8f-e523a6210d7d
description: >-
  An intrusion detection system or a firewall gave an alert its highest priority, and did not block the traffic, or
  blocked what an inside host sent. The signature says what it saw.
author: Casework
level: medium
falsepositives: [A signature that also fits ordinary traffic]
tags: []
casework_query:
  actions: [alert]
  sql: |
    SELECT record, signature, source_ip, day AS "#day", count(*) OVER (PARTITION BY signature, source_ip, day) AS count
    FROM sensor_alerts WHERE is_serious
---
title: A network sensor raised a lesser alert
id: 656a2191-e167-4721-a1ad-d92e004168b6
description: >-
  An intrusion detection system or a firewall raised an alert of middle priority, or about policy, or blocked an
  attack from outside.
author: Casework
level: low
falsepositives: ['Scanners of the whole internet, and software that is against policy']
tags: []
casework_query:
  actions: [alert]
  sql: |
    SELECT record, signature, source_ip, day AS "#day", count(*) OVER (PARTITION BY signature, source_ip, day) AS count
    FROM sensor_alerts WHERE NOT is_serious AND priority <= 2
