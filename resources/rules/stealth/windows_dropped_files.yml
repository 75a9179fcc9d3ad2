title: A document or a Windows utility wrote a program
id: db118283-fcc1-4ec7-8f0e-588c0a166563
description: Office, a script host or a utility that can fetch and decode files wrote something that can be run.
author: Casework
level: medium
tags: [attack.stealth, attack.command-and-control, attack.t1105, attack.t1204.002, attack.t1218]
falsepositives: [Scripts that install software]
logsource: {product: windows, category: file_event}
detection:
  written:
    TargetFilename|endswith: ['.exe', '.dll', '.scr', '.hta', '.vbs', '.vbe', '.bat', '.ps1', '.sct', '.xll']
    Image|endswith: [
      '\winword.exe', '\excel.exe', '\powerpnt.exe', '\onenote.exe', '\eqnedt32.exe', '\acrord32.exe', '\mshta.exe',
      '\wscript.exe', '\cscript.exe', '\certutil.exe', '\certoc.exe', '\esentutl.exe', '\regsvr32.exe', '\finger.exe',
      '\hh.exe', '\desktopimgdownldr.exe',
    ]
  usual:
    TargetFilename|contains: ['\assembly\', '\__PSScriptPolicyTest', '\Program Files']
  condition: written and not usual
---
title: A program was written under a false name or to a hiding place
id: a6fc99f8-0a44-4825-8943-ba26367edbef
description: >-
  The file imitates a document or a part of Windows, or lies in a stream or a folder that is not meant for programs.
author: Casework
level: medium
tags: [attack.stealth, attack.t1036.005, attack.t1036.007, attack.t1036.002, attack.t1564.004]
falsepositives: [Badly behaved installers]
logsource: {product: windows, category: file_event}
detection:
  disguised:
    TargetFilename|re|i: '\.(docx?|xlsx?|pdf|rtf|txt|jpg|png)[\s_]*\.(exe|scr|hta|vbs|js|bat|lnk)$|\x{202E}|\.\w+:\w+\.(exe|dll|vbs|js|ps1)$'
  place:
    TargetFilename|re|i: '\\(users\\public|perflogs|recyclers?(\.bin)?|windows\\(tasks|debug|tracing|fonts|help)|spool\\drivers\\color)\\[^\\]+\.(exe|dll|scr|bat|ps1|vbs|hta)$'
  system:
    TargetFilename|re|i: '(\\(users|programdata|te?mp|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing))\\.*|:\\)\b(svchost|lsass|csrss|smss|winlogon|wininit|spoolsv|rundll32|bitsadmin|certutil)\.exe$'
  usual:
    TargetFilename|contains: ['\Recent\', '\WinSxS\', '\Windows\System32\svchost', '\Containers\', '\windowsfilter\']
  condition: (disguised or place or system) and not usual
---
title: A script or a user's program wrote a library among the system's
id: 98d75f8f-b886-4802-acbf-979c70e9d3cc
description: A library or accessibility program in a system folder is loaded with high rights.
author: Casework
level: medium
tags: [attack.stealth, attack.persistence, attack.privilege-escalation, attack.t1574.001, attack.t1546.008]
falsepositives: [Old installers]
logsource: {product: windows, category: file_event}
detection:
  written:
    TargetFilename|re|i: '^[a-z]:\\windows\\(system32|syswow64)\\((wbem|sysprep|oobe|migwiz)\\)?([^\\]+\.dll|(sethc|utilman|osk|magnify|narrator)\.exe)$'
    Image|re|i: '\\(cmd|powershell|pwsh|[wc]script|dllhost|wusa|xcopy|rundll32)\.exe$|(\\(users\\public|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing|fonts))\\|(\\(te?mp|programdata|appdata|roaming|appdata\\local|downloads|desktop|documents)|%(te?mp|appdata|public|programdata)%)\\[^\\]+\.\w+("|\s|,|$))'
  usual:
    Image|contains: [setup, install, update, '.tmp']
  condition: written and not usual
---
title: Code was stored in the registry
id: 853cddae-9f27-4b41-9b9b-5aa0da28eb31
description: A registry value holds an encoded program or a script, which leaves no file to scan.
author: Casework
level: medium
tags: [attack.stealth, attack.t1027.011, attack.t1112]
falsepositives: [Software that stores its scripts there]
logsource: {product: windows, category: registry_set}
detection:
  code:
    Details|re: '^(TVqQAAMAAAAE|4[dD]5[aA]9000)|(?i:FromBase64String|\biex\s*\(|javascript:.*ActiveXObject)'
  condition: code
---
title: A scheduled task was hidden, or a malware scanner unregistered
id: bd795f1a-3f4d-4a7c-9198-aad12708d231
description: >-
  A program other than the system's own deleted the value that makes a task visible, or the key of a scanner of
  scripts.
author: Casework
level: high
tags: [attack.stealth, attack.defense-impairment, attack.t1564, attack.t1053.005, attack.t1685]
falsepositives: [Removal of a security product]
logsource: {product: windows, category: registry_delete}
detection:
  task:
    TargetObject|re|i: '\\TaskCache\\Tree\\.*\\(SD|Index)$'
  scanner:
    TargetObject|contains: '\AMSI\Providers\{'
  usual:
    Image|re|i: '\\(svchost|msiexec|MsMpEng|TiWorker)\.exe$|\\Program Files'
  condition: (task or scanner) and not usual
