title: A cron job was planted by a command
id: 1adf9f60-c420-4aee-bbd9-434d90bbbad6
description: A command wrote a job straight into cron's files, or piped one to crontab, with no editor.
author: Casework
level: medium
falsepositives: [Installers and deployment scripts]
tags: [attack.persistence, attack.t1053.003]
logsource: {product: linux, category: process_creation}
detection:
  planted:
    CommandLine|re:
      - '(>|\btee( -a)?|\bsed -i\b[^|;&]*|\b(cp|mv|install|ln) [^|;&]*|\b(curl|wget)\b[^|;&]* -[oO]) *["'']?/(etc/(cron|anacrontab)|var/spool/cron)\S*["'']? *($|[;&|<>])'
      - '\b(echo|printf)\b.*\| *crontab\b'
      - '\bcrontab +(-u \S+ +)?/(tmp|var/tmp|dev/shm)/'
      - '\becho\b.*\| *at +(now|\d)'
  package:
    ParentImage|endswith: [/dpkg, /rpm, /dnf, /yum, /apt, /apt-get, /augenrules]
  condition: planted and not package
---
title: Cron ran a job from a temporary folder
id: 98155ebe-50f2-47d5-8065-34340eaf7e0d
description: A cron job started a program in a folder that anyone can write to.
author: Casework
level: medium
falsepositives: [A job that someone set up in haste]
tags: [attack.persistence, attack.t1053.003]
logsource: {product: linux, category: process_creation}
detection:
  job:
    Action: cron_job
    CommandLine|re: '(^|[;&|] *)((\S*/)?((ba|da|z|k|a)?sh|python[\d.]*|perl|nohup) +)?/(tmp|var/tmp|dev/shm)/'
  condition: job
---
title: A service or a start-up script was planted by a command
id: aa9290b1-cf48-46b6-bac8-dbf4be7b9d41
description: A command wrote a systemd unit or a start-up script with no editor, or took one from a temporary folder.
author: Casework
level: medium
falsepositives: [Installers and deployment scripts]
tags: [attack.persistence, attack.t1543.002, attack.t1037.004]
logsource: {product: linux, category: process_creation}
detection:
  planted:
    CommandLine|re:
      - '(>|\btee( -a)?|\b(cp|mv) +/(tmp|var/tmp|dev/shm)/\S+|\b(curl|wget)\b[^|;&]* -[oO]) *["'']?\S*/(systemd/(system|user)(/\S+\.(service|timer)|/? *$)|etc/(rc\.local|init\.d/|update-motd\.d/|udev/rules\.d/))'
      - '\bsystemctl +(--\S+ +)*(enable|link) +(--\S+ +)*/(tmp|var/tmp|dev/shm)/'
  package:
    ParentImage|endswith: [/dpkg, /rpm, /dnf, /yum, /apt, /apt-get, /augenrules]
  condition: planted and not package
---
title: An SSH key was added to an account by a command
id: 7a124a4a-de24-4ebb-a772-1998fd6cb54c
description: >-
  A command wrote to an account's authorized keys. Whoever holds the key can log in, even after the password is
  changed.
author: Casework
level: medium
falsepositives: [A user or a deployment tool that adds its own key]
tags: [attack.persistence, attack.t1098.004]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '(>|\btee( -a)?|\bsed -i\b[^|;&]*|\b(cp|mv|install|ln) [^|;&]*|\b(curl|wget)\b[^|;&]* -[oO]) *["'']?\S*authorized_keys2?["'']? *($|[;&|<>])'
  condition: command
---
title: A download or a hidden program was put in a login script
id: 53a9a97d-a9b1-4465-a79f-e778125af535
description: >-
  A command added a line to a shell's start-up file that uses the network, runs from a temporary folder, or replaces
  sudo or ssh.
author: Casework
level: medium
falsepositives: [An installer that adds itself to the profile]
tags: [attack.persistence, attack.t1546.004]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '(\b(curl|wget|nc|ncat|base64|nohup)\b|/dev/(tcp|shm)/|/tmp/|alias (sudo|su|ssh)=).*(>>|\btee -a) *\S*(\.(bashrc|bash_profile|bash_login|profile|zshrc)|/etc/(profile|bash\.bashrc))'
  condition: command
