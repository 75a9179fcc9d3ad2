title: A cloud access key or password was made for another account
id: ed5a09b1-c174-5e1f-bd4f-3620a396b911
author: Casework
description: One identity gave another a new access key or console password, and can now act as it even if its own access ends.
level: high
falsepositives: [An administrator or a pipeline that sets up a user]
tags: [attack.persistence, attack.privilege-escalation, attack.t1098.001]
logsource: {product: casework, service: cloud}
detection:
  made:
    event_type: [CreateAccessKey, CreateLoginProfile, UpdateLoginProfile, CreateServiceSpecificCredential]
    user|exists: true
    actor|exists: true
  own:
    user|fieldref: cloud_caller
  worked:
    outcome: success
  condition: made and worked and not own
---
title: A lasting cloud credential was made
id: 39956ced-e155-5216-b8b8-ba5c4510e738
author: Casework
description: An account or an application got a new key, secret, certificate or token, which works without a second factor.
level: medium
falsepositives: [The rotation of keys, A new integration]
tags: [attack.persistence, attack.t1098.001]
logsource: {product: casework, service: cloud}
detection:
  made:
    - event_type: [
        CreateAccessKey, CreateLoginProfile, UpdateLoginProfile, CreateServiceSpecificCredential,
        system.api_token.create, app.oauth2.credentials.lifecycle.create, storage.hmacKeys.create,
        ]
    - event_type|endswith: [CreateServiceAccountKey, UploadServiceAccountKey, /federatedIdentityCredentials/write]
    - event_type|contains: [Add service principal credentials, Certificates and secrets management]
  worked:
    outcome: success
  managed:
    actor: Managed Service Identity
  condition: made and worked and not managed
---
title: A way to log in was added to a cloud account
id: 7a7aa7ae-6050-57df-832d-30aeedc3413f
author: Casework
description: A second factor, a device or a temporary pass was registered, or someone else reset the password. An intruder does this to keep an account.
level: low
falsepositives: [A new phone, A help desk at work]
tags: [attack.persistence, attack.t1098.005]
logsource: {product: casework, service: cloud}
detection:
  added:
    - event_type|startswith: [
        User registered security info, Admin registered security info, Register device, Reset user password,
        Reset password (by admin),
        ]
    - event_type: [user.mfa.factor.activate, user.account.reset_password, EnableMFADevice]
  worked:
    outcome: success
  condition: added and worked
---
title: A key or a start-up script was put on a cloud machine
id: 03dc93fd-ea6f-599f-ac15-be47acb7c506
author: Casework
description: An SSH key, a password or a script that runs at start-up was set through the cloud's interface, which gives control of the machine.
level: medium
falsepositives: [An administrator who connects through the console, Automation that reconfigures machines]
tags: [attack.persistence, attack.execution, attack.t1098.004, attack.t1651]
logsource: {product: casework, service: cloud}
detection:
  set:
    - event_type: [SendSerialConsoleSSHPublicKey, EnableSerialConsoleAccess]
    - event_type: ModifyInstanceAttribute
      requestParameters|contains: userData
    - event_type|endswith: [instances.setMetadata, projects.setCommonInstanceMetadata]
      raw|contains: [ssh-keys, sshKeys, startup-script]
    - event_type|endswith: /virtualMachines/extensions/write
      target|contains: [VMAccess, enablevmaccess]
  failed:
    outcome: failure
  condition: set and not failed
