title: A script or a file in an odd place was set to run at logon
id: 56472af4-a0bb-42ee-a504-a5e3d9b58b85
description: A Run key names a script host, or a file in a temporary or public folder.
author: Casework
level: medium
tags: [attack.persistence, attack.t1547.001]
falsepositives: [Installers that finish after a restart]
logsource: {product: windows, category: setting_change}
detection:
  run:
    Setting|re|i: '\\CurrentVersion\\(Policies\\Explorer\\)?Run(Once|OnceEx|Services)?\b'
  script:
    Setting|re|i: '\b(powershell|pwsh|mshta|[wc]script|regsvr32|cmd(\.exe)?"?\s+/[ck])\b|\.(vbs|vbe|js|hta|ps1|bat|cmd|scr)\b|https?://|(\\(users\\public|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing|fonts))\\|(\\(te?mp|programdata|appdata|roaming|appdata\\local|downloads|desktop|documents)|%(te?mp|appdata|public|programdata)%)\\[^\\]+\.\w+("|\s|,|$))|\\Explorer\\Run\b|RunOnceEx\\'
  by_hand:
    Image|endswith: [
      '\reg.exe', '\powershell.exe', '\pwsh.exe', '\wscript.exe', '\cscript.exe', '\mshta.exe', '\winword.exe',
      '\excel.exe', '\wmiprvse.exe',
    ]
  by_command:
    Setting|re|i: '\breg(\.exe)?"?\s+add\s|-itemproperty\s'
  usual:
    Setting|re|i: '\\Microsoft\\OneDrive\\|\\Microsoft OneDrive\\|\\Package Cache\\'
  condition: run and (script or by_hand or by_command) and not usual
---
title: A program was set to run at logon
id: 07c2b58f-12bb-4f2f-85dc-315acf5bb33b
description: A value was written under a Run key.
author: Casework
level: low
tags: [attack.persistence, attack.t1547.001]
falsepositives: [Many ordinary programs]
logsource: {product: windows, category: registry_set}
detection:
  run:
    TargetObject|contains: '\CurrentVersion\Run\'
  condition: run
---
title: A script or program was put where it runs by itself
id: 1d3b99cb-b93d-43ce-8331-2afb63dd55c2
description: A file was written to a Startup folder, a PowerShell profile or a folder that Office loads.
author: Casework
level: medium
tags: [attack.persistence, attack.t1547.001, attack.t1546.013, attack.t1137]
falsepositives: [A user who sets up their own tools]
logsource: {product: windows, category: file_event}
detection:
  place:
    TargetFilename|re|i: '\\Programs\\Startup\\[^\\]+\.(exe|dll|vbs|vbe|js|jse|wsf|hta|ps1|bat|cmd|scr|jar|url|pif)$|PowerShell\\(v1\.0\\)?[\w.]*profile\.ps1$|\\(Word\\Startup|XLSTART)\\[^\\~]+\.(wll|xll|dotm|xlam?|xlsm)$|\\VbaProject\.OTM$'
  link:
    TargetFilename|re|i: '\\Programs\\Startup\\[^\\]+\.lnk$'
    Image|re|i: '\\(powershell|cmd|[wc]script|mshta|rundll32|winword|excel|mstsc)\.exe$|^system$'
  usual:
    Image|endswith: ['\msiexec.exe', '\TiWorker.exe']
  condition: (place or link) and not usual
---
title: A debugger was set to run in place of a program
id: 5009821f-4c78-4ed7-a290-10adc4957e76
description: >-
  Windows will start the named program whenever another starts or exits. For an accessibility program, that gives a
  shell at the logon screen.
author: Casework
level: high
tags: [attack.persistence, attack.privilege-escalation, attack.t1546.012, attack.t1546.008]
falsepositives: ['Developers, and tools that replace Task Manager']
logsource: {product: windows, category: setting_change}
detection:
  hook:
    Setting|re|i: 'Image File Execution Options\\.*\b(Debugger|VerifierDlls)\b|SilentProcessExit\\.*MonitorProcess'
  usual:
    Setting|contains: [vsjitdebugger, procexp, '(Empty)']
  condition: hook and not usual
