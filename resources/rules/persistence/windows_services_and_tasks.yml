title: A service was installed to run a shell
id: 2e19ecf2-16ae-43e4-b4ab-b0eb7d4dbba6
description: Tools for remote execution install a service whose program is a command line.
author: Casework
level: high
tags: [attack.persistence, attack.execution, attack.lateral-movement, attack.t1543.003, attack.t1569.002]
falsepositives: [A few installers]
logsource: {product: casework, category: service_install}
detection:
  shell:
    command|re|i: '%comspec%|\bcmd(\.exe)?"?(\s+/|\s*$)|powershell|pwsh|mshta|rundll32|regsvr32|[wc]script|\\pipe\\|\\admin\$\\|^"?\\\\[\w.-]+\\|^%systemroot%\\[a-z]{8}\.exe$|mimi(katz|drv)'
  usual:
    command|contains: psexesvc
  condition: shell and not usual
---
title: A service was installed from a place that users can write to
id: 327f3e4e-a215-47a4-b6dc-6240a50055d0
description: Whoever can write the file can run code as the service.
author: Casework
level: medium
tags: [attack.persistence, attack.privilege-escalation, attack.t1543.003]
falsepositives: [Installers and diagnostic tools]
logsource: {product: casework, category: service_install}
detection:
  place:
    command|re|i: '\\(te?mp|appdata|users|perflogs)\\|:\\programdata\\[^\\]+$|\.(bat|cmd|vbs|ps1)\b'
  condition: place
---
title: A Windows service was installed
id: bbd4d466-1832-46bf-ae46-7d284450e9c2
description: A new service or driver runs with high rights, and usually at every start.
author: Casework
level: low
tags: [attack.persistence, attack.t1543.003]
falsepositives: [Installation of software]
logsource: {product: casework, category: service_install}
detection:
  new:
    platform: windows
  condition: new
---
title: A service was created or redirected by command
id: 99f4c883-1246-4510-ad5d-6c14c0222ed8
description: >-
  A command named the program of a service, gave it one to run when it fails, or changed who may see or control it.
author: Casework
level: medium
tags: [attack.persistence, attack.privilege-escalation, attack.t1543.003, attack.t1574.011]
falsepositives: [Installers and administrators]
logsource: {product: windows, category: any_command}
detection:
  service:
    CommandLine|re|i: '\bsc(\.exe)?"?\s+(\\\\\S+\s+)?((create|config)\s.*binpath|failure\s.*command\s*=|sdset\s+(scmanager|.*\(D;))|New-Service\s.*-BinaryPathName'
  usual:
    CommandLine|re|i: '(binpath\s*=|PathName)\s*["''\\]*[a-z]:\\Program Files'
  condition: service and not usual
---
title: The program of a service was changed in the registry
id: 80f6525f-6cb1-42c8-b06a-26eab7f3a36f
description: A service now runs a shell, or a file from a place that users can write to.
author: Casework
level: medium
tags: [attack.persistence, attack.privilege-escalation, attack.t1543.003, attack.t1574.011]
falsepositives: [Installers]
logsource: {product: windows, category: setting_change}
detection:
  changed:
    Setting|re|i: '\\Services\\.*\b(ImagePath|ServiceDll|FailureCommand)\b.*(%comspec%|\bcmd(\.exe)?\s|powershell|mshta|rundll32|\\(te?mp|users|admin\$)\\)'
  condition: changed
---
title: A task was scheduled to run a script or a file in an odd place
id: 93c19066-a43c-4663-bc4e-939551826a46
description: The new task starts a script host, or a file from a temporary or public folder.
author: Casework
level: medium
tags: [attack.persistence, attack.execution, attack.t1053.005]
falsepositives: [Scripts of administrators]
logsource: {product: casework, category: task_create}
detection:
  odd:
    command|re|i: '\b(cmd|powershell|pwsh|mshta|[wc]script|regsvr32|rundll32|certutil|bitsadmin)\b|(\\(users\\public|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing|fonts))\\|(\\(te?mp|programdata|appdata|roaming|appdata\\local|downloads|desktop|documents)|%(te?mp|appdata|public|programdata)%)\\[^\\]+\.\w+("|\s|,|$))'
  usual:
    command|re|i: '\\Program Files|rundll32\.exe"?\s+(/d\s+)?((%\w+%|c:\\windows)\\system32\\)?[\w.]+\.dll,|\\system32\\\w+\.(cmd|vbs)'
  condition: odd and not usual
