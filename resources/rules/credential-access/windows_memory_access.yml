title: A program opened a process that holds secrets or protects the machine
id: e2016357-2967-41c7-ae86-c7104706a7b4
description: >-
  A script host or a user's program took wide rights over the logon process, a password manager or the antivirus
  service.
author: Casework
level: medium
tags: [attack.credential-access, attack.privilege-escalation, attack.defense-impairment, attack.t1555.005, attack.t1134.001, attack.t1685]
falsepositives: [Tools that list or debug processes]
logsource: {product: windows, category: process_access}
detection:
  target:
    TargetImage|endswith: ['\winlogon.exe', '\KeePass.exe', '\KeePassXC.exe', '\1Password.exe', '\MsMpEng.exe']
    GrantedAccess: ['0x1fffff', '0x1f3fff', '0x1f1fff', '0x1f0fff', '0x143a', '0x147a']
  source:
    SourceImage|re|i: '\\(rundll32|regsvr32|mshta|[wc]script|WerFaultSecure)\.exe$|(\\(users\\public|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing|fonts))\\|(\\(te?mp|programdata|appdata|roaming|appdata\\local|downloads|desktop|documents)|%(te?mp|appdata|public|programdata)%)\\[^\\]+\.\w+("|\s|,|$))'
  monitor:
    SourceImage|re|i: '\\proc(exp|mon)(64a?)?\.exe$'
  condition: target and source and not monitor
---
title: A tool registered itself to handle logons
id: 2330d9ad-d5b6-4f8a-9b65-590b421192d2
description: Rubeus registers a logon process under a misspelled name, in order to read the tickets of other sessions.
author: Casework
level: high
tags: [attack.credential-access, attack.t1558, attack.t1134]
falsepositives: [An approved security test]
logsource: {product: windows, service: security}
detection:
  tool:
    EventID: 4611
    LogonProcessName: User32LogonProcesss
  condition: tool
---
title: A password database was read over a share
id: e79f52fe-6a94-4317-83fe-71f0fcfdc160
description: Another machine opened a copy of the SAM hive, the directory database or a dump of LSASS.
author: Casework
level: high
tags: [attack.credential-access, attack.t1003.002, attack.t1003.003, attack.t1039]
falsepositives: [Backup software]
logsource: {product: windows, service: security}
detection:
  read:
    EventID: 5145
    RelativeTargetName|re|i: '(^|\\)(ntds\.dit|lsass[^\\]*\.(dmp|zip)|(sam|security)\.(hive?|save)|config\\(sam|security))$'
  condition: read
