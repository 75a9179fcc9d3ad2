title: An account was given the identity of another
id: 97b03312-340a-42f0-bc86-23ccdb9aa258
description: A SID was added to the history of an account, which gives it the rights of that SID.
author: Casework
level: high
tags: [attack.persistence, attack.privilege-escalation, attack.t1134.005]
falsepositives: [A migration between domains]
logsource: {product: windows, service: security}
detection:
  added:
    EventID: [4765, 4766]
  changed:
    EventID: [4738, 4742]
    SidHistory|contains: S-1-5
  condition: added or changed
---
title: Rights to replicate passwords were granted
id: 95945231-b580-4d54-b686-9d5fbf6bfe47
description: The permissions of the domain were changed, and now let an account of the domain read every password hash.
author: Casework
level: high
tags: [attack.persistence, attack.credential-access, attack.t1098, attack.t1003.006]
falsepositives: [Set-up of a directory synchronisation service]
logsource: {product: windows, service: security}
detection:
  granted:
    EventID: 5136
    AttributeLDAPDisplayName: nTSecurityDescriptor
    AttributeValue|re|i: '1131f6ad-9c07-11d1-f79f-00c04fc2dcd2;;S-1-5-21-[\d-]+-\d{4,}\)'
  usual:
    OperationType: '%%14675'
  condition: granted and not usual
---
title: A sensitive part of the directory was changed
id: 592cc62e-febf-4b56-9e45-c866947f02b2
description: >-
  The change concerns delegation, logon keys, a user's service name, the permissions of a central object, or what
  Group Policy runs.
author: Casework
level: medium
tags: [attack.persistence, attack.privilege-escalation, attack.t1098, attack.t1484.001, attack.t1222.001]
falsepositives: [Administrators of the domain]
logsource: {product: windows, service: security}
detection:
  change:
    EventID: 5136
  attribute:
    AttributeLDAPDisplayName: [
      msDS-AllowedToActOnBehalfOfOtherIdentity, msDS-AllowedToDelegateTo, msDS-KeyCredentialLink, scriptPath,
      altSecurityIdentities, msPKI-Certificate-Name-Flag, dSHeuristics,
    ]
  service:
    AttributeLDAPDisplayName: servicePrincipalName
    ObjectClass: user
  permissions:
    AttributeLDAPDisplayName: nTSecurityDescriptor
    ObjectDN|startswith: ['CN=AdminSDHolder', 'DC=', 'CN={', 'CN=Domain Admins', 'OU=Domain Controllers']
  policy:
    AttributeLDAPDisplayName: [gPCMachineExtensionNames, gPCUserExtensionNames]
    AttributeValue|contains: [CAB54552-DEEA-4691-817E-ED4A4D1AFC72, '42B5FAAE-6536-11D2-AE5A-0000F87571E3']
  usual:
    SubjectUserName|re|i: '\$$|^MSOL_'
  condition: change and (attribute or service or permissions or policy) and not usual
---
title: The protection of an account was lowered
id: a301736d-d61c-4e2f-bc20-23968433d346
description: The account needs no pre-authentication, uses weak or reversible encryption, or is trusted for delegation.
author: Casework
level: medium
tags: [attack.persistence, attack.credential-access, attack.t1098, attack.t1556.005]
falsepositives: [An old application that needs it]
logsource: {product: windows, service: security}
detection:
  change:
    EventID: [4738, 4742]
  flag:
    UserAccountControl|contains: ['%%2096', '%%2095', '%%2091', '%%2093', '%%2098']
  delegation:
    AllowedToDelegateTo|contains: '/'
  condition: change and (flag or delegation)
---
title: A machine was registered as a domain controller
id: f3894d30-919c-43b7-8b6a-39a5e2e9bc55
description: >-
  A computer was given the service names of a domain controller by a user, which lets it push changes into the
  directory.
author: Casework
level: high
tags: [attack.persistence, attack.defense-impairment, attack.t1207]
falsepositives: [Promotion of a real domain controller]
logsource: {product: windows, service: security}
detection:
  names:
    EventID: 4742
    ServicePrincipalNames|contains: ['GC/', 'E3514235-4B06-11D1-AB04-00C04FC2DCD2/']
  object:
    EventID: [5137, 5141]
    ObjectClass: nTDSDSA
  usual:
    SubjectUserName|re|i: '\$$|^ANONYMOUS'
  condition: (names or object) and not usual
---
title: The recovery password or the trusts of a domain were changed
id: 8ebd776f-476e-421d-aa82-02c053484ae1
description: >-
  The restore mode password opens a domain controller, and a new trust lets the accounts of another domain in.
author: Casework
level: medium
tags: [attack.persistence, attack.t1098, attack.t1484.002]
falsepositives: [Administrators of the domain]
logsource: {product: windows, service: security}
detection:
  changed:
    EventID: [4794, 4706]
  condition: changed
