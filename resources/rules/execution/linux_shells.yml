title: A shell was connected to the network
casework_titles:
  autostart: A shell is set to connect to the network automatically
id: 6b0abccd-39b1-408a-ab56-8ea49f81ec00
description: A command joined a shell to a network connection, which lets someone elsewhere type commands on the host.
author: Casework
level: high
falsepositives: [A penetration test]
tags: [attack.execution, attack.t1059.004, attack.t1095]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '\b(ba|da|z|k|a)?sh\b.* -i\b.*/dev/(tcp|udp)/'
      - '/dev/(tcp|udp)/.*(0[<>]&\d|<&\d+ +>&\d|\| *(ba|da|z|k|a)?sh\b|while read)'
      - '\b(nc|ncat|netcat)(\.\w+)? ([^|;&]* )?(-\w*[ec]|--(sh-)?exec) *["'']?(/\w+/)*(\w+/)?(ba|da|z|k|a)?sh\b'
      - '\b(mkfifo|mknod)\b.*\b(nc|ncat|netcat|telnet|s_client)\b.*\b(ba|da|z|k|a)?sh\b'
      - '\b(ba|da|z|k|a)?sh( -i)?( 2>&1)? *\| *(nc|ncat|netcat|telnet|openssl s_client)\b'
      - '\b(nc|ncat|netcat|telnet) [^|;]*\| *(/bin/)?(ba|da|z|k|a)?sh\b'
      - '(?i)\bsocat\b.*\b(exec|system):.{0,20}sh\b'
      - '(?s)\b(python[\d.]*|perl|ruby|php[\d.]*|node|lua[\d.]*)\b.* -\w*[cer]\b.*(?i:socket|fsockopen|net\.connect).*(dup2|<&3|pty\.spawn|/bin/(ba|da|z|k|a)?sh|\bsh -i|proc_open|popen|child_process)'
      - '\bruby\b.*(spawn|exec).*TCPSocket'
      - '\b[gm]?awk\b.*/inet/tcp/'
  condition: command
---
title: A shell opened a network connection by itself
id: f6151f9e-c405-42ab-bbf1-388a3f61b6e7
description: >-
  A command used the shell's own network device to reach another machine, which needs no tool that could be missed or
  watched.