---
title: A command scheduled a script, or a task with high rights
id: d4811e68-e03b-4356-be8d-fb5418ad8aba
description: >-
  The task runs a script host or a file in an odd place, runs as SYSTEM or at logon, or is made on another machine.
author: Casework
level: medium
tags: [attack.persistence, attack.execution, attack.t1053.005, attack.t1053.002]
falsepositives: [Installers and administrators]
logsource: {product: windows, category: any_command}
detection:
  create:
    CommandLine|re|i: '\bschtasks(\.exe)?"?\s+.*[-/](create|change)\s.*[-/]tr\s|(Register-ScheduledTask|New-ScheduledTaskAction)\s+[-\w]'
  odd:
    CommandLine|re|i: '[-/](tr|execute)\s.*(\b(cmd|powershell|pwsh|mshta|[wc]script|regsvr32|rundll32)\b|\.(bat|vbs|js|ps1|hta)\b|\\(users|programdata|te?mp|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing))\\|%(te?mp|appdata)%)|[-/](ru|user)\s+\W?(nt authority\\)?system|/sc\s+(onlogon|onstart|onidle|minute)|\s/s\s'
  legacy:
    CommandLine|re|i: '^"?(\S*\\)?at(\.exe)?"?\s+(\\\\\S+\s+)?\d\d?:\d\d\s+\S'
  imported:
    CommandLine|re|i: '\bschtasks(\.exe)?"?\s+.*/xml\s.*(\\(users\\public|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing|fonts))\\|(\\(te?mp|programdata|appdata|roaming|appdata\\local|downloads|desktop|documents)|%(te?mp|appdata|public|programdata)%)\\[^\\]+\.\w+("|\s|,|$))'
  usual:
    CommandLine|re|i: '[-/]tr\s+["''\\]*([a-z]:\\Program Files|%ProgramFiles)'
  condition: ((create and odd) or legacy or imported) and not usual
---
title: A Windows task was scheduled
id: 4e51f95a-e664-4b08-a966-3e79ebf54fd5
description: A new scheduled task can run a program again and again, or as another account.
author: Casework
level: low
tags: [attack.persistence, attack.execution, attack.t1053.005]
falsepositives: [Installation and updates of software]
logsource: {product: casework, category: task_create}
detection:
  new:
    platform: windows
  usual:
    target|re|i: '^\\Microsoft\\Windows\\(UpdateOrchestrator|WindowsUpdate|Windows Defender|GroupPolicy)\\|^\\(OneDrive|MicrosoftEdgeUpdate|GoogleUpdate|CreateExplorerShell|User_Feed)'
  condition: new and not usual
---
title: New task
id: 3e1f21ae-cc4f-4d8e-811a-c1aff631c3d0
name: windows_new_task
author: Casework
level: informational
logsource: {product: casework, category: task_create}
detection:
  new:
    format: windows
  usual:
    target|startswith: ['\Microsoft\', '\OneDrive', '\MicrosoftEdgeUpdate', '\GoogleUpdate', '\CreateExplorerShell']
  condition: new and not usual
---
title: Deleted task
id: a59c2381-7074-41a1-b0a1-d53a0f5ea5ee
name: windows_task_deleted
author: Casework
level: informational
logsource: {product: casework, category: task_change}
detection:
  deleted:
    format: windows
    event_type: [4699, 141]
  condition: deleted
---
title: A task was scheduled and deleted within a minute
id: 2261bd5f-b72e-4127-89f5-590a88a58c8b
description: Tools for remote execution make a task, run it once and remove it.
author: Casework
level: medium
tags: [attack.persistence, attack.execution, attack.lateral-movement, attack.t1053.005]
falsepositives: [Installers that start a program as the user]
correlation:
  type: temporal_ordered
  rules: [windows_new_task, windows_task_deleted]
  group-by: [host, target]
  timespan: 1m
