title: The root user of an AWS account was used
id: c6be64d7-c334-5678-aaea-32997a22ecc1
author: Casework
description: The root user logged in or changed something. No policy limits it, and daily work does not need it.
level: medium
falsepositives: [Billing and the few other tasks that need the root user]
tags: [attack.initial-access, attack.privilege-escalation, attack.t1078.004]
logsource: {product: casework, service: cloud}
detection:
  root:
    - userIdentity.type: Root
    - actor|endswith: ':root'
  reading:
    event_type|startswith: [Get, List, Describe, Lookup, Search, Head]
  worked:
    outcome: success
  service:
    sourceIPAddress|endswith: .amazonaws.com
  condition: root and worked and not reading and not service
---
title: A login to the AWS console needed no second factor
id: 2bdaef66-1441-50fb-a94e-38aa7249a1e4
author: Casework
description: A user of the account logged in with a password alone.
level: low
falsepositives: [An account that has no second factor yet]
tags: [attack.initial-access, attack.t1078.004]
logsource: {product: casework, service: cloud}
detection:
  login:
    event_type: ConsoleLogin
    additionalEventData.MFAUsed: 'No'
    userIdentity.type: [IAMUser, Root]
  worked:
    outcome: success
  condition: login and worked
---
title: A cloud login that the provider judged risky worked
id: 04ad0977-cb84-558d-8b48-623d9c9dc0d5
author: Casework
description: The identity provider rated a login's risk as medium or high, and still let it through.
level: medium
falsepositives: [Travel, A VPN]
tags: [attack.initial-access, attack.t1078.004]
logsource: {product: casework, service: cloud}
detection:
  login:
    action: login
  risky:
    - cloud_login_risk: [medium, high]
    - debugContext.debugData.risk|contains: level=HIGH
    - debugContext.debugData.threatSuspected: 'true'
  worked:
    outcome: success
  condition: login and risky and worked
---
title: The identity provider or a user reported a risk to a cloud account
id: cecd8560-a9ef-5093-9000-c7b03f6d3c3b
author: Casework
description: The provider detected leaked credentials, a stolen token or a suspicious login, or the user reported activity that was not theirs.
level: medium
falsepositives: [Travel, A VPN, A user who did not recognise their own login]
tags: [attack.initial-access, attack.t1078.004]
logsource: {product: casework, service: cloud}
detection:
  reported:
    - format: entra
      action: alert
    - event_type: [
        user.account.report_suspicious_activity_by_enduser, security.session.detect_client_roaming,
        user.session.impersonation.initiate,
        ]
    - event_type|startswith: [
        Fraud reported, Suspicious activity reported, google.login.LoginService.suspicious,
        google.login.LoginService.accountDisabledHijacked, google.login.LoginService.accountDisabledPasswordLeak,
        google.login.LoginService.govAttackWarning,
        ]
  slight:
    cloud_login_risk: low
  condition: reported and not slight
---
title: A cloud login used a device code or a protocol without a second factor
id: 5ca9eff7-ae54-5e48-9865-6a2847a1ba71
author: Casework
description: A login worked by a device code, which phishing pages ask their victims to enter, or by an old protocol that asks only for the password.
level: medium
falsepositives: [Command-line tools and meeting room devices, An old mail program]
tags: [attack.initial-access, attack.t1078.004, attack.t1528]
logsource: {product: casework, service: cloud}
detection:
  login:
    action: login
  weak:
    - cloud_login_protocol: [deviceCode, Device code, ropc, IMAP*, POP*, Other clients]
    - ExtendedProperties.RequestType: 'Cmsi:Cmsi'
    - ExtendedProperties.UserAgent: BAV2ROPC
  worked:
    outcome: success
  condition: login and weak and worked
