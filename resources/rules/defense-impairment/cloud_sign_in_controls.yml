title: A second factor was removed from a cloud account
id: 2d27d694-9e90-579c-9558-ada566074aed
author: Casework
description: An account's second factor was removed or switched off, so a password may now be enough to log in.
level: medium
falsepositives: [A help desk that resets a lost phone, The removal of an account]
tags: [attack.defense-impairment, attack.persistence, attack.t1556.006]
logsource: {product: casework, service: cloud}
detection:
  removed:
    - event_type: [DeactivateMFADevice, user.mfa.factor.deactivate, user.mfa.factor.reset_all, user.mfa.factor.suspend]
    - event_type|startswith: [Disable Strong Authentication, Admin deleted security info]
    - event_type|endswith: [
        .2svDisable, .turnOff2StepVerification, .unenrollUserFromStrongAuth, .unenrollUserFromTitanium,
        ]
  worked:
    outcome: success
  condition: removed and worked
---
title: A policy that protects cloud logins was changed or removed
id: e2c68bd8-90da-5b06-8fa7-25b7778d2eab
author: Casework
description: Conditional access, a trusted location, or a rule that demands a second factor or a strong password was changed.
level: medium
falsepositives: [Planned changes to access policies]
tags: [attack.defense-impairment, attack.persistence, attack.t1556.009, attack.t1556.006]
logsource: {product: casework, service: cloud}
detection:
  changed:
    - event_type|startswith: [
        Delete conditional access policy, Update conditional access policy, Add named location, Update named location,
        Update security defaults, Authentication Methods Policy Update,
        ]
    - event_type: [
        DeleteAccountPasswordPolicy, policy.lifecycle.delete, policy.lifecycle.deactivate, policy.rule.delete,
        policy.rule.deactivate, application.policy.sign_on.rule.delete, system.mfa.factor.deactivate, zone.delete,
        zone.deactivate, zone.remove_blacklist,
        ]
    - event_type|endswith: [.enforceStrongAuthentication, .allowStrongAuthentication]
      protoPayload.metadata.event.parameter.NEW_VALUE: 'false'
  worked:
    outcome: success
  condition: changed and worked
