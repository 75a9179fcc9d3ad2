title: The memory of LSASS was read
id: 3904a9a4-a1fd-477b-b0a4-4f3b72b7dd45
description: >-
  A program opened LSASS with the right to read its memory, which holds the passwords and keys of those who are logged
  on.
author: Casework
level: high
tags: [attack.credential-access, attack.t1003.001]
falsepositives: ['Security, backup or monitoring software outside its usual folder']
logsource: {product: windows, category: process_access}
detection:
  lsass:
    TargetImage|endswith: '\lsass.exe'
  # The bit 0x10 is the right to read memory, and 0x40 alone is the right to copy a handle.
  reads:
    GrantedAccess|re|i: '^0x([0-9a-f]*[13579bdf][0-9a-f]|0*(10)?40)$'
  installed:
    SourceImage|re|i: '^[a-z]:\\(windows\\(system32|syswow64|sysnative|winsxs|ccm|microsoft\.net)\\|windows\\(sysmon(64)?|explorer)\.exe|windowsazure\\|program files|programdata\\microsoft\\windows defender)'
  host:
    SourceImage|endswith: [
      '\cmd.exe', '\powershell.exe', '\pwsh.exe', '\wscript.exe', '\cscript.exe', '\mshta.exe', '\rundll32.exe',
      '\regsvr32.exe', '\wsmprovhost.exe', '\msbuild.exe', '\installutil.exe', '\regasm.exe', '\notepad.exe',
      '\python.exe', '\procdump.exe', '\procdump64.exe', '\rdrleakdiag.exe', '\sqldumper.exe',
    ]
  # Programs that list processes ask for these rights too.
  lists:
    GrantedAccess: ['0x1410', '0x410', '0x101410', '0x40', '0x1040']
  listing:
    SourceImage|contains: ['\AppData\Local\Microsoft\', '\AppData\Local\Programs\', setup, install, update, '\Temp\is-']
  monitor:
    SourceImage|re|i: '\\proc(exp|mon)(64a?)?\.exe$'
  # A tool may have been copied among the system's programs.
  planted:
    SourceImage|re|i: '\\system32\\[^\\]+$'
    GrantedAccess: ['0x1010', '0x1438', '0x143a', '0x1fffff']
  system:
    SourceImage|endswith: [
      '\svchost.exe', '\csrss.exe', '\wininit.exe', '\winlogon.exe', '\services.exe', '\smss.exe', '\lsass.exe',
      '\lsm.exe', '\msiexec.exe', '\taskmgr.exe', '\mrt.exe', '\perfmon.exe', '\resmon.exe', '\WerFault.exe',
      '\taskhostw.exe', '\CompatTelRunner.exe', '\VBoxService.exe', '\MRT-KB890830.exe', '\sysmon.exe',
      '\sysmon64.exe',
    ]
  condition: lsass and reads and (host or (planted and not system) or not (installed or monitor or (lists and listing)))
---
title: LSASS was dumped, or read by injected code
id: cd3d0790-06fa-4d36-8754-1abf2782fc63
description: >-
  The call that opened LSASS came from the library that writes dumps, or from memory that belongs to no file.
author: Casework
level: critical
tags: [attack.credential-access, attack.t1003.001]
falsepositives: [Support staff who investigate a fault in LSASS]
logsource: {product: windows, category: process_access}
detection:
  lsass:
    TargetImage|endswith: '\lsass.exe'
  dumps:
    CallTrace|contains: [dbghelp.dll, dbgcore.dll, comsvcs.dll]
  injected:
    CallTrace|contains: 'UNKNOWN('
    GrantedAccess: ['0x1010', '0x1038', '0x1438', '0x143a', '0x1fffff']
  usual:
    SourceImage|re|i: '\\WerFault\.exe$|\\Program Files|\\Windows Defender\\|\\WindowsAzure\\|\\proc(exp|mon)(64a?)?\.exe$'
  condition: lsass and (dumps or injected) and not usual
---
title: A program asked to read the memory of LSASS
id: f56079fb-3bea-4c7f-aa7a-b7879cd19c19
description: >-
  Object auditing shows that a program other than the system's own asked for the right to read the memory of LSASS.
author: Casework
level: high
tags: [attack.credential-access, attack.t1003.001]
falsepositives: [Security software outside its usual folder]
logsource: {product: windows, service: security}
detection:
  handle:
    EventID: [4656, 4663]
    ObjectName|endswith: '\lsass.exe'
    AccessMask|re|i: '^0x[0-9a-f]*[13579bdf][0-9a-f]$'
  installed:
    ProcessName|re|i: '^[a-z]:\\(windows\\(system32|syswow64|winsxs|ccm)\\|windows\\sysmon|windowsazure\\|program files|programdata\\microsoft\\windows defender)'
  host:
    ProcessName|endswith: [
      '\cmd.exe', '\powershell.exe', '\pwsh.exe', '\wscript.exe', '\cscript.exe', '\mshta.exe', '\rundll32.exe',
      '\regsvr32.exe', '\wsmprovhost.exe',
    ]
  condition: handle and (host or not installed)
---
title: A command dumped the memory of a process such as LSASS
casework_titles:
  autostart: A dump of a process such as LSASS is set to run automatically
id: adceb13a-aa30-4b8c-903e-9ea91468c793
description: >-
  The command saves the memory of a process to a file, in one of the ways that are used to take passwords from LSASS.
author: Casework
level: high
tags: [attack.credential-access, attack.t1003.001]
falsepositives: [Support staff who investigate a crash]
logsource: {product: windows, category: any_command}
detection:
  dump:
    CommandLine|re|i:
      - 'comsvcs(\.dll)?\W.*(minidump|#\W*0*24\b)|rundll32.*(minidump|#\+?0*24\s.*\bfull)'
      - '\s[-/]m[amp]\s.*\blsass|procdump.*\blsass|\blsass\w*\.(dmp|dump)\b|get-process\s+lsass.*dump'
      - 'rdrleakdiag.*[-/](full)?memdmp|\bsqldumper(\.exe)?"?\s+\d+\s+0\s+0x0?11[01]0|\bcreatedump(\.exe)?"?\s+.*(-u|--full)\b|\b(dump64|dumpminitool\S*)(\.exe)?"?\s+.*\d'
      - 'tttracer.*-dumpfull|\bout-minidump\b|MiniDumpWriteDump|\bwerfault(secure)?(\.exe)?"?\s+.*/(encfile|type)\s|\badplus(\.exe)?"?\s+.*lsass'
  condition: dump
---
title: A dump of LSASS or of stolen credentials was written
id: 863d2b9d-bdc4-4e69-85c8-8f0875ab3400
description: The name of the file is that of a dump of LSASS, or of what a credential tool saves.
author: Casework
level: high
tags: [attack.credential-access, attack.t1003.001]
falsepositives: [A crash of LSASS]
logsource: {product: windows, category: file_event}
detection:
  dump:
    TargetFilename|re|i: '\\[^\\]*lsass[^\\]*\.(dmp|dump|mdmp|zip|bin|rar)$|\.kirbi$|\\(mimilsa|kiwissp)\.log$|\\(dumpert|nanodump)[^\\]*\.m?dmp$'
  by_sql_dumper:
    TargetFilename|re|i: '\\sqldmpr\d+[^\\]*\.m?dmp$'
  usual:
    Image|endswith: '\sqlservr.exe'
  condition: dump or (by_sql_dumper and not usual)
---
title: A thread was started inside LSASS
id: 8082df0d-3023-4905-b1a2-4ade51adfd38
description: Another program ran its code in LSASS, as tools do that take or capture passwords.
author: Casework
level: high
tags: [attack.credential-access, attack.privilege-escalation, attack.t1003.001, attack.t1055]
falsepositives: [Security software]
logsource: {product: windows, category: create_remote_thread}
detection:
  lsass:
    TargetImage|endswith: '\lsass.exe'
  usual:
    SourceImage|re|i: '^[a-z]:\\(windows\\system32\\(csrss|wininit|services)\.exe|program files|programdata\\microsoft\\windows defender)'
  condition: lsass and not usual
---
title: LSASS started a shell or a copy of itself
id: e2495b02-4cdc-4932-89d4-52173fbac702
description: >-
  LSASS starts almost nothing. A copy of it can be dumped unnoticed, and a shell shows that code was injected or that
  the parent was forged.
author: Casework
level: high
tags: [attack.credential-access, attack.t1003.001]
falsepositives: [A password filter that runs a script]
logsource: {product: windows, category: process_creation}
detection:
  child:
    ParentImage|endswith: '\lsass.exe'
    Image|endswith: [
      '\cmd.exe', '\powershell.exe', '\pwsh.exe', '\wscript.exe', '\cscript.exe', '\mshta.exe', '\rundll32.exe',
      '\regsvr32.exe', '\lsass.exe',
    ]
  condition: child
---
title: Windows was set to expose passwords
id: 7bc5b9ea-a2ae-4644-88b9-3836e6d1ac76
description: >-
  The setting keeps passwords in memory as plain text, removes the protection of LSASS, or has it dumped when it
  exits.
author: Casework
level: high
tags: [attack.credential-access, attack.defense-impairment, attack.t1003.001, attack.t1112]
falsepositives: [An old application that needs digest authentication]
logsource: {product: windows, category: setting_change}
detection:
  exposed:
    Setting|re|i:
      - 'UseLogonCredential.*\b(0x0*)?1\b'
      - '\\Lsa\b.*RunAsPPL\b.*\b(0x)?0+\b'
      - '(SilentProcessExit|LocalDumps)\\lsass\.exe|\\lsass\.exe\b.*GlobalFlag'
  condition: exposed
---
title: A library was registered to see passwords at logon
id: 6c53947f-8b54-4e83-afad-bbc15c62ac12
description: Security packages, password filters and network providers are given each password as plain text.
author: Casework
level: medium
tags: [attack.credential-access, attack.persistence, attack.t1547.005, attack.t1556.002, attack.t1556.008]
falsepositives: [Installation of a password policy or VPN product]
logsource: {product: windows, category: setting_change}
detection:
  package:
    Setting|re|i: '\\Control\\Lsa\b.*(Security|Authentication|Notification) Packages|\\Services\\[^\\]+\\NetworkProvider\b.*ProviderPath|\\NTDS\b.*(LsaDbExtPt|DirectoryServiceExtPt)'
  usual:
    Image|endswith: ['\lsass.exe', '\services.exe', '\msiexec.exe', '\poqexec.exe', '\TiWorker.exe', '\svchost.exe']
  usual_provider:
    Setting|endswith: ['\ntlanman.dll', '\p9np.dll', '\drprov.dll', '\davclnt.dll']
  condition: package and not 1 of usual*
---
title: LSASS loaded an unsigned library
id: b64c39ae-c08d-4899-a9be-446bad73b6c5
description: An unsigned library in LSASS can capture passwords.
author: Casework
level: medium
tags: [attack.credential-access, attack.persistence, attack.t1547.005]
falsepositives: [An unsigned smart card driver or password filter]
logsource: {product: windows, category: image_load}
detection:
  load:
    Image|endswith: '\lsass.exe'
    Signed: false
  condition: load
