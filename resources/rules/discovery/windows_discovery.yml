title: A command looked at the machine or its network
id: 6a964c3c-a030-4562-9bb0-e58a0410ed46
name: windows_discovery_command
description: Such commands are the first that an intruder runs, and also part of everyday support.
author: Casework
level: low
tags: [attack.discovery, attack.t1082, attack.t1033, attack.t1016, attack.t1087.001, attack.t1057, attack.t1049]
falsepositives: [Administrators and inventory scripts]
logsource: {product: windows, category: process_creation}
detection:
  tool:
    Image|endswith: [
      '\whoami.exe', '\systeminfo.exe', '\hostname.exe', '\quser.exe', '\qwinsta.exe', '\netstat.exe', '\tasklist.exe',
      '\nltest.exe', '\arp.exe', '\nbtstat.exe', '\gpresult.exe', '\klist.exe', '\dsquery.exe', '\driverquery.exe',
    ]
  asks:
    CommandLine|re|i:
      - '^"?(\S*\\)?(net(\.exe)?"?\s+(users?|group|localgroup|view|share|session|accounts|config)\b|ipconfig(\.exe)?"?\s+[-/](all|displaydns)|route(\.exe)?"?\s+print|wmic(\.exe)?"?\s.*\b(get|list)\b|netsh(\.exe)?"?\s.*\bshow\b|query(\.exe)?"?\s+(user|session))'
      - '\\SecurityCenter2\b'
  usual:
    CommandLine|re|i: '\s/(add|del|delete)\b'
  condition: (tool or asks) and not usual
---
title: Several discovery commands were run in a few minutes
id: 66d18f42-80fe-49ca-9743-019fca18f841
description: One account ran five different commands that describe the machine, its users and its network.
author: Casework
level: medium
tags: [attack.discovery, attack.t1082, attack.t1087, attack.t1033, attack.t1016]
falsepositives: ['Support staff, and inventory scripts']
correlation:
  type: value_count
  rules: [windows_discovery_command]
  generate: true
  group-by: [host, User]
  timespan: 2m
  condition: {field: CommandLine, gte: 5}
---
title: A command listed the administrators or trusts of the domain
id: ef2dd0f7-4c05-4f83-8ae0-8ec46d3cb172
description: Intruders look for the accounts and machines that control a domain.
author: Casework
level: medium
tags: [attack.discovery, attack.t1069.002, attack.t1482, attack.t1087.002, attack.t1018]
falsepositives: [Administrators of the domain]
logsource: {product: windows, category: any_command}
detection:
  asks:
    CommandLine|re|i:
      - '\bnet1?(\.exe)?"?\s+group\s+"?(domain (admins|controllers|computers)|enterprise admins|exchange trusted)|\bnltest(\.exe)?"?\s+.*/(domain_trusts|trusted_domains|all_trusts|dclist)|\bdsquery(\.exe)?"?\s+.*trustedDomain|\s-f\s+"?\(?objectcategory=|\s-sc?\s+(trustdmp|admincountdmp|computers_)|\badfind(\.exe)?"?\s+-|\b(csvde|ldifde)(\.exe)?"?\s+-f\s'
      - '\b(Get-(Net(User|Computer|Group|GroupMember|Session|Loggedon|Domain\w*|Forest\w*|GPO)|Domain(User|Computer|Group|GroupMember|Trust|GPO|Controller))|Find-(LocalAdminAccess|Domain\w+|InterestingDomainAcl)|Invoke-(ShareFinder|UserHunter))\b|GetAllTrustRelationships'
  usual:
    CommandLine|re|i: '\s/add\b'
  condition: asks and not usual
---
title: The domain was mapped with a tool such as BloodHound
id: ad359e71-40e9-4178-9e90-3357fd976625
description: The arguments are those of a collector that gathers every account, group, session and permission.
author: Casework
level: high
tags: [attack.discovery, attack.t1087.002, attack.t1069.002, attack.t1482]
falsepositives: [An approved security test]
logsource: {product: windows, category: any_command}
detection:
  collector:
    CommandLine|re|i: '(sharp|azure|rust)hound|Invoke-BloodHound|\s--?CollectionMethods?\s|\s-c\s+(all|dconly)\b.*--(zipfilename|outputdirectory)'
  condition: collector
---
title: The results of a domain collector were written
id: 38c00f06-a999-4b31-8397-55e55ea4af2d
description: The file is named as BloodHound's collectors name their results.
author: Casework
level: high
tags: [attack.discovery, attack.t1087.002]
falsepositives: [An approved security test]
logsource: {product: windows, category: file_event}
detection:
  results:
    TargetFilename|re|i: '_BloodHound\.zip$|\\\d{14}_(computers|users|groups|gpos|domains)\.json$'
  condition: results
