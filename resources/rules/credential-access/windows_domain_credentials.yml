title: An account that is not a domain controller replicated passwords
id: cf4a5cca-a9a4-4ec2-93ad-e6bdaf9d38ea
description: A user account used the right to replicate the directory, which gives it the password hash of any account.
author: Casework
level: critical
tags: [attack.credential-access, attack.t1003.006]
falsepositives: [The account of a directory synchronisation service]
logsource: {product: windows, service: security}
detection:
  sync:
    EventID: 4662
    Properties|contains: [
      '1131f6ad-9c07-11d1-f79f-00c04fc2dcd2', '1131f6aa-9c07-11d1-f79f-00c04fc2dcd2',
      '89e95b76-444d-4c62-991a-0facbeda640c',
    ]
    AccessMask: '0x100'
  usual:
    SubjectUserName|re|i: '\$$|^(MSOL_|AAD_|SYSTEM$)'
  condition: sync and not usual
---
title: The domain's backup key for protected data was read
id: f6507e04-97f4-4dde-aa2a-7c7a3124fe73
description: This key decrypts the saved passwords of every user in the domain.
author: Casework
level: high
tags: [attack.credential-access, attack.t1003.004, attack.t1555]
falsepositives: [A migration of the domain]
logsource: {product: windows, service: security}
detection:
  key:
    EventID: 4662
    ObjectType: SecretObject
    ObjectName|contains: BCKUPKEY
  usual:
    SubjectUserName|endswith: '$'
  condition: key and not usual
---
title: A service ticket with weak encryption was requested
id: 967b4eca-96b7-460f-a771-c4a6a3cb770e
name: windows_weak_service_ticket
description: A ticket that is encrypted with RC4 or DES under a user's password can be cracked offline.
author: Casework
level: low
tags: [attack.credential-access, attack.t1558.003]
falsepositives: [An old service that supports nothing stronger]
logsource: {product: windows, service: security}
detection:
  weak:
    EventID: 4769
    TicketEncryptionType: ['0x17', '0x18', '0x1', '0x3']
    Status: '0x0'
  usual_service:
    ServiceName|re|i: '\$$|^krbtgt'
  usual_client:
    TargetUserName|contains: '$@'
  condition: weak and not 1 of usual*
---
title: One account requested weak tickets for several services
id: 8fae081b-8318-4284-9460-61d9df52ba09
description: >-
  Tickets for several service accounts were requested at once with weak encryption, as is done to crack their
  passwords.
author: Casework
level: high
tags: [attack.credential-access, attack.t1558.003]
falsepositives: [A scanner in a domain that still uses RC4]
correlation:
  type: value_count
  rules: [windows_weak_service_ticket]
  generate: true
  group-by: [TargetUserName]
  timespan: 1m
  condition: {field: ServiceName, gte: 4}
---
title: A crackable ticket was issued without a password
id: 811b39d1-a472-428f-984e-ac2404c4bfe6
description: >-
  The account needs no pre-authentication, and the reply was weakly encrypted under its password, so it can be cracked
  offline.
author: Casework
level: medium
tags: [attack.credential-access, attack.t1558.004]
falsepositives: [An old application whose account is set up this way]
logsource: {product: windows, service: security}
detection:
  roast:
    EventID: 4768
    PreAuthType: 0
    Status: '0x0'
    TicketEncryptionType: ['0x17', '0x18']
  condition: roast
---
title: A command listed or requested tickets for service accounts
id: 5687dd0c-b82e-41a5-b687-cdf6167855d7
description: Accounts with a service name are the ones whose passwords can be cracked from a ticket.
author: Casework
level: medium
tags: [attack.credential-access, attack.t1558.003]
falsepositives: [An administrator who looks for duplicate service names]
logsource: {product: windows, category: any_command}
detection:
  roast:
    CommandLine|re|i: '\bsetspn(\.exe)?"?\s+.*[-/]q\s+\S*\*|KerberosRequestorSecurityToken|Get-DomainSPNTicket|servicePrincipalName=\*|DoesNotRequirePreAuth\s+(-eq|\$true)'
  condition: roast
---
title: Wrong password over Kerberos
id: 8bdfaa04-8f41-4770-93f7-085fa534a025
name: windows_kerberos_wrong_password
author: Casework
level: informational
logsource: {product: windows, service: security}
detection:
  wrong:
    EventID: [4771, 4768]
    Status: '0x18'
  condition: wrong
---
title: One address tried passwords for several accounts over Kerberos
id: 219fbd0f-0ba0-4866-9849-5a7ce4d7a72e
description: A domain controller refused the passwords of five accounts or more from one address within two minutes.
author: Casework
level: high
tags: [attack.credential-access, attack.t1110.003]
falsepositives: [A terminal server or gateway that many people share]
correlation:
  type: value_count
  rules: [windows_kerberos_wrong_password]
  group-by: [IpAddress]
  timespan: 2m
  condition: {field: TargetUserName, gte: 5}
