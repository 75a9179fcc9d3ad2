title: A program started a thread in another process
id: 7ed2e081-a1eb-4e6f-9782-378f1faf957a
description: >-
  The thread starts in memory that belongs to no file, loads a library, or comes from a script host or a user's
  folder.
author: Casework
level: medium
tags: [attack.privilege-escalation, attack.stealth, attack.t1055]
falsepositives: ['Debuggers, security software and accessibility tools']
logsource: {product: windows, category: create_remote_thread}
detection:
  unbacked:
    StartModule: [null, '-']
    StartAddress|exists: true
  library:
    StartFunction|startswith: LoadLibrary
  host:
    SourceImage|endswith: [
      '\cmd.exe', '\powershell.exe', '\pwsh.exe', '\wscript.exe', '\cscript.exe', '\mshta.exe', '\rundll32.exe',
      '\regsvr32.exe', '\winword.exe', '\excel.exe', '\msbuild.exe', '\wmic.exe',
    ]
  writable:
    SourceImage|re|i: '\\(users|programdata|te?mp|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing))\\'
  usual:
    SourceImage|re|i: '^[a-z]:\\(windows\\system32\\(csrss|wininit|services|svchost|winlogon|dwm|wbem\\wmiprvse)\.exe|programdata\\microsoft\\windows defender|program files.*\\(vmware|windows defender))|^system$'
  usual_console:
    StartFunction: [CtrlRoutine, EtwpNotificationThread, DbgUiRemoteBreakin]
  condition: (unbacked or library or host or writable) and not 1 of usual*
---
title: Code with no file opened another process to write to it
id: 742b05bf-4356-46a9-b135-3950a078bf12
description: >-
  The call came straight from memory that belongs to no library, and asked for full control of another process.
author: Casework
level: medium
tags: [attack.privilege-escalation, attack.stealth, attack.t1055]
falsepositives: [Software that compiles code as it runs]
logsource: {product: windows, category: process_access}
detection:
  direct:
    CallTrace|re|i: '^(C:\\Windows\\\w+\\(ntdll|kernelbase|kernel32|wow64\w*)\.dll\+\w+\|)*UNKNOWN\('
    GrantedAccess: ['0x1fffff', '0x1f3fff', '0x1f1fff', '0x1f0fff', '0x143a', '0x147a', '0x43a']
  usual:
    SourceImage|contains: ['\Program Files', '\Windows Defender\']
  usual_self:
    SourceImage|fieldref: TargetImage
  condition: direct and not 1 of usual*
---
title: The image of a running process was replaced
id: bef66ce5-c743-4cfe-b8b0-630e7ab66db6
description: What runs in the process is not what is in its file.
author: Casework
level: medium
tags: [attack.privilege-escalation, attack.stealth, attack.t1055.012]
falsepositives: [Browsers and programs that update themselves]
logsource: {product: windows, category: process_tampering}
detection:
  replaced:
    Type: Image is replaced
  usual:
    Image|contains: ['\Program Files', '\AppData\Local\Programs\', '\AppData\Local\Microsoft\', '\wbem\WMIADAP.exe']
  condition: replaced and not usual
---
title: A host program ran with no arguments
id: b61e9eba-1ffe-4a19-bbaf-a53359901c22
description: These programs do nothing without arguments, so they are started this way to hold injected code.
author: Casework
level: medium
tags: [attack.privilege-escalation, attack.stealth, attack.t1055.012]
falsepositives: [Someone who starts the program by mistake]
logsource: {product: windows, category: process_creation}
detection:
  empty:
    CommandLine|re|i: '^"?([a-z]:\\[^"\s]*\\)?(rundll32|regsvr32|dllhost|werfault|regasm|regsvcs|installutil)(\.exe)?"?\s*$'
  condition: empty
---
title: A script ran code in memory
id: ce3e4a1d-9706-4baf-ba48-ee49313bd025
description: >-
  The script allocates executable memory and starts it, or loads a program from bytes that it has decoded or fetched.
author: Casework
level: high
tags: [attack.privilege-escalation, attack.execution, attack.stealth, attack.t1055, attack.t1620, attack.t1059.001]
falsepositives: [Tools of developers]
logsource: {product: windows, category: any_command}
detection:
  memory:
    CommandLine|re|i:
      - '(?s)VirtualAlloc.*(CreateThread|CreateRemoteThread|WriteProcessMemory|GetDelegateForFunctionPointer)|GetDelegateForFunctionPointer.*VirtualAlloc'
      - 'Assembly\]::Load\(.*(FromBase64String|DownloadData|ReadAllBytes)|\bInvoke-(Shellcode|ReflectivePEInjection|DllInjection|PSInject|TokenManipulation)\b'
      - '\s/INJECTRUNNING\s'
  condition: memory
