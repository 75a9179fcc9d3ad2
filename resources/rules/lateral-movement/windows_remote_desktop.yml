title: Remote desktop was reached from a public address
id: b2b4e567-0a97-4790-8f14-a870b03d7d4f
description: Remote desktop is open to an outside address, and accepted an account from it.
author: Casework
level: medium
tags: [attack.lateral-movement, attack.initial-access, attack.t1133, attack.t1021.001]
falsepositives: [Staff who work from home with no VPN]
logsource: {product: casework}
detection:
  session:
    method: remote desktop
    source_ip|exists: true
  usual_inside:
    source_ip|cidr: [
      '0.0.0.0/8', '10.0.0.0/8', '100.64.0.0/10', '127.0.0.0/8', '169.254.0.0/16', '172.16.0.0/12', '192.168.0.0/16',
      '224.0.0.0/3', '::/127', 'fc00::/7', 'fe80::/10', 'ff00::/8',
    ]
  usual_refused:
    outcome: failure
  usual_end:
    action: [logout, disconnect]
  condition: session and not 1 of usual*
---
title: Remote desktop was reached through a tunnel
id: 7dc9c6e5-5d06-4323-aec3-8215f7622898
description: The session came from the machine itself, so a program on it passed the connection on.
author: Casework
level: high
tags: [attack.lateral-movement, attack.command-and-control, attack.t1021.001, attack.t1572]
falsepositives: [A gateway or SSH tunnel of the administrators]
logsource: {product: casework}
detection:
  session:
    method: remote desktop
  loopback:
    source_ip: ['127.0.0.1', '::1']
    event_type: [1149, 21, 25]
  logon:
    event_type: 4624
    source_ip: ['127.0.0.1', '::1']
  connection:
    action: connection
    dest_port: 3389
    dest_ip|cidr: ['127.0.0.0/8', '::1/128']
    platform: windows
  condition: (session and (loopback or logon)) or connection
---
title: Remote desktop was switched on or loosened
id: 2cc0410d-8f1a-4d68-bc4b-1a345675601f
description: >-
  The setting allows remote desktop, moves its port, drops its first authentication or lets sessions be watched.
author: Casework
level: medium
tags: [attack.lateral-movement, attack.defense-impairment, attack.t1021.001, attack.t1112]
falsepositives: [Administrators]
logsource: {product: windows, category: setting_change}
detection:
  allowed:
    Setting|re|i:
      - '\b(fDenyTSConnections|RDP-Tcp\b.*UserAuthentication|fSingleSessionPerUser)\b.*\b(0x)?0+\b'
      - 'RDP-Tcp\b.*PortNumber|\\Terminal Services\b.*\bShadow\b.*\b(0x0*)?[24]\b|\\TermService\\Parameters\b.*ServiceDll.*rdpwrap'
  usual:
    Setting|re|i: 'PortNumber.*\b(3389|0x0*d3d)\b'
  condition: allowed and not usual
---
title: The desktop session of another user was taken over
id: 0b598316-7629-4d55-a927-add2217d8675
description: The command connects to or watches a session without the password or consent of its owner.
author: Casework
level: high
tags: [attack.lateral-movement, attack.t1563.002]
falsepositives: [Support staff]
logsource: {product: windows, category: any_command}
detection:
  session:
    CommandLine|re|i: '\btscon(\.exe)?"?\s+\d+\s+/dest:|\bmstsc(\.exe)?"?\s+.*/shadow:.*/noconsentprompt'
  condition: session
