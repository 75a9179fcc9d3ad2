title: A Windows utility downloaded a file
casework_titles:
  autostart: A Windows utility is set to download a file automatically
id: 3e3457d3-24b4-4a3b-a41e-d1b03fc49665
description: A program that is meant for something else was used to fetch a file, which avoids the checks of a browser.
author: Casework
level: high
tags: [attack.command-and-control, attack.t1105, attack.t1197]
falsepositives: [Old scripts of administrators]
logsource: {product: windows, category: any_command}
detection:
  fetch:
    CommandLine|re|i:
      - 'certutil.*[-/](urlcache|verifyctl).*(https?|ftp):|bitsadmin.*/(transfer|addfile)\s|mpcmdrun.*-downloadfile|desktopimgdownldr.*lockscreenurl|certreq.*-post\s|\bfinger(\.exe)?"?\s+\S+@'
      - '\b(certoc|imewdbld|configsecuritypolicy|msohtmed|mspub|presentationhost|protocolhandler|installutil|ieexec|xwizard)(\.exe)?"?\s+.*https?://|\b(expand|extrac32|esentutl|replace|makecab|findstr)(\.exe)?"?\s+.*\\\\[^\\]+@(ssl|\d+)\\'
  condition: fetch
---
title: A script downloaded a file
casework_titles:
  autostart: A script that downloads a file is set to start automatically
id: d8640384-6b59-4386-a6fd-280045562d90
description: >-
  PowerShell or curl fetched a program or script, fetched from a bare address, or used the calls that download cradles
  use.
author: Casework
level: medium
tags: [attack.command-and-control, attack.execution, attack.t1105, attack.t1059.001]
falsepositives: [Installation scripts]
logsource: {product: windows, category: any_command}
detection:
  fetch:
    CommandLine|re|i:
      - '\.Download(String|File|Data)(Async)?\s*\(|Start-BitsTransfer\s.*https?:'
      - '\b(iwr|irm|curl\.exe|invoke-webrequest|invoke-restmethod)\b.*https?://\S+\.(exe|dll|ps1|bat|vbs|hta|scr)\b'
  windows:
    CommandLine|re|i:
      - '\b(curl|wget)\b.*https?://.*\s(-o|--output|-outfile)\s+"?([a-z]:\\|%\w+%|\$env:)\S*\.(exe|dll|ps1|bat|vbs|hta)\b'
      - '\bcurl\b.*\.(exe|dll|ps1|vbs|hta)\b.*https?://\d+\.\d+\.\d+\.\d+[:/]|\bcurl\b.*https?://\d+\.\d+\.\d+\.\d+[:/]\S*\.(exe|dll|ps1|vbs|hta)\b'
  usual:
    CommandLine|contains: chocolatey
  condition: (fetch or windows) and not usual
---
title: BITS fetched a file from an unusual place
id: b670f523-f66b-4637-b341-42944580ab85
description: >-
  The job was made with bitsadmin or PowerShell, or fetches a script, or fetches from a bare public address or a site
  for sharing files.
author: Casework
level: medium
tags: [attack.command-and-control, attack.persistence, attack.t1197, attack.t1105]
falsepositives: [Scripts of administrators]
logsource: {product: windows, service: bits-client}
detection:
  made:
    EventID: 3
    processPath|endswith: ['\bitsadmin.exe', '\powershell.exe', '\pwsh.exe']
  fetch:
    EventID: 59
    url|re|i: '\.(ps1|bat|vbs|hta|scr|sct)$|^https?://[\d.]+(:\d+)?/[^/]*$|githubusercontent\.com|pastebin\.com|cdn\.discordapp\.com|transfer\.sh|ngrok'
  named:
    EventID: 59
    name: BITS Transfer
  condition: made or fetch or named
---
title: A Windows program that needs no network connected to the internet
id: 6d71fe6a-baaa-42b7-ba10-921b7173a7fa
description: Such a program connects out when it fetches a payload, or holds injected code.
author: Casework
level: medium
tags: [attack.command-and-control, attack.stealth, attack.t1071, attack.t1218]
falsepositives: ['Scripts of administrators, and checks of certificates']
logsource: {product: windows, category: network_connection}
detection:
  out:
    Initiated: true
    Image|endswith: [
      '\regsvr32.exe', '\mshta.exe', '\wscript.exe', '\cscript.exe', '\certutil.exe', '\cmstp.exe', '\msbuild.exe',
      '\installutil.exe', '\regasm.exe', '\regsvcs.exe', '\notepad.exe', '\calc.exe', '\mspaint.exe', '\wmic.exe',
      '\hh.exe', '\odbcconf.exe', '\eqnedt32.exe', '\msxsl.exe',
    ]
    DestinationIp|exists: true
  usual:
    DestinationIp|cidr: [
      '0.0.0.0/8', '10.0.0.0/8', '100.64.0.0/10', '127.0.0.0/8', '169.254.0.0/16', '172.16.0.0/12', '192.168.0.0/16',
      '224.0.0.0/3', '::/127', 'fc00::/7', 'fe80::/10', 'ff00::/8',
    ]
  condition: out and not usual
