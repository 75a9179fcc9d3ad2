A command looked at the machine or its network:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\whoami.exe', CommandLine: 'whoami /all'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\net.exe', CommandLine: 'net user a /add'}

Several discovery commands were run in a few minutes:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\net.exe', CommandLine: 'net user u{n}', User: a, times: 5}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\whoami.exe', CommandLine: whoami, User: a, times: 5}

A command listed the administrators or trusts of the domain:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\net.exe', CommandLine: 'net group "Domain Admins" /domain'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\nltest.exe', CommandLine: 'nltest /sc_query:corp'}

The domain was mapped with a tool such as BloodHound:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\a.exe', CommandLine: a.exe --CollectionMethods All}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\a.exe', CommandLine: a.exe -c all}

The results of a domain collector were written:
  match:
    - {EventID: 11, TargetFilename: 'C:\t\20260101010101_users.json'}
  miss:
    - {EventID: 11, TargetFilename: 'C:\t\users.json'}

A user read the list of the domain's administrators:
  match:
    - {EventID: 4661, Channel: Security, ObjectType: SAM_GROUP, ObjectName: S-1-5-21-1-512, SubjectUserName: bob}
  miss:
    - {EventID: 4661, Channel: Security, ObjectType: SAM_GROUP, ObjectName: S-1-5-21-1-513, SubjectUserName: bob}

The members of a local group were listed by a script or from afar:
  match:
    - {EventID: 4799, Channel: Security, CallerProcessName: 'C:\Windows\System32\net1.exe', SubjectUserName: bob}
  miss:
    - {EventID: 4799, Channel: Security, CallerProcessName: 'C:\Windows\System32\VSSVC.exe', SubjectUserName: bob}

One client questioned a machine through several named pipes:
  match:
    - - {EventID: 5145, Channel: Security, ShareName: 'IPC$', IpAddress: '10.0.0.9', RelativeTargetName: samr}
      - {EventID: 5145, Channel: Security, ShareName: 'IPC$', IpAddress: '10.0.0.9', RelativeTargetName: srvsvc}
      - {EventID: 5145, Channel: Security, ShareName: 'IPC$', IpAddress: '10.0.0.9', RelativeTargetName: winreg}
      - {EventID: 5145, Channel: Security, ShareName: 'IPC$', IpAddress: '10.0.0.9', RelativeTargetName: wkssvc}
  miss:
    - {EventID: 5145, Channel: Security, ShareName: 'IPC$', IpAddress: '10.0.0.9', RelativeTargetName: srvsvc, times: 4}

An unusual program talked to a domain controller's services:
  match:
    - {EventID: 3, Initiated: true, DestinationPort: 389, Image: 'C:\Users\a\Desktop\a.exe'}
  miss:
    - {EventID: 3, Initiated: true, DestinationPort: 88, Image: 'C:\Windows\System32\lsass.exe'}

A network scanner was run on Windows:
  match:
    - {EventID: 1, Image: 'C:\t\nmap.exe', CommandLine: 'C:\t\nmap.exe 10.0.0.0/24'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\ping.exe', CommandLine: ping 10.0.0.1}
