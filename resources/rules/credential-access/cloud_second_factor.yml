title: A prompt for a second factor was refused or ignored
id: e7ee7064-81a5-59e4-b52f-8f4202ffeee9
author: Casework
level: informational
name: cloud_prompt_refused
logsource: {product: casework, service: cloud}
detection:
  refused:
    - action: login
      reason|contains: '500121'
    - event_type: user.mfa.okta_verify.deny_push
    - event_type: user.authentication.auth_via_mfa
      outcome: failure
  condition: refused
---
title: Many prompts for a second factor were refused
id: 71c310de-2d00-5747-8e3d-ebbc114675a1
author: Casework
description: One account's second factor failed five times or more within half an hour. Someone who has the password may be waiting for the user to give in.
level: medium
falsepositives: [A user whose phone is not working]
tags: [attack.credential-access, attack.t1621]
correlation:
  type: event_count
  rules: [cloud_prompt_refused]
  group-by: [actor]
  timespan: 30m
  condition: {gte: 5}
---
title: A run of refused prompts for a second factor
id: af90fb42-2bd3-57a6-bd7b-57fbd2044858
author: Casework
level: informational
# The same count again, since a rule that another one names raises nothing itself.
name: cloud_prompts_refused
correlation:
  type: event_count
  rules: [cloud_prompt_refused]
  group-by: [actor]
  timespan: 30m
  condition: {gte: 5}
---
title: A cloud login worked
id: 8f3eb7b5-b13e-5f1f-ad8a-2afbbca4e939
author: Casework
level: informational
name: cloud_login_worked
logsource: {product: casework, service: cloud}
detection:
  login:
    - action: login
    - event_type: user.authentication.auth_via_mfa
  worked:
    outcome: success
  condition: login and worked
---
title: A login worked after many refused prompts for a second factor
id: f616902e-65db-5838-b4cd-477290ef3e62
author: Casework
description: After five refused prompts or more, the same account logged in. The user may have approved an intruder's prompt.
level: high
falsepositives: [A user who got their phone to work]
tags: [attack.credential-access, attack.initial-access, attack.t1621, attack.t1078.004]
correlation:
  type: temporal_ordered
  rules: [cloud_prompts_refused, cloud_login_worked]
  group-by: [actor]
  timespan: 1h
