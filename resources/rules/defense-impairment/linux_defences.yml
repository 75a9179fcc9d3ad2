title: A system log was erased or edited
id: 557fc4be-613f-43fb-a358-32a63605ba0d
description: A command deleted, emptied or cut lines from a log of logins, auditing or requests.
author: Casework
level: high
falsepositives: [An administrator who frees disk space]
tags: [attack.defense-impairment, attack.t1685.006, attack.t1070]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '\b(rm|shred|truncate|unlink|srm|sed +-i)\b[^|;&]* /var/(log/(auth\.log|secure|syslog|messages|[wb]tmp|lastlog|audit|audit/audit\.log|audit/\*|journal|journal/\*|cron|\*|\*\.log|(apache2|httpd|nginx)/(\*|access[._]log))|log|run/utmp)/?($|[\s;&|"''])'
      - '((^|[^>2])>|\bcp +/dev/null|\bof=) */var/(log/(auth\.log|secure|syslog|messages|[wb]tmp|lastlog|audit|audit/audit\.log|audit/\*|journal|journal/\*|cron|\*|\*\.log|(apache2|httpd|nginx)/(\*|access[._]log))|log|run/utmp)/?($|[\s;&|"''])'
      - '\bfind +/var/log/? +(-type f +|-name \S*\*(\.log)?\W? +)*(-delete|-exec +(rm|shred|truncate)\b)'
      - '\bjournalctl\b.*--vacuum-(time=[01]s|size=[01][KB]?( |$))'
  condition: command
---
title: Linux auditing or a security agent was stopped
id: 9b2cd060-c0cf-47f3-8ef9-4252848404f6
description: A command stopped auditing, logging, SELinux, AppArmor or a security agent.
author: Casework
level: medium
falsepositives: [An administrator who looks for a fault]
tags: [attack.defense-impairment, attack.t1685, attack.t1685.004]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '\bsystemctl +(--\S+ +)*(stop|disable|mask|kill) +(\S+ +)*(auditd|rsyslog|syslog-ng|systemd-journald|apparmor|falcon-sensor|wazuh-agent|osqueryd|mdatp|elastic-agent|auditbeat|sysmon|falco)(\.service|\.socket)?($|[\s;&"''])'
      - '(\bservice +|/etc/init\.d/)(auditd|rsyslog|syslog-ng|systemd-journald|apparmor|falcon-sensor|wazuh-agent|osqueryd|mdatp|elastic-agent|auditbeat|sysmon|falco) +stop'
      - '\b(pkill|killall|kill +-(9|KILL|STOP) +\S*(pidof|pgrep)) +(-(9|f|x|KILL|STOP) +)*(auditd|rsyslogd|falcon|wazuh|osquery|wdavdaemon)'
      - '\bauditctl +(-e *0|-D)\b'
      - 'randomize_va_space *= *0|\bsetenforce +(0|[pP]ermissive)|\baa-(teardown|disable)\b|\bsed\b.*SELINUX=disabled'
  package:
    ParentImage|endswith: [/dpkg, /rpm, /dnf, /yum, /apt, /apt-get, /augenrules]
  condition: command and not package
---
title: The kernel was told to stop auditing
id: 62a200ce-2a12-46cc-a67f-053ef59d854f
description: The audit log records that auditing was switched off.
author: Casework
level: medium
falsepositives: [An administrator who looks for a fault]
tags: [attack.defense-impairment, attack.t1685.004]
logsource: {product: linux, service: auditd}
detection:
  off:
    type: CONFIG_CHANGE
    audit_enabled: 0
    old: [1, 2]
  condition: off
---
title: The Linux firewall was switched off
id: 3c15b4a6-f27e-4858-94dc-c87833090349
description: A command stopped the host's firewall or removed all of its rules.
author: Casework
level: medium
falsepositives: ['An administrator who looks for a fault, or a script that reloads the rules']
tags: [attack.defense-impairment, attack.t1686]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '\bsystemctl +(--\S+ +)*(stop|disable|mask|kill) +(\S+ +)*(firewalld|ufw|iptables|nftables)(\.service|\.socket)?($|[\s;&"''])'
      - '(\bservice +|/etc/init\.d/)(firewalld|ufw|iptables|nftables) +stop'
      - '\bufw +(--force +)?(disable|logging off)'
      - '\bip6?tables +(-F|--flush)( +(INPUT|OUTPUT))? *($|[;&"''])'
      - '\bnft +flush +ruleset'
  condition: command
