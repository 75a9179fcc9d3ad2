title: A Linux command looked at the system or its network
id: 2a4aa7d7-1a94-4e65-be7f-40ac65e1f163
name: linux_discovery_command
description: A command listed the accounts, rights, addresses or system of the host.
author: Casework
level: low
falsepositives: ['Administrators, many times a day']
tags: [attack.discovery, attack.t1082, attack.t1033, attack.t1016, attack.t1087.001]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '^(sudo +)?(\S*/)?(whoami|id|w|who|last|lastlog|uname -\w*a\w*|hostname( -[Ii])?|hostnamectl|ifconfig( -a)?|ip (-\w+ )?(a|addr|r|route|n|neigh)( show| list)?|arp( -\w+)?|route( -n)?|(netstat|ss) -\w+|sudo -l+|crontab -l|getent (passwd|group)|lsb_release -a|ps -?(aux|ef)\w*) *$'
      - '^(sudo +)?(\S*/)?cat +/(etc/(passwd|group|hosts|resolv\.conf|issue|\S*release|sudoers|crontab)|proc/version) *$'
  scheduled:
    Action: cron_job
  condition: command and not scheduled
---
title: Many different Linux commands looked at the system within minutes
id: 1110602b-16dd-447c-ba23-7df09e13008d
description: >-
  One account ran seven different commands that list accounts, rights, addresses or the system within five minutes, as
  an intruder does on arriving.
author: Casework
level: medium
falsepositives: ['An administrator on an unfamiliar host, or an inventory script']
tags: [attack.discovery, attack.t1082, attack.t1033, attack.t1016, attack.t1087.001]
correlation:
  type: value_count
  rules: [linux_discovery_command]
  generate: true
  group-by: [host, User]
  timespan: 5m
  condition: {field: CommandLine, gte: 7}
---
title: A Linux tool scanned the network
id: 9cafa7a1-7aa2-4e38-96f2-40ee0b4ea6a1
description: A port scanner ran, or a command tried a range of ports or addresses.
author: Casework
level: medium
falsepositives: [Administrators who check their own network]
tags: [attack.discovery, attack.t1046, attack.t1018]
logsource: {product: linux, category: process_creation}
detection:
  tool:
    Image|endswith: [
      /nmap, /masscan, /zmap, /rustscan, /naabu, /fscan, /arp-scan, /netdiscover, /nbtscan, /unicornscan
    ]
  command:
    CommandLine|re:
      - '\b(nc|ncat|netcat) [^|;]*-\w*z\w* [^|;]* \d+-\d+'
      - '\bfor \w+ in .*(seq |\.\.)\d.*\b(ping -c|nc -\w*z|/dev/tcp/)'
      - '\bfping\b.* -\w*g'
  harmless:
    CommandLine|re: ' (--version|-V|--help|-h|localhost|127\.0\.0\.1)$'
  condition: (tool or command) and not harmless
---
title: A command searched for ways to become root
id: aa0e243c-a67d-4e09-aee5-17daf6cd3e52
description: >-
  A command searched the whole system for setuid programs or capabilities, or ran a script that lists weaknesses.
author: Casework
level: medium
falsepositives: [A security audit]
tags: [attack.discovery, attack.t1083, attack.t1548.001]
logsource: {product: linux, category: process_creation}
detection:
  search:
    CommandLine|re:
      - '\bfind +/ .*-perm +[-/+]?(0?[246]000|[ug][=+]s)'
      - '\bgetcap +-r +/( |$)'
      - '(?i)\b(linpeas|linenum|linux-exploit-suggester|unix-privesc-check|linuxprivchecker|pspy(32|64)?)\b'
  scheduled:
    Action: cron_job
  condition: search and not scheduled
---
title: A Linux tool captured network traffic
id: 8df0ea52-ceb2-457c-9be1-1faa340a54b4
description: A packet capture was started.
author: Casework
level: low
falsepositives: [Administrators who look for a fault]
tags: [attack.discovery, attack.t1040]
logsource: {product: linux, category: process_creation}
detection:
  tool:
    Image|endswith: [/tcpdump, /tshark, /dumpcap, /dsniff, /ettercap]
  condition: tool
