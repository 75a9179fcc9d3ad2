title: A Linux cryptocurrency miner ran
casework_titles:
  autostart: A cryptocurrency miner is set to start automatically
id: 9f1a89f2-402a-48e4-a607-6b17b03a44e8
description: A program had the name or the arguments of a miner.
author: Casework
level: high
falsepositives: [Mining with the owner's consent]
tags: [attack.impact, attack.t1496.001]
logsource: {product: linux, category: process_creation}
detection:
  tool:
    Image|endswith: [/xmrig, /xmr-stak, /minerd, /cpuminer, /kdevtmpfsi, /kinsing]
  arguments:
    CommandLine|contains: [
      'stratum+tcp://', 'stratum+ssl://', '--donate-level', '--algo=rx/', '--coin monero', '--coin=monero',
      supportxmr.com, moneroocean.stream, minexmr.com
    ]
  condition: tool or arguments
---
title: A Linux command destroyed data
id: 35e83c50-ec4d-4525-82b6-a84ba6bde32e
description: A command deleted a top-level folder or a database's files, or overwrote a disk.
author: Casework
level: high
falsepositives: [The retirement of a disk or a server]
tags: [attack.impact, attack.t1485, attack.t1561.001]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '\brm +(-\S+ +)*-\w*[rR]\w* +(-\S+ +)*/((home|etc|boot|var|srv|usr|var/www|var/lib/(mysql|postgresql|mongodb)|backups?)/?)?\*?($|[\s;&"''])'
      - '\bdd\b.*if=/dev/(zero|u?random)\b.*of=/dev/([shv]d|xvd|nvme|mapper/)'
      - '\bshred\b[^|;]* /dev/([shv]d|xvd|nvme)'
  condition: command
---
title: Many files were encrypted by one command
id: 2546c5bd-3399-4aae-bb52-e4e8592e6fcc
description: A command ran an encryption tool on every file that a search or a loop found.
author: Casework
level: high
falsepositives: [A backup script]
tags: [attack.impact, attack.t1486]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '(\bfind\b.*(-exec|xargs)|\bfor \w+ in\b.*\bdo\b).*\b(openssl +(enc|aes-\S+) |gpg\b.* (-c|--symmetric)\b|ccencrypt\b).*(\brm\b|shred|-delete|\.(locked|encrypted)\b)'
  condition: command
---
title: The kernel was told to crash or restart at once
id: 01be29d1-a999-4b2d-87a4-5623b49c3da2
description: A command wrote to the SysRq trigger, which stops the host without saving anything.
author: Casework
level: medium
falsepositives: [An administrator of a host that hangs]
tags: [attack.impact, attack.t1529]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '\becho +\W?[bco]\W? *(>|\| *(sudo +)?tee) */proc/sysrq-trigger'
  condition: command
---
title: Databases were dropped or virtual machines were killed by a command
id: ac392b46-59a5-4c69-8b3d-581385f2399a
description: >-
  A command dropped a database, killed virtual machines or removed their snapshots, as is done before a demand for
  ransom.
author: Casework
level: medium
falsepositives: [Administrators and test scripts]
tags: [attack.impact, attack.t1485, attack.t1489]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '(?i)\b(mysql|mariadb|psql)\b.*\bdrop +(database|schema)\b'
      - '\besxcli\b.* vm process kill'
      - '\bvim-cmd +vmsvc/snapshot\.removeall'
  condition: command