---
title: A user read the list of the domain's administrators
id: 238067f5-5eb7-48c7-9e7c-dae3c30166d9
description: >-
  A user's account opened the group of administrators, or the built-in administrator, in the account database of a
  domain controller.
author: Casework
level: medium
tags: [attack.discovery, attack.t1069.002, attack.t1087.002]
falsepositives: [Administration tools]
logsource: {product: windows, service: security}
detection:
  read:
    EventID: 4661
    ObjectType: [SAM_GROUP, SAM_USER]
    ObjectName|re|i: '-(512|519|500)$'
  usual:
    SubjectUserName|endswith: '$'
  condition: read and not usual
---
title: The members of a local group were listed by a script or from afar
id: 4dd86268-2808-46b1-9c92-43c143d8f166
description: A user's account listed a local group or a user's groups with a shell, with net.exe or over the network.
author: Casework
level: low
tags: [attack.discovery, attack.t1069.001, attack.t1087.001]
falsepositives: [Administrators and inventory scripts]
logsource: {product: windows, service: security}
detection:
  listed:
    EventID: [4798, 4799]
    CallerProcessName|re|i: '\\(net1?|powershell|pwsh|[wc]script)\.exe$|^-$'
  usual:
    SubjectUserName|endswith: '$'
  condition: listed and not usual
---
title: Pipe that answers questions about a machine
id: 2b6fdc09-4d88-4c2e-b2a4-bad5a962e4c3
name: windows_discovery_pipe
author: Casework
level: informational
logsource: {product: windows, service: security}
detection:
  pipe:
    EventID: 5145
    ShareName|endswith: 'IPC$'
    RelativeTargetName: [
      samr, lsarpc, srvsvc, wkssvc, winreg, svcctl, atsvc, netlogon, spoolss, ntsvcs, eventlog, epmapper, browser,
    ]
  usual:
    SubjectUserName|endswith: '$'
  condition: pipe and not usual
---
title: One client questioned a machine through several named pipes
id: ebe12786-7b83-42c7-82d7-b3a970caeb6a
description: Within a minute, one client opened four of the pipes that list accounts, sessions, shares and services.
author: Casework
level: medium
tags: [attack.discovery, attack.t1087, attack.t1135, attack.t1033]
falsepositives: [Scanners and management consoles]
correlation:
  type: value_count
  rules: [windows_discovery_pipe]
  group-by: [Computer, IpAddress]
  timespan: 1m
  condition: {field: RelativeTargetName, gte: 4}
---
title: An unusual program talked to a domain controller's services
id: 70c14ba9-8161-44d5-ab8c-9823d0a504bf
description: >-
  A script host or a program in a user's folder spoke Kerberos itself, or one in an odd place queried the directory.
author: Casework
level: medium
tags: [attack.discovery, attack.credential-access, attack.t1087.002, attack.t1558]
falsepositives: [Portable tools of administrators]
logsource: {product: windows, category: network_connection}
detection:
  out:
    Initiated: true
  kerberos:
    DestinationPort: 88
    Image|endswith: [
      '\cmd.exe', '\powershell.exe', '\pwsh.exe', '\wscript.exe', '\cscript.exe', '\mshta.exe', '\rundll32.exe',
      '\regsvr32.exe',
    ]
  directory:
    DestinationPort: [88, 389, 636, 3268, 9389]
    Image|re|i: '(\\(users\\public|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing|fonts))\\|(\\(te?mp|programdata|appdata|roaming|appdata\\local|downloads|desktop|documents)|%(te?mp|appdata|public|programdata)%)\\[^\\]+\.\w+("|\s|,|$))'
  condition: out and (kerberos or directory)
---
title: A network scanner was run on Windows
id: 4faf668b-62f2-4573-aa3b-e15f3200aa36
description: The program, or a loop around ping, looks for other machines and their open ports.
author: Casework
level: medium
tags: [attack.discovery, attack.t1046, attack.t1018]
falsepositives: [Administrators of the network]
logsource: {product: windows, category: process_creation}
detection:
  scanner:
    Image|re|i: '\\(nmap|masscan|nbtscan|netscan|fscan|kportscan|advanced_(ip|port)_scanner)[^\\]*\.exe$'
  loop:
    CommandLine|re|i: '\bfor\s+/l\s.*\b(ping|nslookup)\s|1\.\.25[45].*(ping|test-connection|tcpclient)'
  condition: scanner or loop
