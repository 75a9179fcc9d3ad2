title: A tool like PsExec ran a command
id: e4ba3367-4ade-4b58-b519-6dae59373d0b
description: The service of PsExec or of one of its imitations was installed or started.
author: Casework
level: medium
tags: [attack.lateral-movement, attack.execution, attack.t1569.002, attack.t1021.002, attack.t1543.003]
falsepositives: [Administrators who use PsExec]
logsource: {product: windows, category: any_command}
detection:
  service:
    CommandLine|re|i: '\b(psexesvc|paexec-\S+|remcomsvc|csexecsvc|winexesvc)(\.exe)?\b'
  child:
    ParentImage|endswith: ['\psexesvc.exe', '\remcomsvc.exe', '\csexecsvc.exe', '\winexesvc.exe']
  usual:
    Image|endswith: '\conhost.exe'
  condition: (service or child) and not usual
---
title: The pipes of a remote execution tool were used
id: b57697f4-d794-4caa-bf91-d5f481e94cda
description: >-
  PsExec and its imitations carry the input and output of a command over these pipes, even when they are renamed.
author: Casework
level: medium
tags: [attack.lateral-movement, attack.execution, attack.t1021.002, attack.t1569.002]
falsepositives: [Administrators who use PsExec]
logsource: {product: windows, category: pipe_created}
detection:
  pipe:
    PipeName|re|i: '-\d+-std(in|out|err)$|^\\(psexesvc|paexec|remcom_|csexecsvc|ahexec)'
  condition: pipe
---
title: A command was run on another machine
id: d31de6d4-a1c8-4cd7-93a1-19c891918904
description: The command uses PsExec, WMI, WinRM, DCOM or the service manager to start something elsewhere.
author: Casework
level: medium
tags: [attack.lateral-movement, attack.execution, attack.t1021.006, attack.t1047, attack.t1569.002, attack.t1021.003]
falsepositives: [Administrators]
logsource: {product: windows, category: any_command}
detection:
  remote:
    CommandLine|re|i:
      - '\b((psexec|paexec)(64)?)(\.exe)?"?\s+.*(\\\\\S|-s\s)|wmic.*/node:.*\bcall\s|\bwinrs(\.exe)?"?\s+.*[-/]r(emote)?:|\bsc(\.exe)?"?\s+\\\\\S+\s+(create|config|start)|Invoke-(Wmi|Cim)Method\s.*win32_process.*-ComputerName'
      - 'GetTypeFrom(ProgID|CLSID)\(\W+(MMC20\.Application|9BA05972-|C08AFD90-)|\s-hashes\s+\w*:[0-9a-f]{32}'
  condition: remote
---
title: A remote shell wrote its output to an administrative share
id: 73affd36-118f-4637-b67a-6204e39fe4a1
description: Impacket and similar tools run each command through cmd.exe, and collect its output from a file.
author: Casework
level: high
tags: [attack.lateral-movement, attack.execution, attack.t1047, attack.t1021.002, attack.t1569.002]
falsepositives: [None are known]
logsource: {product: windows, category: any_command}
detection:
  shell:
    CommandLine|re|i: '>\s*\\\\(127\.0\.0\.1|localhost|%computername%)\\(admin|c)\$\\|cmd\.exe\s+/[QC]\s.*>\s*\S*\\Temp\\[a-z]{6,8}(\.tmp)?\s+2>&1'
  condition: shell