---
title: Unknown or disabled account over Kerberos
id: d2f9af8d-401a-43dc-862d-e9dba3b602ac
name: windows_kerberos_unknown_account
author: Casework
level: informational
logsource: {product: windows, service: security}
detection:
  unknown:
    EventID: 4768
    Status: ['0x6', '0x12']
  condition: unknown
---
title: One address tested which account names exist over Kerberos
id: 5ebd7a83-2cd5-472d-b8a1-220fa521910d
description: One address asked for tickets for five or more accounts that are unknown or disabled.
author: Casework
level: medium
tags: [attack.credential-access, attack.discovery, attack.t1110.003, attack.t1087.002]
falsepositives: [A mail or VPN gateway that passes on mistyped names]
correlation:
  type: value_count
  rules: [windows_kerberos_unknown_account]
  group-by: [IpAddress]
  timespan: 5m
  condition: {field: TargetUserName, gte: 5}
---
title: Refused NTLM check
id: b1b6b541-4638-440a-bb8e-b84f9e67938d
name: windows_ntlm_refused
author: Casework
level: informational
logsource: {product: windows, service: security}
detection:
  refused:
    EventID: 4776
    Status: ['0xc000006a', '0xc0000064', '0xc0000072']
  condition: refused
---
title: Several accounts were refused over NTLM within a minute
id: 924399d3-f8b3-41e2-b2de-7bc8531edf0a
description: >-
  These events give no address, and the client chooses the name of its workstation or leaves it out, so they are
  counted for the host.
author: Casework
level: medium
tags: [attack.credential-access, attack.t1110.003]
falsepositives: [The start of the day in a very large domain]
correlation:
  type: value_count
  rules: [windows_ntlm_refused]
  group-by: [Computer]
  timespan: 1m
  condition: {field: TargetUserName, gte: 6}
---
title: Use of explicit credentials
id: 28be79c5-4148-45bb-be10-8d79b3ee5aea
name: windows_explicit_credentials
author: Casework
level: informational
logsource: {product: windows, service: security}
detection:
  used:
    EventID: 4648
  usual:
    SubjectUserName|endswith: '$'
  condition: used and not usual
---
title: One user tried the credentials of many accounts
id: cd3ad051-1f48-401e-9cfe-78c2fd115ab0
description: A program on this host gave the names and passwords of many other accounts, as a spraying tool does.
author: Casework
level: medium
tags: [attack.credential-access, attack.t1110.003]
falsepositives: [A script that tests service accounts]
correlation:
  type: value_count
  rules: [windows_explicit_credentials]
  group-by: [Computer, SubjectUserName]
  timespan: 5m
  condition: {field: TargetUserName, gte: 8}
---
title: Failed login to SQL Server
id: 2a160106-e0d6-4548-8535-e709e6535251
name: windows_sql_login_failed
author: Casework
level: informational
logsource: {product: windows, service: application}
detection:
  failed:
    EventID: 18456
    Provider_Name|startswith: MSSQL
  condition: failed
---
title: Logins to SQL Server failed again and again
id: 7fcdd9e4-b7a1-47b7-b3ce-f6050fd0a31a
description: A database refused eight logins or more within a minute.
author: Casework
level: medium
tags: [attack.credential-access, attack.t1110.001]
falsepositives: [An application with an old password]
correlation:
  type: event_count
  rules: [windows_sql_login_failed]
  group-by: [Computer]
  timespan: 1m
  condition: {gte: 8}
---
title: A server was made to authenticate to another machine
id: e0f6d275-3c3a-4b75-9a78-146a01a0df01
description: >-
  An anonymous client opened a pipe that is used to make a server log on elsewhere, so that the logon can be relayed.
author: Casework
level: medium
tags: [attack.credential-access, attack.t1187]
falsepositives: [Old software that uses null sessions]
logsource: {product: windows, service: security}
detection:
  pipe:
    EventID: 5145
    ShareName|endswith: 'IPC$'
  anonymous:
    SubjectUserSid: S-1-5-7
    RelativeTargetName: [lsarpc, spoolss, netdfs]
  rare:
    RelativeTargetName: [efsrpc, FssagentRpc]
  condition: pipe and (anonymous or rare)
---
title: The password of a computer was changed anonymously
id: b8e5cc60-0ab4-4a8a-bae7-e790638ba201
description: The Netlogon flaw known as Zerologon resets the password of a domain controller without any logon.
author: Casework
level: medium
tags: [attack.credential-access, attack.privilege-escalation, attack.t1210, attack.t1098]
falsepositives: [Some systems log their routine password change this way]
logsource: {product: windows, service: security}
detection:
  reset:
    EventID: 4742
    SubjectUserSid: S-1-5-7
    PasswordLastSet|re|i: '\d'
  condition: reset