author: Casework
level: medium
falsepositives: [A script that waits for a port to open]
tags: [attack.execution, attack.t1059.004]
logsource: {product: linux, category: process_creation}
detection:
  device:
    CommandLine|re: '/dev/(tcp|udp)/'
  port_check:
    CommandLine|re:
      - '/dev/(tcp|udp)/(localhost|127\.|\$)'
      - '(\btimeout \d.*|\becho *(""|'''')? *|: *)[<>] */dev/tcp/'
  condition: device and not port_check
---
title: A one-line script opened a terminal
id: 857d195a-0f8f-4ed4-b1b6-e0efd42797c1
description: An interpreter started a shell on a new terminal, as intruders do to make a reverse shell comfortable.
author: Casework
level: medium
falsepositives: [An administrator in a bare container]
tags: [attack.execution, attack.t1059.006]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - 'pty["'')]*\.spawn\('
      - '\bscript (-q\w* (/bin/)?(ba|da|z|k|a)?sh /dev/null|/dev/null -q?c (/bin/)?(ba|da|z|k|a)?sh)'
  condition: command
---
title: An encoded command was decoded and run
casework_titles:
  autostart: An encoded Linux command is set to start automatically
id: 1836663e-46bd-489e-beff-8623bc07044a
description: >-
  A command decoded text and gave it straight to an interpreter, which hides what it does from a reader of the log.
author: Casework
level: high
falsepositives: [Deployment tools that wrap their scripts]
tags: [attack.execution, attack.t1059.004, attack.t1027, attack.t1140]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '\b(base(64|32) +(-\w*[dD]\w*|--decode)|xxd +(-p +)?-r|openssl +(enc|base64)\b[^|]* -d|rev *\|)[^;&]*\| *(sudo +)?(/\w+)*/?((ba|da|z|k|a)?sh|python[\d.]*|perl|php) *($|[-;&|)>"'']|\d>)'
      - '(\beval|sh -c) +["'']?(\$\(|`)[^)]*base64 +(-d|--decode)'
      - '\b(exec|eval) *\(.{0,60}(b64decode|base64_decode|decode_base64|fromhex)'
      - '\{base64,-d\}'
      - '(\\x[0-9a-fA-F]{2}){10}.*\| *(ba|da|z|k|a)?sh\b'
  condition: command
---
title: A download was run
casework_titles:
  autostart: A job is set to download code and run it
id: f39dc12f-1c83-44f3-9e71-f8e35380ac12
description: A command fetched a script or a program and ran it at once.
author: Casework
level: medium
falsepositives: [Installers that are meant to be piped to a shell]
tags: [attack.execution, attack.t1105, attack.t1059.004]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '\b(curl|wget|fetch|lwp-request)\b[^;]*\| *(sudo +(-\w+ +)*)?(/\w+)*/?((ba|da|z|k|a)?sh\b|(python[\d.]*|perl|php|ruby)( +-)? *($|[;&)"'']))'
      - '(\b(ba|da|z|k|a)?sh( -c)?|\beval|\bsource) +["'']?(<\(|\$\(|`) *(curl|wget)\b'
      - '\b(curl|wget|tftp|ftpget)\b.*(;|&&|\|\|) *(chmod +(\w*\+x|[0-7]*7[0-7]{2})\b.*(;|&&) *(nohup +)?(\./|/tmp/|/var/tmp/|/dev/shm/)|(ba|da|z|k|a)?sh +\S)'
      - '\bexec\(.{0,60}(urlopen|requests\.get)\('
  condition: command
---
title: A file was fetched from a bare address or into a temporary folder
id: 39d9ab1c-0b5b-4e2d-8883-072a6997f29d
description: A command downloaded from an outside address with no name, or into a folder that anyone can write to.
author: Casework
level: low
falsepositives: [Administrators and installers]
tags: [attack.command-and-control, attack.t1105]
logsource: {product: linux, category: process_creation}
detection:
  fetch:
    CommandLine|re: '\b(curl|wget|tftp)\b[^|;]*(://\d+\.\d+\.\d+\.\d+| -\w*[oOP] *(/tmp|/var/tmp|/dev/shm)\b)'
  inside:
    CommandLine|re: '://(localhost|(10|127|169\.254|192\.168|172\.(1[6-9]|2\d|3[01]))\.)'
  condition: fetch and not inside
---
title: A program ran from memory or a hidden temporary folder
id: 1fb661a5-86ef-4339-a7c0-e553acf5a05d
description: >-
  A program was started from shared memory, from a file that exists only in memory, or from a hidden name in a
  temporary folder.
author: Casework
level: medium
falsepositives: [Programs that unpack themselves]
tags: [attack.execution, attack.t1059.004, attack.t1564.001]
logsource: {product: linux, category: process_creation}
detection:
  place:
    Image|re: '^/(dev/(shm|mqueue)/|run/shm/|memfd:|(var/)?tmp/(.*/)?\.[^/])'
  script:
    CommandLine|re: '^(\S*/)?((ba|da|z|k|a)?sh|python[\d.]*|perl) +/(dev/shm/|(var/)?tmp/\.)'
  app_image:
    Image|contains: [/.mount_, /.venv/]
  condition: (place or script) and not app_image
---
title: A program ran from a temporary folder
id: 0ff36afd-e9dc-4ce2-85c3-179665fa2ba4
description: A program was started from a folder that anyone can write to.
author: Casework
level: low
falsepositives: [Installers and builds]
tags: [attack.execution, attack.t1059.004]
logsource: {product: linux, category: process_creation}
detection:
  place:
    Image|startswith: [/tmp/, /var/tmp/]
  condition: place