---
title: WMI started a shell
id: c21dde33-bd77-4c30-ba3f-4db9390f00b1
description: A command came through WMI, which is often a way to run it from another machine.
author: Casework
level: medium
tags: [attack.lateral-movement, attack.execution, attack.t1047]
falsepositives: [Management software]
logsource: {product: windows, category: process_creation}
detection:
  wmi:
    ParentImage|endswith: ['\wmiprvse.exe', '\scrcons.exe']
  shell:
    Image|endswith: [
      '\cmd.exe', '\powershell.exe', '\pwsh.exe', '\wscript.exe', '\cscript.exe', '\mshta.exe', '\rundll32.exe',
      '\regsvr32.exe', '\whoami.exe', '\calc.exe', '\notepad.exe', '\msbuild.exe', '\certutil.exe',
    ]
  dropped:
    Image|re|i: '(\\(users\\public|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing|fonts))\\|(\\(te?mp|programdata|appdata|roaming|appdata\\local|downloads|desktop|documents)|%(te?mp|appdata|public|programdata)%)\\[^\\]+\.\w+("|\s|,|$))'
  local:
    CommandLine|re|i: 'wmic.*process\s+call\s+create'
  usual:
    CommandLine|contains: ['\Windows\CCM', '\ccmcache\', '\Program Files']
  condition: ((wmi and (shell or dropped)) or local) and not usual
---
title: A program was started through WinRM
id: c6d49cd4-14e6-4a23-bc11-908605affe54
description: A remote PowerShell session or remote shell started a program on this machine.
author: Casework
level: medium
tags: [attack.lateral-movement, attack.execution, attack.t1021.006]
falsepositives: [Administrators and configuration tools]
logsource: {product: windows, category: process_creation}
detection:
  remote:
    ParentImage|endswith: ['\wsmprovhost.exe', '\winrshost.exe']
  usual:
    Image|endswith: ['\conhost.exe', '\csc.exe', '\WerFault.exe']
  condition: remote and not usual
---
title: A remote PowerShell session began
id: e62d0dba-daf3-4a22-9523-c21139835fde
description: Someone opened a session on this machine through WinRM.
author: Casework
level: low
tags: [attack.lateral-movement, attack.execution, attack.t1021.006]
falsepositives: [Administrators and configuration tools]
logsource: {product: windows, category: process_creation}
detection:
  remote:
    Image|endswith: ['\wsmprovhost.exe', '\winrshost.exe']
  condition: remote
---
title: A program was started through DCOM
id: 38efbf05-2703-4522-9fdb-31a393b1c700
description: A console that was started for a remote client ran a shell, or mshta was started as a server for one.
author: Casework
level: high
tags: [attack.lateral-movement, attack.execution, attack.t1021.003]
falsepositives: [None are known]
logsource: {product: windows, category: process_creation}
detection:
  console:
    ParentImage|endswith: '\mmc.exe'
    ParentCommandLine|contains: '-Embedding'
  application:
    Image|endswith: '\mshta.exe'
    CommandLine|contains: '-Embedding'
  usual:
    Image|endswith: ['\WerFault.exe', '\conhost.exe', '\mmc.exe']
  condition: (console or application) and not usual
---
title: The service manager started a shell
id: 586744ae-9463-4b19-b7c7-5a081fe0e947
description: The program of a service is a command line, or lies on an administrative share.
author: Casework
level: medium
tags: [attack.lateral-movement, attack.execution, attack.t1569.002]
falsepositives: [Services that wrap a script]
logsource: {product: windows, category: process_creation}
detection:
  service:
    ParentImage|endswith: '\services.exe'
  shell:
    Image|re|i: '\\(cmd|powershell|pwsh|mshta|[wc]script|regsvr32)\.exe$|\\admin\$\\'
  usual:
    CommandLine|contains: '\Program Files'
  script:
    CommandLine|re|i: '\s(-file|/c)\s+"?[a-z]:\\[^"&|>]+\.(ps1|bat|cmd)"?$'
  writable:
    CommandLine|re|i: '\\(users|programdata|te?mp|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing))\\'
  condition: service and shell and not (usual or (script and not writable))
---
title: Network logon of a user
id: b1ff9e83-f151-4ca3-a0c2-ae88f8daea4e
name: windows_network_logon
author: Casework
level: informational
logsource: {product: windows, service: security}
detection:
  logon:
    EventID: 4624
    LogonType: 3
  usual:
    TargetUserName|re|i: '\$$|^ANONYMOUS'
  condition: logon and not usual
---
title: Service or task made by a user
id: dcaf72fc-9134-4621-92eb-a66ed65ec845
name: windows_service_or_task_by_user
author: Casework
level: informational
logsource: {product: windows, service: security}
detection:
  made:
    EventID: [4697, 4698, 4702]
  usual:
    SubjectLogonId: ['0x3e7', '0x3e4', '0x3e5']
  condition: made and not usual
---
title: A network logon installed a service or a task
id: 9b38108b-2a8f-408f-97ad-2e67a047f287
description: The session that made the service or task had logged on from another machine.
author: Casework
level: high
tags: [attack.lateral-movement, attack.execution, attack.t1021.002, attack.t1569.002, attack.t1053.005]
falsepositives: [Deployment tools and administrators]
correlation:
  type: temporal
  rules: [windows_network_logon, windows_service_or_task_by_user]
  aliases:
    session: {windows_network_logon: TargetLogonId, windows_service_or_task_by_user: SubjectLogonId}
  group-by: [Computer, session]
  timespan: 10m
---
title: Logon from another machine
id: d6b539e4-9d32-4b20-8440-3f3342c618d7
name: windows_logon_from_elsewhere
author: Casework
level: informational
logsource: {product: casework, category: login}
detection:
  logon:
    outcome: success
    method: network
    source_ip|exists: true
  usual:
    user|re|i: '\$$|^ANONYMOUS'
  condition: logon and not usual
---
title: Service installed outside the usual folders
id: ad3f1036-620d-4df6-9825-f14c5f5ef46c
name: windows_unusual_service
author: Casework
level: informational
logsource: {product: casework, category: service_install}
detection:
  new:
    command|exists: true
  usual:
    command|re|i: '\\Program Files|\\Windows Defender\\|\.sys$|\\svchost\.exe'
  condition: new and not usual
---
title: A service was installed just after a network logon
id: 83055fa6-5708-4255-a489-c07672e5fe53
description: >-
  Only the time links the two, but a service that is made from another machine follows its logon within seconds.
author: Casework
level: medium
tags: [attack.lateral-movement, attack.execution, attack.t1021.002, attack.t1569.002]
falsepositives: ['Deployment tools, and chance on a busy server']
correlation:
  type: temporal_ordered
  rules: [windows_logon_from_elsewhere, windows_unusual_service]
  group-by: [host]
  timespan: 5s
