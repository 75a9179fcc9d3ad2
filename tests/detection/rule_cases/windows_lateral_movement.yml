A tool like PsExec ran a command:
  match:
    - {EventID: 7045, Channel: System, ServiceName: PSEXESVC, ImagePath: '%SystemRoot%\PSEXESVC.exe'}
  miss:
    - {EventID: 7045, Channel: System, ServiceName: a, ImagePath: '%SystemRoot%\System32\a.exe'}

The pipes of a remote execution tool were used:
  match:
    - {EventID: 17, PipeName: '\svc-PC1-1234-stdin'}
  miss:
    - {EventID: 17, PipeName: '\srvsvc'}

A command was run on another machine:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\wmic.exe', CommandLine: 'wmic /node:10.0.0.2 process call create a.exe'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\wmic.exe', CommandLine: 'wmic /node:10.0.0.2 os get caption'}

A remote shell wrote its output to an administrative share:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\cmd.exe', CommandLine: 'cmd.exe /Q /c whoami 1> \\127.0.0.1\ADMIN$\__1 2>&1'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\cmd.exe', CommandLine: 'cmd.exe /c dir \\fs\c$\x'}

WMI started a shell:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\cmd.exe', CommandLine: 'cmd.exe /c a', ParentImage: 'C:\Windows\System32\wmiprvse.exe'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\WerFault.exe', CommandLine: WerFault.exe, ParentImage: 'C:\Windows\System32\wmiprvse.exe'}

A program was started through WinRM:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\whoami.exe', CommandLine: whoami, ParentImage: 'C:\Windows\System32\wsmprovhost.exe'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\conhost.exe', CommandLine: conhost.exe, ParentImage: 'C:\Windows\System32\wsmprovhost.exe'}

A remote PowerShell session began:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\wsmprovhost.exe', CommandLine: wsmprovhost.exe -Embedding}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\powershell.exe', CommandLine: powershell.exe}

A program was started through DCOM:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\cmd.exe', ParentImage: 'C:\Windows\System32\mmc.exe', ParentCommandLine: mmc.exe -Embedding}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\cmd.exe', ParentImage: 'C:\Windows\System32\mmc.exe', ParentCommandLine: mmc.exe dsa.msc}

The service manager started a shell:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\cmd.exe', CommandLine: 'cmd.exe /c a', ParentImage: 'C:\Windows\System32\services.exe'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\powershell.exe', CommandLine: 'powershell.exe -NoProfile -File C:\Scripts\a.ps1', ParentImage: 'C:\Windows\System32\services.exe'}
    - {EventID: 1, Image: 'C:\Windows\System32\svchost.exe', CommandLine: svchost.exe -k a, ParentImage: 'C:\Windows\System32\services.exe'}

A network logon installed a service or a task:
  match:
    - - {EventID: 4624, Channel: Security, LogonType: 3, TargetUserName: a, TargetLogonId: '0x51'}
      - {EventID: 4697, Channel: Security, SubjectLogonId: '0x51'}
  miss:
    - - {EventID: 4624, Channel: Security, LogonType: 3, TargetUserName: a, TargetLogonId: '0x51'}
      - {EventID: 4697, Channel: Security, SubjectLogonId: '0x52'}

A service was installed just after a network logon:
  match:
    - - {EventID: 4624, Channel: Security, LogonType: 3, TargetUserName: a, IpAddress: '10.0.0.9'}
      - {EventID: 7045, Channel: System, ImagePath: 'C:\Windows\a.exe'}
  miss:
    - - {EventID: 4624, Channel: Security, LogonType: 3, TargetUserName: a, IpAddress: '10.0.0.9'}
      - {EventID: 7045, Channel: System, ImagePath: 'C:\Windows\a.exe', at: 60}

A program or script was written to an administrative share:
  match:
    - {EventID: 5145, Channel: Security, ShareName: '\\*\ADMIN$', RelativeTargetName: a.exe, AccessMask: '0x120196'}
  miss:
    - {EventID: 5145, Channel: Security, ShareName: '\\*\ADMIN$', RelativeTargetName: a.exe, AccessMask: '0x120089'}

Services or tasks were controlled from another machine:
  match:
    - {EventID: 5145, Channel: Security, ShareName: '\\*\IPC$', RelativeTargetName: svcctl, SubjectUserName: bob}
  miss:
    - {EventID: 5145, Channel: Security, ShareName: '\\*\IPC$', RelativeTargetName: srvsvc, SubjectUserName: bob}

A command copied to or mounted an administrative share:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\net.exe', CommandLine: 'net use \\10.0.0.2\C$ /user:a b'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\net.exe', CommandLine: 'net use x: \\fs\team'}

A program arrived over SMB or remote desktop:
  match:
    - {EventID: 11, Image: System, TargetFilename: 'C:\Windows\a.exe'}
  miss:
    - {EventID: 11, Image: System, TargetFilename: 'C:\Shares\a.exe'}

A logon was made with other credentials for the network:
  match:
    - {EventID: 4624, Channel: Security, LogonType: 9, LogonProcessName: seclogo}
  miss:
    - {EventID: 4624, Channel: Security, LogonType: 2, LogonProcessName: seclogo}

The built-in administrator logged on over the network with NTLM:
  match:
    - {EventID: 4624, Channel: Security, LogonType: 3, AuthenticationPackageName: NTLM, TargetUserSid: S-1-5-21-1-500}
  miss:
    - {EventID: 4624, Channel: Security, LogonType: 3, AuthenticationPackageName: NTLM, TargetUserSid: S-1-5-21-1-1500}

Remote desktop was reached from a public address:
  match:
    - {EventID: 1149, Channel: 'Microsoft-Windows-TerminalServices-RemoteConnectionManager/Operational', Param1: a, Param3: '203.0.113.5'}
    - {EventID: 4624, Channel: Security, LogonType: 10, IpAddress: '203.0.113.5'}
  miss:
    - {EventID: 4624, Channel: Security, LogonType: 10, IpAddress: '10.0.0.5'}

Remote desktop was reached through a tunnel:
  match:
    - {EventID: 4624, Channel: Security, LogonType: 10, IpAddress: '127.0.0.1'}
    - {EventID: 3, DestinationIp: '127.0.0.1', DestinationPort: 3389}
  miss:
    - {EventID: 4624, Channel: Security, LogonType: 2, IpAddress: '127.0.0.1'}

Remote desktop was switched on or loosened:
  match:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKLM\System\CurrentControlSet\Control\Terminal Server\fDenyTSConnections', Details: 'DWORD (0x00000000)'}
  miss:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKLM\System\CurrentControlSet\Control\Terminal Server\fDenyTSConnections', Details: 'DWORD (0x00000001)'}

The desktop session of another user was taken over:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\tscon.exe', CommandLine: 'tscon 2 /dest:rdp-tcp#1'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\mstsc.exe', CommandLine: 'mstsc /v:server'}
