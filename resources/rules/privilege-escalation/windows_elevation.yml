title: A registry key that bypasses User Account Control was set
id: 40c92c99-13da-413b-9d72-2a4229e4ede1
description: Programs that elevate without asking read this key of the user, and run what it names.
author: Casework
level: high
tags: [attack.privilege-escalation, attack.t1548.002]
falsepositives: [None are known]
logsource: {product: windows, category: setting_change}
detection:
  key:
    Setting|re|i:
      - 'classes\\(ms-settings|mscfile|exefile|folder|launcher\.systemsettings|AppX82a6gwre4fdg3bt635tn5ctqjf8msdd2)\\(shell\\(open|runas)\\command|curver)'
      - '\\Environment\W.*\b(windir|systemroot)\s|\\App Paths\\control\.exe|classes\\.*SymbolicLinkValue'
  usual:
    Setting|startswith: [HKLM, HKCR, '\REGISTRY\MACHINE', HKEY_LOCAL_MACHINE]
  condition: key and not usual
---
title: A program that elevates without asking started another
id: bc25e7be-2817-4717-bd4b-651157de92a2
description: A Windows program that gains administrator rights with no prompt started a shell or a user's file.
author: Casework
level: high
tags: [attack.privilege-escalation, attack.t1548.002]
falsepositives: [None are known]
logsource: {product: windows, category: process_creation}
detection:
  elevates:
    ParentImage|endswith: [
      '\fodhelper.exe', '\computerdefaults.exe', '\eventvwr.exe', '\sdclt.exe', '\wsreset.exe', '\slui.exe',
      '\changepk.exe', '\CompMgmtLauncher.exe', '\sysprep.exe', '\cliconfg.exe', '\migwiz.exe', '\pkgmgr.exe',
      '\winsat.exe', '\consent.exe', '\dccw.exe', '\msconfig.exe', '\SystemPropertiesAdvanced.exe', '\iscsicpl.exe',
      '\mcx2prov.exe', '\cmstp.exe',
    ]
  com:
    ParentImage|endswith: '\dllhost.exe'
    ParentCommandLine|contains: [
      '3E5FC7F9-9A51-4367-9063-A120244FBEC7', D2E7041B-2927-42FB-8E9F-7CE93B6DC937,
      BDB57FF2-79B9-4205-9447-F5FE85F37312, E9495B87-D950-4AB5-87A5-FF6D70BF3E90,
    ]
  shell:
    Image|endswith: [
      '\cmd.exe', '\powershell.exe', '\pwsh.exe', '\wscript.exe', '\cscript.exe', '\mshta.exe', '\regsvr32.exe',
      '\calc.exe',
    ]
  writable:
    Image|re|i: '\\(users|programdata|te?mp|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing))\\'
  cleanup:
    CommandLine|contains|all: ['cleanmgr.exe /autoclean', '/d']
  cleaner:
    Image|endswith: '\cleanmgr.exe'
  condition: ((elevates or com) and (shell or writable)) or (cleanup and not cleaner)
---
title: A system folder was imitated or written to without a prompt
id: fc986133-2ea4-4fc4-8dcd-f0ced136201a
description: >-
  A folder named Windows with a space after it, or an update unpacked into System32, gets a file past User Account
  Control.
author: Casework
level: high
tags: [attack.privilege-escalation, attack.stealth, attack.t1548.002, attack.t1036.005]
falsepositives: [None are known]
logsource: {product: windows, category: any_command}
detection:
  trick:
    CommandLine|re|i: ':\\windows \\sys|\bwusa(\.exe)?"?\s+.*/extract:\S*(windows|windir)'
  condition: trick
---
title: User Account Control was weakened
id: 8dc6220e-e056-4908-a334-9605d6403de4
description: Administrators get their full rights with no prompt, or over the network.
author: Casework
level: medium
tags: [attack.privilege-escalation, attack.defense-impairment, attack.t1548.002, attack.t1112]
falsepositives: [A policy of the organisation]
logsource: {product: windows, category: setting_change}
detection:
  weak:
    Setting|re|i:
      - '\\Policies\\System\b.*(EnableLUA|ConsentPromptBehaviorAdmin|PromptOnSecureDesktop).*\b(0x)?0+\b'
      - 'LocalAccountTokenFilterPolicy.*\b(0x0*)?1\b'
  usual:
    Image|endswith: ['\svchost.exe', '\services.exe']
  condition: weak and not usual
---
title: A named pipe was set up to steal a token
id: fa7920f0-e4e6-4d5d-9c0c-27a3ffcc9eb0
description: The pipe imitates one of a Windows service, so that SYSTEM connects to it and can be impersonated.
author: Casework
level: high
tags: [attack.privilege-escalation, attack.t1134.001]
falsepositives: [None are known]
logsource: {product: windows, category: pipe_created}
detection:
  pipe:
    PipeName|re|i: '.\\pipe\\(spoolss|srvsvc|epmapper|lsarpc|efsrpc)$|potato'
  usual:
    PipeName|re|i: '^\\\\[^\\]+\\pipe\\\w+$'
  condition: pipe and not usual
