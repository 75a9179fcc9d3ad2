title: SSH was run with a password on the command line or a key from a temporary folder
id: 1c50bada-b264-4562-805a-e09f00542acd
description: >-
  A command logged in to another host with a password in its arguments, or with a key in a temporary folder, as is
  done with stolen ones.
author: Casework
level: medium
falsepositives: ['Scripts that manage devices, and build jobs']
tags: [attack.lateral-movement, attack.t1021.004]
logsource: {product: linux, category: process_creation}
detection:
  login:
    CommandLine|re:
      - '\bsshpass +-p'
      - '\b(ssh|scp)\b[^|;]* -i +/(tmp|var/tmp|dev/shm)/'
  scheduled:
    Action: cron_job
  condition: login and not scheduled
