title: An account other than root has the user id 0
id: 761e7ec3-5abd-49f1-8784-a684ce7ab50e
description: It has all the rights of root. The file of accounts does not say when it was added.
author: Casework
level: high
tags: [attack.persistence, attack.privilege-escalation, attack.t1136.001, attack.t1078.003]
falsepositives: [Appliances whose administrator has another name]
logsource: {product: casework, service: passwd}
detection:
  all_rights:
    uid: 0
  root:
    user: root
  # BSD comes with this one, which has no shell.
  spare:
    user: toor
    shell|exists: false
  condition: all_rights and not (root or spare)
---
title: An account has no password, or one that bypasses the shadow file
id: f2b2ff27-7e4b-44be-9539-87e37260e900
description: Whoever can write the file of accounts can add a login in this way.
author: Casework
level: medium
tags: [attack.persistence, attack.t1098, attack.t1078.003]
falsepositives: [Embedded systems and container images]
logsource: {product: casework, service: passwd}
detection:
  open:
    password: [none, in_file]
  no_login:
    shell|endswith: [/nologin, /false, /sync, /shutdown, /halt]
  condition: open and not no_login
---
title: An account that only runs a service can log in or become root
id: 3e92a95a-fc92-482a-a07d-3c4ae27ffb66
description: The account of a web server or of the system has an SSH key, all of sudo, or a group that leads to root.
author: Casework
level: high
tags: [attack.persistence, attack.privilege-escalation, attack.t1098.004, attack.t1548.003]
falsepositives: [Sites that are deployed as the web server's account]
logsource: {product: casework, category: access_granted}
detection:
  account:
    user|re: '^(www-data|www|wwwrun|apache|httpd?|nginx|tomcat\d*|nobody|redis|mysql|games|news|lp|mail|ftp|uucp)$'
  key:
    format: authorized_keys
  sudo:
    format: sudoers
    target|re: '(^|[ ,:])ALL($|[ ,])'
  group:
    format: group
    target: [root, sudo, wheel, admin, lxd]
  condition: account and (key or sudo or group)
---
title: A sudo rule lets anyone become root, or opens a shell with no password
id: 6143c480-8e2a-4a56-a1b9-dde024389d92
description: >-
  The rule is for all users, or allows with no password a program that can start a shell or write any file, or a file
  that anyone can replace.
author: Casework
level: medium
tags: [attack.privilege-escalation, attack.persistence, attack.t1548.003]
falsepositives: [Careless administration]
logsource: {product: casework, service: sudoers}
detection:
  free:
    no_password: true
  anyone:
    user: ALL
    target|re: '(^|[ ,:])ALL($|[ ,])'
  escapes:
    target|re: '(^|[,:] *)(/[\w/]*/((ba|da|z|k)?sh|su|vim?|nano|less|more|find|[gm]?awk|env|python[\d.]*|perl|ruby|php|tar|cp|tee|dd|chmod|chown|nmap)( \*)? *($|,)|/(tmp|var/tmp|dev/shm)/)'
  unchecked:
    setting|re: '^Defaults\s.*(!authenticate|env_keep.*LD_PRELOAD)'
  condition: (free and (anyone or escapes)) or unchecked
---
title: A sudo rule allows everything with no password
id: a3cf55bb-3ea6-4594-bd91-fda9b3dcd9e5
description: Cloud images give their first account this right, and so do intruders who want to keep root.
author: Casework
level: low
tags: [attack.privilege-escalation, attack.persistence, attack.t1548.003]
falsepositives: [Cloud images and tools for automation]
logsource: {product: casework, service: sudoers}
detection:
  everything:
    no_password: true
    target|re: '(^|[ ,:])ALL($|[ ,])'
  condition: everything
---
title: A local Windows account is named like a computer's, or the guest is an administrator
id: 3aae3f58-6d0e-4932-ad51-5aec5d21d53c
description: Some lists of users leave out a name that ends in a dollar sign, and few people check the guest account.
author: Casework
level: medium
tags: [attack.persistence, attack.stealth, attack.t1136.001, attack.t1078.001]
falsepositives: [Software that makes an account for itself]
logsource: {product: casework, service: registry}
detection:
  hidden:
    action: account_present
    user|endswith: $
  home_group:
    user: HomeGroupUser$
  guest:
    action: access_granted
    user: [Guest, DefaultAccount]
    target: Administrators
  condition: (hidden and not home_group) or guest
