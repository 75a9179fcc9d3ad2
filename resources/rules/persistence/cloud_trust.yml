title: A cloud tenant was made to trust another identity provider
id: 6da71589-a7cd-56e9-853f-d2d4827ae6bb
author: Casework
description: Federation was set up or changed. Whoever controls the other provider can log in as the tenant's users.
level: high
falsepositives: [The set-up of single sign-on, The renewal of its certificate]
tags: [attack.persistence, attack.privilege-escalation, attack.t1484.002]
logsource: {product: casework, service: cloud}
detection:
  trusted:
    - event_type|startswith: [Set domain authentication, Set federation settings on domain]
    - event_type: [
        CreateSAMLProvider, UpdateSAMLProvider, Add-FederatedDomain, system.idp.lifecycle.create,
        system.idp.lifecycle.update,
        ]
    - event_type|endswith: [.CreateWorkforcePoolProvider, .toggleSsoEnabled, .changeSsoSettings]
  worked:
    outcome: success
  condition: trusted and worked
---
title: Another party was allowed into a cloud account
id: bea64f96-793d-53ba-94f7-2297fbfd8951
author: Casework
description: A role, a function or a tenant now accepts another account, a partner, a domain or an outside issuer of tokens or certificates.
level: medium
falsepositives: [A pipeline or a vendor that is being connected, Roles that the organisation's own accounts share]
tags: [attack.persistence, attack.t1484.002, attack.t1098.003]
logsource: {product: casework, service: cloud}
detection:
  allowed:
    - event_type: [CreateOpenIDConnectProvider, CreateTrustAnchor]
    - event_type|startswith: [
        Add partner to company, Add a partner to cross-tenant access, Add unverified domain, Add verified domain,
        ]
    - event_type|endswith: [
        .CreateWorkloadIdentityPoolProvider, Microsoft.ManagedServices/registrationAssignments/write,
        ]
    - event_type|startswith: AddPermission2
      requestParameters.principal|re: '^(\*|\d{12}|arn:.*)$'
    - event_type: CreateFunctionUrlConfig
      requestParameters.authType: NONE
  role:
    event_type: [CreateRole, UpdateAssumeRolePolicy]
  outsider:
    cloud_trusted_account|re: '^(\*|\d{12})$'
  own:
    cloud_trusted_account|fieldref: recipientAccountId
  several:
    cloud_trust_policy|re: '(?s)"AWS"\s*:\s*\[[^\]]*,|"AWS".*"AWS"'
  worked:
    outcome: success
  condition: worked and (allowed or (role and outsider and (several or not own)))
---
title: An application was given access to cloud data
id: d3aa0748-8a96-5f5b-bd7c-8d8022bdc5fe
author: Casework
description: A user or an administrator consented to an application, which then needs neither a password nor a second factor.
level: medium
falsepositives: [An approved application]
tags: [attack.persistence, attack.credential-access, attack.t1098.003, attack.t1528, attack.t1671]
logsource: {product: casework, service: cloud}
detection:
  consented:
    - event_type|startswith: [Consent to application, Add app role assignment to service principal]
    - event_type: app.oauth2.admin.consent.grant
    - event_type|endswith: .authorizeApiClientAccess
  worked:
    outcome: success
  condition: consented and worked
---
title: An application was given control of all mail or of the directory
id: 5d5a4e56-37a4-5517-8c90-609155bb63aa
author: Casework
description: An application may now grant roles, change other applications, or act as any mailbox.
level: high
falsepositives: [A product for backup or for identity management]
tags: [attack.privilege-escalation, attack.persistence, attack.t1098.003, attack.t1098.002]
logsource: {product: casework, service: cloud}
detection:
  granted:
    - event_type|startswith: [
        Add app role assignment to service principal, Consent to application, Add delegated permission grant,
        ]
      raw|contains: [
        RoleManagement.ReadWrite.Directory, AppRoleAssignment.ReadWrite.All, Application.ReadWrite.All,
        full_access_as_app,
        ]
    - event_type|startswith: Add app role assignment to service principal
      raw|re: '\bMail\.(Read|ReadWrite|Send)\b'
    - event_type: New-ManagementRoleAssignment
      Parameters.Role: ApplicationImpersonation
  worked:
    outcome: success
  condition: granted and worked
