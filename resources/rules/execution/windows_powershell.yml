title: PowerShell ran an encoded command
casework_titles:
  autostart: An encoded PowerShell command is set to start automatically
id: 1ee89351-4c53-4e91-8035-d551a62629ed
description: The command was given in Base64, which hides it from a reader.
author: Casework
level: medium
tags: [attack.execution, attack.stealth, attack.t1059.001, attack.t1027]
falsepositives: [Management tools such as Ansible and Configuration Manager]
logsource: {product: windows, category: any_command}
detection:
  encoded:
    CommandLine|re|i: '(powershell|pwsh).*\s[-/–](ec?|en[a-z]*)\s+["'']?[a-z0-9+/]{16}'
  usual:
    ParentImage|endswith: ['\CcmExec.exe', '\gc_worker.exe', '\Code.exe']
  # An entry that starts automatically has no parent.
  kept:
    Action: autostart
  condition: encoded and (kept or not usual)
---
title: PowerShell ran code that it downloaded
casework_titles:
  autostart: PowerShell is set to download code and run it automatically
id: 0e131cb9-d651-44ef-9727-03b3491c9bd9
description: Text from the network was run as code, without being saved to a file.
author: Casework
level: high
tags: [attack.execution, attack.command-and-control, attack.t1059.001, attack.t1105]
falsepositives: [The install command of a package manager]
logsource: {product: windows, category: any_command}
detection:
  fetch:
    CommandLine|re|i:
      - '\b(iex|invoke-expression)\b.*(download(string|data)|\b(iwr|irm|curl|wget|invoke-webrequest|invoke-restmethod)\b|responsetext)'
      - '(download(string|data)|\b(iwr|irm|curl|wget|invoke-webrequest|invoke-restmethod)\b|responsetext).*[|;]\s*(iex|invoke-expression)\b'
  encoded:
    CommandLine|wide|base64offset|contains: [
      DownloadString, downloadstring, DownloadData, 'IEX (', 'IEX(', 'iex(', 'iex (',
    ]
  usual:
    CommandLine|contains: ['chocolatey.org/install.ps1', get.scoop.sh]
  condition: (fetch or encoded) and not usual
---
title: An obfuscated command was run
id: 733b84c6-4b9d-4253-8e1c-9db4f303e291
description: >-
  The command builds its own text from pieces, characters or compressed data, so that it cannot be read or searched.
author: Casework
level: high
tags: [attack.execution, attack.stealth, attack.t1027.010, attack.t1059.001, attack.t1140]
falsepositives: [Packed scripts of a few vendors]
logsource: {product: windows, category: any_command}
detection:
  decoded:
    CommandLine|re|i:
      - '\b(iex|invoke-expression|scriptblock\]::create)\b.*(frombase64string|-bxor|(gzip|deflate)stream|\[char\[?\]?\]|\b(gp|get-itemproperty)\s)|(frombase64string|-bxor).*\|\s*(iex|invoke-expression)\b'
      - '\bpythonw?\d*\.exe.*\s-c\s.*exec\(.*b64decode'
  pieces:
    CommandLine|re|i:
      - '(\[char\]\s*(0x)?\w+\s*\+\s*){5}|(\{\d+\}){4}["'']\s*-f\s*[''"]|\$(shellid|pshome|env:comspec)\[\d+|(\w[''"]\s*\+\s*[''"]\w{1,3}){4}|verbosepreference.*\[1,\s*3\]|FromBase64String\(\W+H4sI'
      - '(\^[a-z]{1,2}){4}|(%\w+:~-?\d+,\d+%){3}|(`[cdg-mopqsw-z][a-z]{0,3}){3}'
  condition: decoded or pieces
---
title: PowerShell was started hidden with its checks off
id: 6127bfed-b221-4920-857e-7b0d14f9de5c
description: >-
  PowerShell was given the short switches that attack tools use, asked for its old unlogged version, or ran a hidden
  script from a user's folder.
author: Casework
level: medium
tags: [attack.execution, attack.stealth, attack.t1059.001, attack.t1564.003]
falsepositives: [Scheduled scripts of administrators]
logsource: {product: windows, category: process_creation}
detection:
  shell:
    Image|endswith: ['\powershell.exe', '\pwsh.exe']
  hidden:
    CommandLine|re|i: '\s[-/]w[a-z]*\s+(h[a-z]*|1)\b'
  terse:
    CommandLine|re|i: '\s[-/](nop|noni|sta|ep|exec)\s|(\\(users\\public|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing|fonts))\\|(\\(te?mp|programdata|appdata|roaming|appdata\\local|downloads|desktop|documents)|%(te?mp|appdata|public|programdata)%)\\[^\\]+\.\w+("|\s|,|$))'
  old:
    CommandLine|re|i: '\s-v(ersion)?\s+2(\.0)?(\s|$)'
  condition: shell and ((hidden and terse) or old)
---
title: Functions of an attack framework ran in PowerShell
id: cf45a0e5-999c-4c4a-95c5-015e7abb6656
description: The script uses the commands of PowerSploit, Empire, Nishang or a similar toolkit.
author: Casework
level: high
tags: [attack.execution, attack.t1059.001]
falsepositives: [An approved security test]
logsource: {product: windows, category: any_command}
detection:
  kit:
    CommandLine|re|i:
      - '\bInvoke-(AllChecks|PrivescCheck|Empire|PowerShellTcp\w*|PsExec|SMBExec|WMIExec|TheHash|DCOM|BypassUAC|\w+Bypass|Obfuscation|ServiceAbuse|Portscan|Phant0m|Nightmare|WinPwn|Sharp\w+|DomainPasswordSpray|CredentialInjection|PsUaCme|WmiCommand)\b'
      - '\b(Get-(ModifiableService\w*|UnquotedService|ServiceUnquoted|VaultCredential|TimedScreenshot|RegistryAutoLogon)|Write-HijackDll|Add-(DomainObjectAcl|ObjectAcl|Persistence)|Install-SSP|New-MachineAccount|powercat)\b|/(PowerSploit|nishang|WinPwn)/'
  condition: kit
---
title: PowerShell ran inside another program
id: 3878d027-fe94-4dbb-8341-4bea058a11c7
description: >-
  The PowerShell engine was loaded by a program that is not a known host of it, which avoids controls on
  powershell.exe.
author: Casework
level: medium
tags: [attack.execution, attack.stealth, attack.t1059.001, attack.t1055]
falsepositives: [Management software outside its usual folder]
logsource: {product: windows, category: image_load}
detection:
  engine:
    ImageLoaded|re|i: '\\System\.Management\.Automation(\.ni)?\.dll$'
  usual:
    Image|re|i: '\\program files|\\windows\\(ccm|adws|microsoft\.net)\\|\\windowsazure\\|\\(powershell|powershell_ise|pwsh|wsmprovhost|sdiagnhost|servermanager|dsac|mmc|wmiprvse|w3wp|winrshost|msiexec|runscripthelper|choco|compattelrunner)\.exe$'
  condition: engine and not usual
