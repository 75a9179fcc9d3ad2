title: A cloud account was created
id: 8e23f636-42d6-558e-9777-eb5189432b8a
author: Casework
description: A new user or service account was made in a cloud directory.
level: medium
falsepositives: [A new colleague or workload]
tags: [attack.persistence, attack.t1136.003]
logsource: {product: casework, service: cloud}
detection:
  created:
    action: add_user
  worked:
    outcome: success
  synchronised:
    - actor|startswith: [Sync_, ConnectSyncProvisioning_, Microsoft Substrate Management]
    - actor: system@okta.com
  condition: created and worked and not synchronised
---
title: A cloud account was given administrator rights
id: a8e42c6a-45ed-565e-82fe-bb89e9f78dbd
author: Casework
description: An account, a group or a role was given a role or a policy that controls the whole tenant, or that can grant itself the rest.
level: high
falsepositives: [A new administrator]
tags: [attack.privilege-escalation, attack.persistence, attack.t1098.003]
logsource: {product: casework, service: cloud}
detection:
  granted:
    - event_type: [AttachUserPolicy, AttachGroupPolicy, AttachRolePolicy]
      requestParameters.policyArn|endswith: [/AdministratorAccess, /IAMFullAccess]
    - event_type: [PutUserPolicy, PutGroupPolicy, PutRolePolicy, CreatePolicyVersion]
      requestParameters.policyDocument|re: '"Allow"[^{}]*"Action"\s*:\s*\[?\s*"(iam:)?\*"|"Action"\s*:\s*\[?\s*"(iam:)?\*"[^{}]*"Allow"'
    - event_type: [AddUserToGroup, Add-RoleGroupMember]
      target|contains: [admin, Organization Management]
    - event_type|startswith: [Add member to role, Add eligible member to role]
      target|contains: [
        Global Admin, Company Admin, TenantAdmins, Privileged, Application Admin, Exchange Admin, Security Admin,
        Hybrid Identity Admin, Conditional Access Admin, Partner Tier2,
        ]
    - event_type|endswith: /elevateAccess/action
    - event_type|startswith: User has elevated their access
    # Azure's ids for Owner and for User Access Administrator.
    - event_type|endswith: /roleAssignments/write
      raw|contains: [8e3af657-a8ff-443c-a75c-2fe8c4bcb635, 18d7d88d-d35e-4fb5-a5c3-7773c20a72d9]
    - event_type|endswith: SetIamPolicy
      protoPayload.serviceData.policyDelta.bindingDeltas|re: '^(.*"ADD".*"roles/(owner|\w+\.(organization|projectIam|security)Admin)"|.*"roles/(owner|\w+\.(organization|projectIam|security)Admin)".*"ADD")'
    - event_type|endswith: .grantAdminPrivilege
    - event_type|endswith: .assignRole
      raw|contains: _SEED_ADMIN_ROLE
    - event_type: [user.account.privilege.grant, group.privilege.grant]
      debugContext.debugData.privilegeGranted|contains: [Super, Organization admin]
  failed:
    outcome: failure
  activated:
    - event_type|contains: PIM activation
    - actor: MS-PIM
  condition: granted and not failed and not activated
---
title: A cloud account was given more rights
id: 2cfe027e-5168-5891-809e-a300504bd668
author: Casework
description: A user, a group or an application was given a role, a policy or the ownership of an application.
level: medium
falsepositives: [Ordinary administration]
tags: [attack.persistence, attack.privilege-escalation, attack.t1098.003]
logsource: {product: casework, service: cloud}
detection:
  granted:
    - event_type: [
        AttachUserPolicy, AttachGroupPolicy, PutUserPolicy, PutGroupPolicy, DeleteUserPermissionsBoundary,
        SetDefaultPolicyVersion, Add-RoleGroupMember, New-ManagementRoleAssignment, SiteCollectionAdminAdded,
        user.account.privilege.grant, group.privilege.grant, Create role assignment,
        ]
    - event_type|startswith: [Add member to role, Add eligible member to role, Add owner to service principal]
    - event_type|endswith: [/roleAssignments/write, SetIamPolicy, .assignRole]
  worked:
    outcome: success
  microsoft:
    actor|startswith: ['NT AUTHORITY\SYSTEM', 'NT SERVICE\MSExchange']
  activated:
    - event_type|contains: PIM activation
    - actor: MS-PIM
  removal:
    protoPayload.serviceData.policyDelta.bindingDeltas.action: REMOVE
  addition:
    protoPayload.serviceData.policyDelta.bindingDeltas.action: ADD
  condition: granted and worked and not microsoft and not activated and (addition or not removal)
---
title: The rights of an AWS role were changed
id: 053bfa60-03a7-5ecc-96e7-7155b73da8ca
author: Casework
description: A role was given a policy. Deployments do this all day, so it matters only beside other steps.
level: low
falsepositives: [Deployments]
tags: [attack.persistence, attack.t1098.003]
logsource: {product: casework, service: cloud}
detection:
  changed:
    event_type: [AttachRolePolicy, PutRolePolicy, CreatePolicyVersion]
  worked:
    outcome: success
  condition: changed and worked
