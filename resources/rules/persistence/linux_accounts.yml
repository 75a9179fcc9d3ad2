title: A Linux account was created
id: c912e5e3-5343-43df-97cd-6061cf17a41b
description: A local account was created.
author: Casework
level: low
falsepositives: ['Administrators, and packages that need an account']
tags: [attack.persistence, attack.t1136.001]
logsource: {product: casework, category: add_user}
detection:
  created:
    format: [syslog, journal, auditd]
  failed:
    outcome: failure
  condition: created and not failed
---
title: A Linux account was given administrator rights
id: b428cb6b-e598-4b78-a3c4-875ffec2fc17
description: An account was added to a group whose members can become root or read the password hashes.
author: Casework
level: medium
falsepositives: ['The set-up of a server, or a new administrator']
tags: [attack.persistence, attack.t1098.007]
logsource: {product: casework, category: add_to_group}
detection:
  added:
    format: [syslog, journal, auditd]
    target: [sudo, wheel, admin, root, docker, lxd, shadow, disk]
  failed:
    outcome: failure
  condition: added and not failed
---
title: A command gave an account the right to become root
id: c04c452c-7c8f-4610-8ee9-54a2120cbed9
description: A command added an account to an administrative group, or wrote to the sudoers with no editor.
author: Casework
level: medium
falsepositives: ['The set-up of a server, or a new administrator']
tags: [attack.persistence, attack.t1098.007, attack.t1548.003]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '\b(usermod|useradd)\b.* (-a?G|--groups) *(\S*,)?(sudo|wheel|root|admin)\b'
      - '\b(gpasswd +-a|adduser) +\S+ +(sudo|wheel|root|admin)\b'
      - '(>|\btee( -a)?|\bsed -i\b[^|;&]*|\b(cp|mv|install|ln) [^|;&]*|\b(curl|wget)\b[^|;&]* -[oO]) *["'']?/etc/sudoers(\.d/\S*)?["'']? *($|[;&|<>])'
  package:
    ParentImage|endswith: [/dpkg, /rpm, /dnf, /yum, /apt, /apt-get, /augenrules]
  condition: command and not package
---
title: A second root account was made
id: 0d05609b-f7a8-4a72-bb1e-e2ceb7d8e11c
description: An account was given the user id 0, or a line was written straight into the password files.
author: Casework
level: high
falsepositives: [Almost none]
tags: [attack.persistence, attack.t1136.001, attack.t1078.003]
logsource: {product: casework}
detection:
  logged:
    action: add_user
    format: [syslog, journal, auditd]
    uid: 0
    event_type|exists: false
  changed:
    action: change_user
    message|re: 'UID from ''\d+'' to ''0'''
  command:
    action: [process_start, command, sudo]
    command|re:
      - '\b(useradd|usermod|adduser)\b.* (-o?u|--uid)[ =]*0( |$)'
      - '(>>|\btee -a) *["'']?/etc/(passwd|shadow)\b'
  refused:
    outcome: failure
  condition: (logged or changed or command) and not refused
---
title: The password of root was set or removed by a command
id: 2feaae99-cb59-4ca5-8ee6-5102ed762589
description: A command removed root's password, or set it with no prompt.
author: Casework
level: medium
falsepositives: [The set-up of a server or an image]
tags: [attack.persistence, attack.t1098]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '\broot:\S+.*\| *(sudo +)?chpasswd'
      - '\bpasswd +(-d|--delete|--stdin) +root\b'
      - '\busermod +-p +\S+ +root\b'
  condition: command
