title: A command sent files to another machine
id: b0203367-5a58-4cbe-990b-f6b4889a84bf
description: >-
  A command uploaded an archive, a dump or a system file, piped one to the network, or copied one from a temporary
  folder to another host.
author: Casework
level: medium
falsepositives: [An administrator who moves data]
tags: [attack.exfiltration, attack.t1048]
logsource: {product: linux, category: process_creation}
detection:
  sent:
    CommandLine|re:
      - '\b(curl\b.* (-T|--upload-file|-F|--form|-d|--data(-binary)?) +["'']?(\w+=)?@?|wget\b.*--post-file[= ])(/(etc|root|dev/shm)/\S+|\S+\.(tar|tgz|gz|zip|7z|sql|dump)\b)'
      - '\b(tar|dd|gzip|base64|cat +(/(etc|root|home|tmp)/\S+|\S+\.(tar|tgz|gz|zip|sql)))\b[^;]*\| *(nc|ncat|netcat|socat) '
      - '\btar +-?\w*c\w* +(- +)?/(etc|home|root)\b[^;]*\| *ssh '
      - '\b(dig|nslookup|host) .*(\$\(|`).*\b(base64|base32|xxd)\b'
      - '\b(nc|ncat|netcat) [^|;]*\d +< *[/\w]'
      - '\b(scp|rsync) [^|;]*/(tmp|dev/shm)/\S+\.(tar|tgz|gz|xz|zip|7z|sql|dump) +\S+:'
      - '\b(curl|wget)\b.*\b(transfer\.sh|file\.io|0x0\.st|bashupload\.com|temp\.sh|termbin\.com|webhook\.site)\b'
      - '\brclone +(copy|sync|move) +/(home|etc|root|tmp|var/www)\S* +\S+:'
  scheduled:
    Action: cron_job
  condition: sent and not scheduled
---
title: A folder was served to the network by a one-line web server
id: 6e584d17-cbc0-4db1-9167-63c5af554cb3
description: An interpreter began to serve the current folder to anyone who asks.
author: Casework
level: low
falsepositives: [Developers]
tags: [attack.exfiltration, attack.t1048.003]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - ' -m +(http\.server|SimpleHTTPServer|uploadserver)\b'
  condition: command
