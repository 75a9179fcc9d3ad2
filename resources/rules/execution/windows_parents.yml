title: A document started a shell or a script
id: b07e7c1e-bd8a-4989-839b-d623fd5caa89
description: An Office program or a reader started something that runs commands, as a macro or an exploit does.
author: Casework
level: high
tags: [attack.execution, attack.initial-access, attack.t1059, attack.t1204.002, attack.t1566.001]
falsepositives: [A macro or add-in of the organisation]
logsource: {product: windows, category: process_creation}
detection:
  document:
    ParentImage|endswith: [
      '\winword.exe', '\excel.exe', '\powerpnt.exe', '\outlook.exe', '\onenote.exe', '\msaccess.exe', '\mspub.exe',
      '\visio.exe', '\acrord32.exe', '\acrobat.exe', '\foxitpdfreader.exe', '\wordpad.exe',
    ]
  shell:
    Image|endswith: [
      '\cmd.exe', '\powershell.exe', '\pwsh.exe', '\wscript.exe', '\cscript.exe', '\mshta.exe', '\rundll32.exe',
      '\regsvr32.exe', '\certutil.exe', '\bitsadmin.exe', '\wmic.exe', '\schtasks.exe', '\msbuild.exe', '\msdt.exe',
      '\curl.exe', '\forfiles.exe', '\installutil.exe', '\regasm.exe', '\hh.exe', '\scriptrunner.exe',
    ]
  dropped:
    Image|re|i: '(\\(users\\public|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing|fonts))\\|(\\(te?mp|programdata|appdata|roaming|appdata\\local|downloads|desktop|documents)|%(te?mp|appdata|public|programdata)%)\\[^\\]+\.\w+("|\s|,|$))'
  equation:
    ParentImage|endswith: '\eqnedt32.exe'
  usual:
    CommandLine|contains: [
      'shell32.dll,Control_RunDLL', PhotoViewer.dll, '\spool\DRIVERS\', printui, 'shell32.dll,OpenAs_RunDLL',
      davclnt.dll, SHCreateLocalServerRunDll,
    ]
  condition: ((document and (shell or dropped)) or equation) and not usual
---
title: A Windows web or database server started a shell
id: 9d720f17-d3d4-4e40-8813-ab03e47a4c8f
description: A server that runs commands may hold a web shell or have been exploited.
author: Casework
level: high
tags: [attack.execution, attack.persistence, attack.t1059, attack.t1505.003, attack.t1190]
falsepositives: [An application or a database job that calls a script]
logsource: {product: windows, category: process_creation}
detection:
  server:
    ParentImage|re|i: '\\(w3wp|httpd|nginx|php-cgi|tomcat\d*|sqlservr|UMWorkerProcess|ws_tomcatservice)\.exe$'
    Image|endswith: [
      '\cmd.exe', '\powershell.exe', '\pwsh.exe', '\wscript.exe', '\cscript.exe', '\mshta.exe', '\rundll32.exe',
      '\regsvr32.exe', '\whoami.exe', '\net.exe', '\net1.exe', '\certutil.exe', '\bitsadmin.exe', '\nltest.exe',
      '\systeminfo.exe',
    ]
  condition: server
---
title: A system program that starts no shells started one
id: ce406a54-99b3-4153-baf2-270f8639df01
description: >-
  The parent has no reason to run commands, so it may have been exploited, injected into or named as a false parent.
author: Casework
level: medium
tags: [attack.execution, attack.privilege-escalation, attack.t1059, attack.t1068]
falsepositives: [Printer drivers and logon scripts]
logsource: {product: windows, category: process_creation}
detection:
  odd:
    ParentImage|endswith: [
      '\spoolsv.exe', '\winlogon.exe', '\wininit.exe', '\smss.exe', '\csrss.exe', '\SearchIndexer.exe',
      '\SearchProtocolHost.exe', '\notepad.exe', '\calc.exe', '\mspaint.exe', '\hh.exe', '\dns.exe', '\wuauclt.exe',
      '\usoclient.exe', '\werfault.exe', '\wermgr.exe', '\sethc.exe', '\utilman.exe', '\osk.exe', '\taskhost.exe',
      '\RuntimeBroker.exe',
    ]
    Image|endswith: [
      '\cmd.exe', '\powershell.exe', '\pwsh.exe', '\wscript.exe', '\cscript.exe', '\mshta.exe', '\whoami.exe',
    ]
  condition: odd
---
title: A script host started a shell or a dropped program
id: 6382f448-f84e-4929-a9fb-9e6f316c4ba9
description: A script, or a program that runs code for others, went on to start PowerShell or a similar program.
author: Casework
level: medium
tags: [attack.execution, attack.t1059.005, attack.t1059.007, attack.t1218]
falsepositives: [Logon scripts and installers]
logsource: {product: windows, category: process_creation}
detection:
  script:
    ParentImage|endswith: ['\wscript.exe', '\cscript.exe']
    Image|endswith: [
      '\powershell.exe', '\pwsh.exe', '\mshta.exe', '\rundll32.exe', '\regsvr32.exe', '\certutil.exe',
      '\bitsadmin.exe', '\schtasks.exe',
    ]
  proxy:
    ParentImage|endswith: [
      '\mshta.exe', '\regsvr32.exe', '\wmic.exe', '\installutil.exe', '\regasm.exe', '\regsvcs.exe', '\odbcconf.exe',
    ]
    Image|endswith: [
      '\cmd.exe', '\powershell.exe', '\pwsh.exe', '\wscript.exe', '\cscript.exe', '\mshta.exe', '\rundll32.exe',
      '\schtasks.exe', '\calc.exe',
    ]
  library:
    ParentImage|endswith: '\rundll32.exe'
    Image|endswith: [
      '\powershell.exe', '\pwsh.exe', '\wscript.exe', '\cscript.exe', '\mshta.exe', '\whoami.exe', '\calc.exe',
    ]
  usual:
    ParentCommandLine|contains: [
      '\SysVol\', '\netlogon\', '\Program Files', '\Windows\CCM', zzzzInvokeManagedCustomAction,
    ]
  condition: (script or proxy or library) and not usual