---
title: A command wrote to a pipe to become SYSTEM
id: a50c69b0-5d73-4269-bdab-2998cc1ebbf1
description: A service that only echoes into a named pipe hands its token to whoever made the pipe.
author: Casework
level: high
tags: [attack.privilege-escalation, attack.t1134.001]
falsepositives: [None are known]
logsource: {product: windows, category: any_command}
detection:
  echo:
    CommandLine|re|i: '\becho\s+\w+\s*>\s*\\\\\.\\pipe\\|rundll32.*\.dll,a\s+/p:'
  condition: echo
---
title: An account with fewer rights started a shell as SYSTEM
id: f069b8dc-4434-43d0-9c6b-eef7c13ae987
description: >-
  The parent ran as a service account or a user, and its child runs as SYSTEM, which shows a stolen token or an
  exploit.
author: Casework
level: high
tags: [attack.privilege-escalation, attack.t1134.002]
falsepositives: [Tools of administrators that elevate on purpose]
logsource: {product: windows, category: process_creation}
detection:
  system:
    User|endswith: '\SYSTEM'
    Image|endswith: ['\cmd.exe', '\powershell.exe', '\pwsh.exe', '\whoami.exe']
    ParentUser|re|i: '\\(network service|local service)$|^(iis apppool|nt service)\\'
  # WMI starts a program under the account of its client.
  usual:
    ParentImage|endswith: '\wmiprvse.exe'
  condition: system and not usual
---
title: An interactive shell or whoami ran as SYSTEM
id: 52e26efb-0edb-47d1-bac2-62fd5bde6b6c
description: Someone who has gained SYSTEM opens a shell, or checks that it worked.
author: Casework
level: medium
tags: [attack.privilege-escalation, attack.t1134, attack.t1033]
falsepositives: ['Management agents, and administrators who use PsExec']
logsource: {product: windows, category: process_creation}
detection:
  system:
    User|endswith: ['\SYSTEM', '\Système']
  shell:
    CommandLine|re|i: '^"?(\S*\\)?(cmd|powershell|pwsh)(\.exe)?"?\s*$'
  who:
    Image|endswith: '\whoami.exe'
  usual:
    ParentImage|contains: '\Program Files'
  condition: system and (shell or who) and not usual
---
title: The print spooler was given a library to load
id: 17a3d59f-5381-452c-bc36-b00d0b5a8e3c
description: >-
  A printer port that is a file, or a new port monitor or print processor, makes the spooler write or run code as
  SYSTEM.
author: Casework
level: medium
tags: [attack.privilege-escalation, attack.persistence, attack.t1068, attack.t1547.010, attack.t1547.012]
falsepositives: [Installation of a printer]
logsource: {product: windows, category: setting_change}
detection:
  port:
    Setting|re|i: '\\CurrentVersion\\Ports\\.*\.(dll|exe|bat|ps1)\b|\\Control\\Print\\Environments\\.*File\s+(kernelbase\.dll|\\\\)'
  monitor:
    Setting|re|i: '\\Control\\Print\\(Monitors|Environments\\.*Print Processors)\\.*\bDriver\b'
  spooler:
    Image|endswith: '\spoolsv.exe'
  condition: port or (monitor and not spooler)
---
title: A ticket was relayed to log on to the same machine
id: 2e2466c4-7d5a-4d9c-85de-300d77540bcd
description: >-
  The built-in administrator logged on over Kerberos from the machine itself, as after a relay of the machine's own
  ticket.
author: Casework
level: high
tags: [attack.privilege-escalation, attack.credential-access, attack.t1557, attack.t1558]
falsepositives: [An administrator who opens a local share by its name]
logsource: {product: windows, service: security}
detection:
  relay:
    EventID: 4624
    LogonType: 3
    AuthenticationPackageName: Kerberos
    IpAddress: '127.0.0.1'
    TargetUserSid|endswith: '-500'
  usual:
    IpPort: 0
  condition: relay and not usual
---
title: A computer account was renamed to look like a user or a controller
id: 2222643a-bdad-43b5-9b7e-1578c5491a50
description: A computer account whose name loses its dollar sign can obtain the tickets of a domain controller.
author: Casework
level: high
tags: [attack.privilege-escalation, attack.t1068, attack.t1036.010]
falsepositives: [None are known]
logsource: {product: windows, service: security}
detection:
  renamed:
    EventID: 4781
    OldTargetUserName|endswith: '$'
  usual:
    NewTargetUserName|endswith: '$'
  condition: renamed and not usual
---
title: An account was given a right that leads to SYSTEM
id: 8c47c509-44f6-44a7-8e94-73e6369690c6
description: The right lets an account debug any process, load drivers, make tokens or set up delegation.
author: Casework
level: medium
tags: [attack.privilege-escalation, attack.persistence, attack.t1134, attack.t1098]
falsepositives: [Installation of backup or database software]
logsource: {product: windows, service: security}
detection:
  right:
    EventID: 4704
    PrivilegeList|contains: [
      SeDebug, SeTcb, SeCreateToken, SeLoadDriver, SeEnableDelegation, SeTakeOwnership, SeRestore, SeBackup,
    ]
    TargetSid|startswith: S-1-5-21-
  condition: right