---
title: An accessibility program was replaced
id: 6f053b44-c4a4-416d-bc91-d87eaa9b9b1a
description: These programs can be started from the logon screen, so a shell in their place needs no password.
author: Casework
level: high
tags: [attack.persistence, attack.privilege-escalation, attack.t1546.008]
falsepositives: [A recovery of a lost password]
logsource: {product: windows, category: any_command}
detection:
  replace:
    CommandLine|re|i: '\b(copy|move|ren|mklink|takeown|icacls|copy-item)\b.*\b(sethc|utilman|osk|narrator|magnify|displayswitch|atbroker)\.exe|\\?(cmd|powershell)\.exe"?\s+"?(\S*\\)?(sethc|utilman)\.exe'
  condition: replace
---
title: A part of the logon or start of Windows was redirected
id: 11b9629c-8c60-4a91-a936-36f5079b03b1
description: A setting was changed that makes Windows or Office load a library or run a program by itself.
author: Casework
level: medium
tags: [attack.persistence, attack.privilege-escalation, attack.t1547.004, attack.t1546.010, attack.t1546.009, attack.t1037.001, attack.t1546.007, attack.t1546.002, attack.t1547.003, attack.t1574.012, attack.t1137.002]
falsepositives: ['Installation of drivers, kiosks and monitoring agents']
logsource: {product: windows, category: setting_change}
detection:
  hook:
    Setting|re|i:
      - '\\Winlogon\W+(/v\s+|-name\s+)?"?(Shell|Userinit|Taskman|Notify\\\w+\\DllName)\b|\bAppInit_DLLs\b.*\.dll|\\AppCertDlls\b|UserInitMprLogonScript|\\CurrentVersion\\Windows\\(Load|Run)\s+\S'
      - '\\Microsoft\\NetSh\b.*\.dll|\\TimeProviders\\.*DllName|\bCOR(ECLR)?_PROFILER|\\Office test\\|ServerLevelPluginDll|\\Command Processor\b.*AutoRun|\\Outlook\\WebView\\.*URL|AutodialDLL'
      - 'SCRNSAVE\.EXE.*(\\(users|programdata|te?mp|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing))\\|\.exe\b)|\\Active Setup\\.*StubPath.*(\\(users|programdata|te?mp|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing))\\|powershell)|\\TelemetryController\\.*Command|Shell Folders\b.*Startup\b|\\Session Manager\b.*BootExecute|\\(Terminal Server|RDP-Tcp)\b.*\b(InitialProgram|StartupPrograms)\W+\w|\\Accessibility\\ATs\\.*StartExe'
  usual:
    Setting|re|i: '\\Shell (explorer|sihost)\.exe$|\\Userinit \S*userinit\.exe,?$|\\Start Menu\\Programs\\Startup$|w32time\.dll|vmictimeprovider\.dll|\(Empty\)$|autocheck autochk \*$|BootExecute Binary Data|StartupPrograms rdpclip$|\\system32\\rasadhlp\.dll$'
  usual_installer:
    Image|endswith: ['\TiWorker.exe', '\poqexec.exe', '\msiexec.exe']
  condition: hook and not 1 of usual*
