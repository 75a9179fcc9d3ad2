title: Failed login from an address
id: 50f45079-3dff-4e7c-80a1-c7aad326c185
name: failed_login_from_address
author: Casework
level: informational
logsource:
  product: casework
  category: login
detection:
  failed:
    outcome: failure
    source_ip|exists: true
  condition: failed
---
title: Many failed logins from one address
id: fc15bbe8-d7e7-4e61-8066-28ba7b3d746e
description: One address failed to log in ten times or more within ten minutes, as a program that guesses passwords does.
author: Casework
level: medium
falsepositives: [A program that keeps trying an old password]
tags: [attack.credential-access, attack.t1110.001]
correlation:
  type: event_count
  rules: [failed_login_from_address]
  group-by: [source_ip]
  timespan: 10m
  condition:
    gte: 10