---
title: A library was set to load into other programs
id: 3aa47b35-8532-4415-9ef1-ab6c530db4a7
description: A command wrote to ld.so.preload, or preloaded a library from a temporary folder. Rootkits hide this way.
author: Casework
level: high
falsepositives: [Some monitoring agents]
tags: [attack.persistence, attack.t1574.006]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '(>|\btee( -a)?|\bsed -i\b[^|;&]*|\b(cp|mv|install|ln) [^|;&]*|\b(curl|wget)\b[^|;&]* -[oO]) *["'']?/etc/ld\.so\.preload'
      - '\b(vim?|nano|ed) /etc/ld\.so\.preload'
      - '\bLD_PRELOAD=["'']?/(tmp|var/tmp|dev/shm)/'
  condition: command
---
title: A kernel module was loaded from an unusual place
id: 334dfb9b-b11d-4143-829c-d2f7e08f5b7a
description: A module was loaded from outside the system's own folders.
author: Casework
level: medium
falsepositives: [A driver that was built by hand]
tags: [attack.persistence, attack.t1547.006, attack.t1014]
logsource: {product: linux, category: process_creation}
detection:
  load:
    CommandLine|re: '\binsmod +\S'
  usual:
    CommandLine|contains: /lib/modules/
  condition: load and not usual
---
title: The checks of logins were changed by a command
id: c6213262-b325-486d-8dd6-76d5da63bcd6
description: >-
  A command replaced a PAM module, made PAM accept anyone or run a program, or let root or empty passwords in by SSH.
author: Casework
level: medium
falsepositives: [The set-up of a new server]
tags: [attack.persistence, attack.t1556.003]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '(>|\btee( -a)?|\bsed -i\b[^|;&]*|\b(cp|mv|install|ln) [^|;&]*|\b(curl|wget)\b[^|;&]* -[oO]) *["'']?\S*/security/pam_\w+\.so *($|[;&])'
      - 'pam_(permit|exec)\.so.*/etc/pam\.d/'
      - '\b(sed|echo)\b.*Permit(RootLogin|EmptyPasswords) yes/?g?["''].*sshd_config'
  condition: command
---
title: A file that starts programs or grants access was changed
id: 8ef78258-8d73-4370-b53e-6bbd86b783d7
description: A cron table, a service, a login script, the sudoers or a list of SSH keys was written.
author: Casework
level: low
falsepositives: [Administrators and software updates]
tags: [attack.persistence, attack.t1053.003, attack.t1543.002, attack.t1098.004]
logsource: {product: casework}
detection:
  file:
    action: [file_create, file_change]
    target|re: '^/(etc/(cron|systemd/system/|rc\.local|init\.d/|profile|sudoers|pam\.d/|ld\.so\.preload)|var/spool/cron/)|/authorized_keys2?$'
  crontab:
    action: edit_crontab
  condition: file or crontab
---
title: A server or a program in a temporary folder changed what starts or who gets in
id: 8e68b026-91d8-4132-97f7-c67bf528306f
description: >-
  A web server, a database or a program in a temporary folder wrote a cron table, a service or a list of SSH keys, or
  a server's account replaced its crontab.
author: Casework
level: high
falsepositives: [A hosting control panel]
tags: [attack.persistence, attack.t1053.003, attack.t1098.004, attack.t1574.006]
logsource: {product: casework}
detection:
  file:
    action: [file_create, file_change]
    target|re: '^/(etc/(cron|systemd/system/|rc\.local|init\.d/|profile|sudoers|pam\.d/|ld\.so\.preload)|var/spool/cron/)|/authorized_keys2?$'
    process|re: '^/(tmp|var/tmp|dev/shm)/|/(apache2|httpd|nginx|php-fpm[\d.]*|mysqld|postgres|redis-server)$'
  crontab:
    action: edit_crontab
    actor: [www-data, apache, apache2, httpd, nginx, wwwrun, www, http, tomcat, tomcat8]
  condition: file or crontab
---
title: A service, a job or the sudoers was set up by hand
id: 7dd75908-ddb3-4602-b05c-b98050e5b647
description: >-
  A command enabled a service, or opened a cron table, a unit, the sudoers or a list of SSH keys in an editor.
author: Casework
level: low
falsepositives: [Administrators]
tags: [attack.persistence, attack.t1543.002, attack.t1053.003]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '\bsystemctl +(--\S+ +)*enable '
      - '\bcrontab +(-u \S+ +)?-e'
      - '(^|[ /])visudo( -f \S+)?$'
      - '\b(vim?|nano|ed) \S*(/etc/(cron|sudoers|systemd/system/|rc\.local)|authorized_keys)'
  package:
    ParentImage|endswith: [/dpkg, /rpm, /dnf, /yum, /apt, /apt-get, /augenrules]
  condition: command and not package