---
title: A COM class or file type was pointed at other code
id: d222d767-f685-4a33-889b-bc0418f03d80
description: Programs that use the class, or open that type of file, will run a script or a file from an odd place.
author: Casework
level: medium
tags: [attack.persistence, attack.privilege-escalation, attack.t1546.015, attack.t1546.001]
falsepositives: [Programs that install for one user]
logsource: {product: windows, category: setting_change}
detection:
  class:
    Setting|re|i: '\\CLSID\\\{.*\\((Inproc|Local)Server32\b.*((\\(users\\public|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing|fonts))\\|(\\(te?mp|programdata|appdata|roaming|appdata\\local|downloads|desktop|documents)|%(te?mp|appdata|public|programdata)%)\\[^\\]+\.\w+("|\s|,|$))|scrobj\.dll|powershell|cmd\.exe)|ScriptletURL)|(_|\\software\\)Classes\\CLSID\\\{.*\\TreatAs\b'
  type:
    Setting|re|i: '\\(txt|exe|bat|html?)file\\shell\\open\\command.*(\\(users|programdata|te?mp|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing))\\|powershell|cmd\.exe|\.(vbs|bat)\b)'
  usual:
    Image|endswith: ['\msiexec.exe', '\TiWorker.exe', '\OfficeClickToRun.exe']
  condition: (class or type) and not usual
---
title: A compatibility database was installed
id: dbf58723-7573-4a19-9a6e-fde9507f824e
description: A shim database can put a library into a program each time that it starts.
author: Casework
level: medium
tags: [attack.persistence, attack.privilege-escalation, attack.t1546.011]
falsepositives: [Fixes for old applications]
logsource: {product: windows, category: process_creation}
detection:
  shim:
    Image|endswith: '\sdbinst.exe'
    CommandLine|contains: '.sdb'
  usual:
    CommandLine|contains: '\Program Files'
  condition: shim and not usual
---
title: A permanent WMI subscription was made
id: 311fed75-7218-442f-a7d3-caf2dc14f3be
description: WMI will run a command or script whenever an event occurs, with nothing in the usual startup places.
author: Casework
level: high
tags: [attack.persistence, attack.t1546.003]
falsepositives: [Management software of hardware vendors]
logsource: {product: windows}
detection:
  sysmon:
    Provider_Name: Microsoft-Windows-Sysmon
    EventID: [20, 21]
    Operation: [Created, Modified]
  activity:
    Provider_Name: Microsoft-Windows-WMI-Activity
    EventID: 5861
  usual:
    Consumer|contains: [SCM Event Log Consumer, BVTConsumer]
  usual_name:
    Name|contains: [SCM Event Log Consumer, BVTConsumer]
  condition: (sysmon or activity) and not 1 of usual*
---
title: A command made WMI or BITS run a program later
id: 69ef3eca-1a74-43bb-8cf5-71f72997447f
description: The command creates a consumer of WMI events, or gives a transfer job a program to run.
author: Casework
level: medium
tags: [attack.persistence, attack.t1546.003, attack.t1197]
falsepositives: [Management software]
logsource: {product: windows, category: any_command}
detection:
  later:
    CommandLine|re|i: '(create|set-wmiinstance|new-ciminstance).*(CommandLine|ActiveScript)EventConsumer|(CommandLine|ActiveScript)EventConsumer.*\bcreate\b|/SetNotifyCmdLine|\bmofcomp(\.exe)?"?\s+.*\\(users|programdata|te?mp|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing))\\'
  condition: later
---
title: A script was written to the folder of a web server
id: 5e7a23ab-51a4-40f1-9727-7ab2657d1ab2
description: >-
  The server itself, a database or a shell wrote a page that runs code, as happens when a web shell is placed.
author: Casework
level: high
tags: [attack.persistence, attack.t1505.003]
falsepositives: [Deployment of a site by script]
logsource: {product: windows, category: file_event}
detection:
  page:
    TargetFilename|re|i: '\\(wwwroot|htdocs|webapps|HttpProxy|ClientAccess|LAYOUTS)\\.*\.(aspx?|ashx|asmx|php|jspx?)$'
    Image|endswith: [
      '\w3wp.exe', '\cmd.exe', '\powershell.exe', '\sqlservr.exe', '\certutil.exe', '\httpd.exe', '\xcopy.exe',
      '\MSExchangeMailboxReplication.exe', '\UMWorkerProcess.exe',
    ]
  condition: page
