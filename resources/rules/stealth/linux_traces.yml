title: A shell history was erased or switched off
id: 362604ef-6d06-4fb0-ba80-57cd615b2564
description: A command cleared or deleted the record of typed commands, or stopped the shell from keeping one.
author: Casework
level: medium
falsepositives: [A user who typed a password by mistake]
tags: [attack.stealth, attack.t1070.003, attack.t1690]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '\bhistory +-\w*c'
      - '\b(rm|shred|truncate|unlink|srm|sed +-i)\b[^|;&]* \S*\.(bash_|zsh_|sh_|ash_|mysql_|psql_|python_)?history\b'
      - '(^|[^>])> *\S*\.(bash_|zsh_|sh_|ash_|mysql_|psql_|python_)?history\b'
      - '\b(ln|cp) [^|;&]*/dev/null +\S*\.(bash_|zsh_|sh_|ash_|mysql_|psql_|python_)?history\b'
      - '\bunset +(\w+ +)*HISTFILE\b|\bHISTFILE=(/dev/null|$)|\bHIST(FILE)?SIZE=0\b|\bset +\+o +history'
  condition: command
---
title: A file's times were forged or it was locked in place
id: c3edc0fd-9f97-473f-b9d9-c331c1cce712
description: A command copied or set a file's times, or made a file immutable.
author: Casework
level: low
falsepositives: ['Builds, and administrators who protect a setting']
tags: [attack.stealth, attack.t1070.006, attack.t1222.002]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '\btouch +(-\w+ +)*(-\w*[rtd]|--reference|--date)\b'
      - '\bchattr +(-R +)?[+-]\w*i'
  condition: command
---
title: A shell or a network tool was copied under another name
id: 2ee3cc05-93df-4f8b-9ea5-ba6fa65434cf
description: >-
  A command copied a shell or a download tool to a temporary or hidden place, or started a program under the name of a
  kernel thread.
author: Casework
level: medium
falsepositives: [The building of a chroot]
tags: [attack.stealth, attack.t1036.003]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '\b(cp|install) +(-\S+ +)*(/usr)?/bin/((ba|da|z|k|a)?sh|nc|curl|wget|busybox|python[\d.]*) +(/(tmp|var/tmp|dev/shm)/|\S*/\.\w)'
      - '\bexec +-a +\W?\[\w'
  condition: command
---
title: A process was hidden by a mount
id: b5e50b89-c4ee-498f-b799-d260fa44f3bd
description: A command mounted something over a process's folder in /proc, which hides it from ps.
author: Casework
level: high
falsepositives: [Almost none]
tags: [attack.stealth, attack.t1564]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '\bmount\b.*(--bind|-o +bind|-B) +\S+ +/proc/(\d+|\$\S+)/?($|[\s;&])'
  condition: command
