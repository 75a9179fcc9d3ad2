title: A program was made to run as root for anyone
id: 1c65ebc0-8fd1-4f7b-a0a9-a9d1740d0b80
description: A command set the setuid bit, or gave a program the capability to change its user or read any file.
author: Casework
level: medium
falsepositives: [Installers]
tags: [attack.privilege-escalation, attack.t1548.001]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '\bchmod +(-\w+ +)*([ua]*[ua]g?\+\w*s\w*|\+s|0?[46][0-7]{3}) '
      - '\bsetcap\b.*cap_(setuid|sys_admin|dac_override|dac_read_search|sys_ptrace)'
  package:
    ParentImage|endswith: [/dpkg, /rpm, /dnf, /yum, /apt, /apt-get, /augenrules]
  sandbox:
    CommandLine|contains: '-sandbox'
  condition: command and not (package or sandbox)
---
title: A permitted program was used to get a root shell
id: 23026a14-716a-4585-b1e9-d81d22ff0023
description: A command made a program that runs with more rights start a shell, or used a known flaw of sudo.
author: Casework
level: high
falsepositives: [An administrator who tests the sudoers]
tags: [attack.privilege-escalation, attack.t1548.003, attack.t1068]
logsource: {product: linux, category: process_creation}
detection:
  escape:
    CommandLine|re:
      - '\bfind\b.* -exec +(/bin/)?(ba|da|z|k|a)?sh( -p)? *(\\?;|$)'
      - '\b(vim?|view) +-c +["'']?:?(!|shell|py)'
      - '\b[gm]?awk\b.*BEGIN *\{ *system\("(/bin/)?(ba|da|z|k|a)?sh"'
      - '--checkpoint-action=exec='
      - '\bos\.set(e|re)?uid\(0'
      - '\bsudo +-u *#(-1|4294967295)'
      - '\bsudoedit +-s .*\\'
      - 'GCONV_PATH=\.'
      - '^/(tmp|var/tmp|dev/shm)/\S*sh +-p$'
  condition: escape
---
title: A command reached from a container to its host
id: e236e8c0-12ec-4fd0-b43e-ee54f5357f3c
description: >-
  A command entered the namespaces of the host's first process, mounted the host's root into a container, or set a
  cgroup's release agent.
author: Casework
level: high
falsepositives: [An administrator who debugs a node]
tags: [attack.privilege-escalation, attack.t1611]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '\bnsenter\b.* (-t|--target)[ =]*1 '
      - '\b(docker|podman|nerdctl)\b.* run\b.* (-v|--volume)[ =]/:/[^\s:]*(:rw)? '
      - '\b(docker|podman)\b.* run\b.*(--privileged.*--pid[= ]host|--pid[= ]host.*--privileged).*sh$'
      - '\bchroot +/((mnt/)?host|proc/1/root)\b'
      - '> *\S*/release_agent\b'
      - '--unix-socket +\S*docker\.sock.*/containers/create'
      - '\blxc\b.*security\.privileged=true'
  condition: command
---
title: sudo refused a command
id: ebe7a36e-89ad-41b6-a88d-cf056a8d0d76
description: An account tried to run a command that the sudoers do not allow it.
author: Casework
level: low
falsepositives: [A user on the wrong host]
tags: [attack.privilege-escalation, attack.t1548.003]
logsource: {product: casework, category: sudo}
detection:
  refused:
    outcome: failure
    reason|contains: [sudoers, 'not allowed', 'not authorized']
  condition: refused
---
title: A web server's account used sudo or su
id: 0d0a8d72-d91c-4330-aabc-ada0acbfcebe
description: A web server's account used su, asked sudo for a shell, or tried sudo with no right to it.
author: Casework
level: medium
falsepositives: [A control panel that manages its host]
tags: [attack.privilege-escalation, attack.t1548.003]
logsource: {product: casework}
detection:
  account:
    action: [sudo, su]
    actor: [www-data, apache, apache2, httpd, nginx, wwwrun, www, http, tomcat, tomcat8]
  unlisted:
    reason|contains: ['not in sudoers', password]
  su:
    action: su
  shell:
    command|re: '^\S*/((ba|da|z|k|a)?sh|su|python[\d.]*|perl)( -\w+)?$'
  condition: account and (unlisted or su or shell)