---
title: A shell or a downloaded program connected to the internet
id: 3ae17ec6-a49f-41aa-8f72-ea6a68ed407f
description: PowerShell, rundll32 or a program in a temporary place connected to a public address.
author: Casework
level: low
tags: [attack.command-and-control, attack.t1071]
falsepositives: [Installers and scripts]
logsource: {product: windows, category: network_connection}
detection:
  out:
    Initiated: true
    Image|re|i: '\\(powershell|pwsh|rundll32)\.exe$|(\\(users\\public|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing|fonts))\\|(\\(te?mp|programdata|appdata|roaming|appdata\\local|downloads|desktop|documents)|%(te?mp|appdata|public|programdata)%)\\[^\\]+\.\w+("|\s|,|$))'
    DestinationIp|exists: true
  usual:
    DestinationIp|cidr: [
      '0.0.0.0/8', '10.0.0.0/8', '100.64.0.0/10', '127.0.0.0/8', '169.254.0.0/16', '172.16.0.0/12', '192.168.0.0/16',
      '224.0.0.0/3', '::/127', 'fc00::/7', 'fe80::/10', 'ff00::/8',
    ]
  condition: out and not usual
---
title: A Windows shell was connected to the network
casework_titles:
  autostart: A Windows shell is set to connect to the network automatically
id: c0ac956f-1df7-4698-9c3a-7ca6f108f128
description: The command gives whoever is at the other end of a connection a shell.
author: Casework
level: high
tags: [attack.command-and-control, attack.execution, attack.t1059.001, attack.t1059.003, attack.t1095]
falsepositives: [None are known]
logsource: {product: windows, category: any_command}
detection:
  shell:
    CommandLine|re|i: '(?s)Sockets\.TCP(Client|Listener).*GetStream.*\b(iex|invoke-expression)\b|\s-(e|c|-exec)\s+"?(\S*\\)?(cmd|powershell)(\.exe)?"?(\s+[\d.]+\s+\d+)?\s*$'
  usual:
    CommandLine|re|i: '(psexec|paexec|runas)'
  condition: shell and not usual
---
title: A tunnel or port proxy was set up on Windows
casework_titles:
  autostart: A tunnel is set to start automatically on Windows
id: 296bee1e-8c2e-4abb-a13d-01c85d1f866f
description: The command passes connections through this machine, or opens it to a tunnelling service.
author: Casework
level: medium
tags: [attack.command-and-control, attack.lateral-movement, attack.t1572, attack.t1090.001]
falsepositives: [Developers and administrators]
logsource: {product: windows, category: any_command}
detection:
  tunnel:
    CommandLine|re|i:
      - 'portproxy\s+(add|set)|netsh.*\sp\w*\s+a\w*\s+v4|\\PortProxy\\v4tov4|\bngrok(\.exe)?"?\s+(tcp|http|start|authtoken)|\bcloudflared(\.exe)?"?\s+tunnel|\sclient\s.*\sR:(socks|\d)|\bcode(\.exe)?"?\s+tunnel|\b(tor|frpc|ligolo|htran|3proxy)\.exe'
      - '\s-[RL]\s*\S*:(3389|445|5985)\b|\b(plink|ssh\.exe).*\s-R\s'
  condition: tunnel
---
title: A port proxy was written to the registry
id: 5f827817-2736-4485-84a2-59856e9c7d2e
description: Windows will pass the connections to one of its ports on to another machine.
author: Casework
level: medium
tags: [attack.command-and-control, attack.t1090.001]
falsepositives: [Developers who use WSL or containers]
logsource: {product: windows, category: registry_event}
detection:
  proxy:
    TargetObject|contains: '\PortProxy\v4tov'
  condition: proxy
---
title: A named pipe of an attack framework was used
id: 39b6ef38-7551-433d-ad34-b5cb93271829
description: The name is one that Cobalt Strike, Covenant or a credential dumper uses by default.
author: Casework
level: high
tags: [attack.command-and-control, attack.t1071, attack.t1055]
falsepositives: [An approved security test]
logsource: {product: windows, category: pipe_created}
detection:
  pipe:
    PipeName|re|i: '^\\(MSSE-\d+-server|postex_(ssh_)?[0-9a-f]{4}|msagent_[0-9a-f]{2,4}|status_[0-9a-f]{2}|gruntsvc|lsadump|cachedump|wceservicepipe|meterpreter\w*)$'
  condition: pipe
---
title: A remote control program was installed as a service
id: 4d04b2bd-7ee0-499c-9ee9-5f8ae4315ae9
description: Intruders install ordinary remote support software to keep their access.
author: Casework
level: medium
tags: [attack.command-and-control, attack.persistence, attack.t1219.002]
falsepositives: ['The organisation''s own support tool']
logsource: {product: casework, category: service_install}
detection:
  tool:
    command|contains: [
      AnyDesk, ScreenConnect, AteraAgent, Splashtop, RustDesk, MeshAgent, tacticalrmm, NetSupport, rutserv, Ammyy,
      tvnserver,
    ]
  condition: tool