---
title: A script was run from a download or a temporary folder
id: b6ce02f2-2af2-4278-a12a-5af712544678
description: >-
  Windows Script Host ran a file from where mail attachments and downloads land, or a file of another type as a
  script.
author: Casework
level: medium
tags: [attack.execution, attack.t1059.005, attack.t1059.007, attack.t1204.002]
falsepositives: [Installers]
logsource: {product: windows, category: process_creation}
detection:
  host:
    Image|endswith: ['\wscript.exe', '\cscript.exe']
  place:
    CommandLine|re|i: '(\\(users\\public|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing|fonts))\\|(\\(te?mp|programdata|appdata|roaming|appdata\\local|downloads|desktop|documents)|%(te?mp|appdata|public|programdata)%)\\[^\\]+\.\w+("|\s|,|$))|\\(temp\d_|rar\$|7z\w+\\|content\.outlook|inetcache)|\.(jse|vbe)\b|//?e:(jscript|vbscript)'
  condition: host and place
---
title: A program ran from a folder that is not meant for programs
casework_titles:
  present: A program was present in a folder that is not meant for programs
id: 54380053-bf0c-49b2-b287-2ae47881bba0
description: Intruders keep their tools in folders that anyone can write to and no one looks in.
author: Casework
level: medium
tags: [attack.execution, attack.stealth, attack.t1204.002, attack.t1036]
falsepositives: [Badly behaved installers]
logsource: {product: windows, category: process_creation}
detection:
  place:
    Image|re|i: '\\(users\\(public|default)|perflogs|\$recycle\.bin|recyclers?(\.bin)?|windows\\(tasks|debug|tracing|fonts|help|addins|cursors|media|system32\\(tasks|spool\\drivers\\color)))\\|:\\programdata\\[^\\]+$|\\appdata\\(roaming\\|local\\)?[^\\]+$'
  condition: place
---
title: A program ran from a download or a temporary folder
id: 45bd08f7-2022-4f2f-b019-a76070d57e2d
description: The program lay directly in a folder for downloads or temporary files.
author: Casework
level: low
tags: [attack.execution, attack.t1204.002]
falsepositives: [Installers and portable programs]
logsource: {product: windows, category: process_creation}
detection:
  place:
    Image|re|i: '\\(downloads|desktop|te?mp)\\[^\\]+$'
  condition: place
---
title: SQL Server was set to run system commands
id: c94cea50-3b1a-4ff2-b276-ba2afc1cfc97
description: An option was switched on, or a procedure was called, that lets a database login run programs.
author: Casework
level: high
tags: [attack.execution, attack.persistence, attack.t1505.001, attack.t1059]
falsepositives: [A database job that needs it]
logsource: {product: windows, service: application}
detection:
  option:
    EventID: 15457
    Data|re|i: 'xp_cmdshell|Ole Automation|clr enabled'
    param3: 1
  audit:
    EventID: 33205
    Data|re|i: 'xp_cmdshell|sp_oacreate|sp_procoption'
  condition: option or audit
---
title: SQL Server refused or recorded a sensitive operation
id: 7126ddfe-65ce-4ad9-8a3d-c1be5bbd5b7b
description: >-
  A login tried to run system commands while that was switched off, became a system administrator, or changed the
  auditing.
author: Casework
level: medium
tags: [attack.execution, attack.persistence, attack.t1505.001, attack.t1098]
falsepositives: [A database administrator]
logsource: {product: windows, service: application}
detection:
  blocked:
    EventID: 15281
    Data|contains: [xp_cmdshell, Ole Automation]
  audit:
    EventID: 33205
    Data|re|i: 'statement:.*(sysadmin.*add member|sp_addsrvrolemember|(alter|drop) (server|database) audit|alter login \W?sa\W.*enable)'
  condition: blocked or audit
---
title: Defender found malware
id: 058ddf11-cfce-491c-a683-9081e66dd5cf
description: Microsoft Defender named a threat. That does not say whether the file had run, or was then removed.
author: Casework
level: high
tags: [attack.execution, attack.t1204.002]
falsepositives: ['A test file, or a tool of an administrator']
logsource: {product: windows, service: windefend}
detection:
  found:
    EventID: [1006, 1015, 1116, 1117, 1119]
  usual:
    ThreatName|startswith: PUA
  condition: found and not usual
---
title: Defender flagged unwanted software or a risky action
id: be615239-ec84-4dd8-867e-e0cdba16eb76
description: >-
  Defender found a potentially unwanted program, or one of its rules for reducing the attack surface blocked an
  action.
author: Casework
level: medium
tags: [attack.execution, attack.t1204.002]
falsepositives: ['Bundled installers, and software that inspects other processes']
logsource: {product: windows, service: windefend}
detection:
  unwanted:
    EventID: 1116
    ThreatName|startswith: PUA
  blocked:
    EventID: 1121
  condition: unwanted or blocked
