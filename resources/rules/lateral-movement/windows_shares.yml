title: A program or script was written to an administrative share
id: 2b3b2ece-4340-4714-8f82-d61f9bbb8b30
description: >-
  A file that can be run was copied to this machine from another, or the output of a remote shell was collected.
author: Casework
level: high
tags: [attack.lateral-movement, attack.t1570, attack.t1021.002]
falsepositives: [Deployment tools]
logsource: {product: windows, service: security}
detection:
  share:
    EventID: 5145
    ShareName|re|i: '\\(admin|[a-z])\$$'
  # The bit 0x2 is the right to write.
  file:
    RelativeTargetName|re|i: '\.(exe|dll|bat|cmd|ps1|vbs|hta|scr)$'
    AccessMask|re|i: '[2367abef]$'
  output:
    RelativeTargetName|re|i: '(^|\\)__(output|\d{5,}[\d.]*)$|^system32\\[a-z]{8}\.tmp$'
  usual:
    SubjectUserName|endswith: '$'
  condition: share and (file or output) and not usual
---
title: Services or tasks were controlled from another machine
id: 0e0ccbc8-e13c-4641-885b-0726e4fd627b
description: >-
  A user opened the pipe of the service manager, the scheduler, the domain's key service or a tool like PsExec.
author: Casework
level: medium
tags: [attack.lateral-movement, attack.execution, attack.t1021.002, attack.t1569.002, attack.t1053.005]
falsepositives: [Administrators and monitoring tools]
logsource: {product: windows, service: security}
detection:
  pipe:
    EventID: 5145
    ShareName|endswith: 'IPC$'
    RelativeTargetName|re|i: '^(svcctl|atsvc|protected_storage|psexesvc|remcom_\w+)$|-std(in|out|err)$'
  usual:
    SubjectUserName|endswith: '$'
  condition: pipe and not usual
---
title: A command copied to or mounted an administrative share
id: e4a6dfab-52a1-499e-b072-2234e05cee1a
description: The command reaches the system disk of another machine, or shares a whole disk of this one.
author: Casework
level: medium
tags: [attack.lateral-movement, attack.t1021.002, attack.t1570]
falsepositives: [Administrators and deployment scripts]
logsource: {product: windows, category: any_command}
detection:
  share:
    CommandLine|re|i: '(\b(copy|xcopy|robocopy|move|copy-item|New-PSDrive|New-SmbMapping)\b|\bnet1?(\.exe)?"?\s+use\s).*\\\\[^\\\s]+\\(admin|c)\$|\bnet1?(\.exe)?"?\s+share\s+\S+=[a-z]:\\?(\s|$)'
  condition: share
---
title: A program arrived over SMB or remote desktop
id: c5a7a016-9852-46b9-8c4c-03fc28108149
description: >-
  The kernel, which writes for clients of a share, put a program in a system folder, or one was started from a
  client's disk.
author: Casework
level: medium
tags: [attack.lateral-movement, attack.t1570]
falsepositives: [Deployment tools]
logsource: {product: windows, category: file_event}
detection:
  written:
    Image: System
    TargetFilename|re|i: '^[a-z]:\\(windows\\(system32\\|temp\\)?|programdata\\|users\\public\\)[^\\]+\.(exe|dll|bat|ps1|vbs)$'
  client:
    TargetFilename|re|i: '^\\\\tsclient\\.*\\Startup\\'
  condition: written or client
---
title: A logon was made with other credentials for the network
id: 4c6d5a18-7bba-4546-b14a-3c9bdde2cbed
description: >-
  The session keeps its local identity but presents another to other machines. Passing a stolen hash looks like this.
author: Casework
level: medium
tags: [attack.lateral-movement, attack.stealth, attack.t1550.002, attack.t1134.003]
falsepositives: ['Administrators who use runas with /netonly']
logsource: {product: windows, service: security}
detection:
  logon:
    EventID: 4624
    LogonType: 9
    LogonProcessName|startswith: seclogo
  condition: logon
---
title: The built-in administrator logged on over the network with NTLM
id: a933227d-4532-4f33-bd31-c0e4ed9db94c
description: A hash of this account often opens many machines.
author: Casework
level: low
tags: [attack.lateral-movement, attack.t1550.002, attack.t1078.003]
falsepositives: [Scanners and old deployment tools]
logsource: {product: windows, service: security}
detection:
  logon:
    EventID: 4624
    LogonType: 3
    AuthenticationPackageName: NTLM
    TargetUserSid|endswith: '-500'
  condition: logon
