title: A Windows account was created
id: 0bc3c34c-695c-4ed5-b4ed-0e99e9d2ea03
description: A new account can be a way back in.
author: Casework
level: low
tags: [attack.persistence, attack.t1136.001, attack.t1136.002]
falsepositives: [Ordinary administration]
logsource: {product: windows, service: security}
detection:
  new:
    EventID: 4720
  condition: new
---
title: An account was added to a group that controls Windows or the domain
id: 5602371d-b75b-4212-8e00-988a42d34570
description: The group gives its members control of the machine or of the domain.
author: Casework
level: medium
tags: [attack.persistence, attack.privilege-escalation, attack.t1098.007]
falsepositives: ['Set-up, and approved changes']
logsource: {product: windows, service: security}
detection:
  added:
    EventID: [4728, 4732, 4756]
  known:
    TargetSid|re|i: '^S-1-5-(32-(544|548|549|551)|21-.*-(512|518|519|520))$'
  named:
    TargetUserName: [Administrators, Domain Admins, Enterprise Admins, Schema Admins, DnsAdmins]
  # Joining a domain adds its administrators.
  usual:
    MemberSid|re|i: '-512$'
  condition: added and (known or named) and not usual
---
title: Account created after set-up
id: ea3d07c7-5c15-40e1-8305-2198b7b9623e
name: windows_later_account
author: Casework
level: informational
logsource: {product: windows, service: security}
detection:
  new:
    EventID: 4720
  # Set-up makes the first accounts of a machine, which is then in no domain.
  usual:
    SubjectUserSid: S-1-5-18
    TargetSid|re|i: '-100[01]$'
  condition: new and not usual
---
title: Member added to administrators
id: 2d98a474-5558-4743-994e-9f94bdae522b
name: windows_made_administrator
author: Casework
level: informational
logsource: {product: windows, service: security}
detection:
  added:
    EventID: [4728, 4732, 4756]
    TargetSid|re|i: '^S-1-5-(32-544|21-.*-(512|518|519))$'
  condition: added
---
title: A new account was made an administrator
id: abe35791-f343-4975-ad99-eae6dfa2cb7c
description: An account was given control of the machine or domain within an hour of being created.
author: Casework
level: high
tags: [attack.persistence, attack.privilege-escalation, attack.t1136, attack.t1098.007]
falsepositives: [A new member of the IT staff]
correlation:
  type: temporal_ordered
  rules: [windows_later_account, windows_made_administrator]
  aliases:
    account: {windows_later_account: TargetSid, windows_made_administrator: MemberSid}
  group-by: [account]
  timespan: 1h
---
title: Deleted Windows account
id: ae0da58c-1d0f-4bec-86ca-d83432c903f1
name: windows_account_deleted
author: Casework
level: informational
logsource: {product: windows, service: security}
detection:
  deleted:
    EventID: 4726
  condition: deleted
---
title: A Windows account was deleted within a day of being created
id: 17b00397-6428-46eb-8707-1eb703b1d42f
description: Intruders remove an account once they have used it.
author: Casework
level: medium
tags: [attack.persistence, attack.stealth, attack.t1136, attack.t1070.009]
falsepositives: [An account that was made by mistake or for a test]
correlation:
  type: temporal_ordered
  rules: [windows_later_account, windows_account_deleted]
  group-by: [TargetSid]
  timespan: 1d
---
title: A command created a Windows account or gave it rights
id: f99049c3-dc49-4704-b1d6-a2d422b39d77
description: An account was added, enabled or put in a powerful group from a command line.
author: Casework
level: medium
tags: [attack.persistence, attack.t1136.001, attack.t1098.007]
falsepositives: [Administrators and set-up scripts]
logsource: {product: windows, category: any_command}
detection:
  account:
    CommandLine|re|i: '\bnet1?(\.exe)?"?\s+user\s.*/(add|active:\s*y)|\bnet1?(\.exe)?"?\s+(local)?group\s.*(admin|remote desktop|remote management|backup op).*/add|\bNew-LocalUser\s+[-"''\w]|Add-(Local|AD)GroupMember\s.*admin'
  condition: account
---
title: A command made an account an administrator of the domain
id: 5b1f0c7e-93a4-4d26-8c0b-6f2d7e41a9c3
description: A member was added from a command line to a group that controls the whole domain.
author: Casework
level: high
tags: [attack.privilege-escalation, attack.persistence, attack.t1098.007]
falsepositives: [An approved change by an administrator]
logsource: {product: windows, category: any_command}
detection:
  added:
    CommandLine|re|i: '\bnet1?(\.exe)?"?\s+group\s+\W{0,3}(domain|enterprise|schema) admins\W.*/add|\bAdd-ADGroupMember\s+(-Identity\s+)?\W{0,3}(domain|enterprise|schema) admins'
  condition: added
---
title: A command deleted a Windows account
id: e74447a3-9f93-4c20-a589-530f9cd8df77
description: Intruders remove the accounts that they made.
author: Casework
level: low
tags: [attack.persistence, attack.stealth, attack.t1070.009, attack.t1531]
falsepositives: [Ordinary administration]
logsource: {product: windows, category: any_command}
detection:
  account:
    CommandLine|re|i: '\bnet1?(\.exe)?"?\s+user\s.*/del|\bRemove-(Local|AD)User\s+[-"''\w]'
  condition: account
---
title: A user account was named to look like a computer's
id: 150e6616-4d91-4704-9570-d9d6513203c0
description: A name that ends in a dollar sign is left out of the usual lists of users.
author: Casework
level: high
tags: [attack.persistence, attack.stealth, attack.t1136.001, attack.t1564.002]
falsepositives: [None are known]
logsource: {product: windows, service: security}
detection:
  made:
    EventID: 4720
    TargetUserName|endswith: '$'
  renamed:
    EventID: 4781
    NewTargetUserName|endswith: '$'
  usual:
    OldTargetUserName|endswith: '$'
  condition: (made or renamed) and not usual
---
title: An account was hidden or altered in the registry
id: 02646cb0-490e-4fe7-991f-e525178b20cb
description: >-
  An account was taken off the logon screen, or its record was edited directly, which can give it the identity of the
  administrator.
author: Casework
level: high
tags: [attack.persistence, attack.stealth, attack.t1564.002, attack.t1098]
falsepositives: [Software that hides its service account]
logsource: {product: windows, category: setting_change}
detection:
  hidden:
    Setting|re|i: '\\SpecialAccounts\\UserList\b|\\SAM\\Domains\\Account\\Users\\Names\\[^\\]*\$'
  edited:
    Setting|re|i: '\\SAM\\Domains\\Account\\Users\\\w+\\[FV]\b'
  lsass:
    Image|endswith: '\lsass.exe'
  condition: hidden or (edited and not lsass)
---
title: The guest account was enabled
id: 07a84d5a-3371-4f31-8f04-4c25b84765aa
description: The built-in guest account is disabled on a usual installation, and is seldom watched.
author: Casework
level: medium
tags: [attack.persistence, attack.t1078.001]
falsepositives: [A shared computer]
logsource: {product: windows, service: security}
detection:
  guest:
    EventID: 4722
    TargetSid|endswith: '-501'
  condition: guest
