A registry key that bypasses User Account Control was set:
  match:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKU\S-1-5-21-1_Classes\ms-settings\shell\open\command\(Default)', Details: cmd.exe}
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKU\S-1-5-21-1\Environment\windir', Details: 'cmd /c x &'}
  miss:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKU\S-1-5-21-1\Environment\TEMP', Details: '%SystemRoot%\Temp'}

A program that elevates without asking started another:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\cmd.exe', CommandLine: cmd.exe, ParentImage: 'C:\Windows\System32\fodhelper.exe'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\mmc.exe', CommandLine: mmc.exe eventvwr.msc, ParentImage: 'C:\Windows\System32\eventvwr.exe'}

A system folder was imitated or written to without a prompt:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\cmd.exe', CommandLine: 'cmd /c "C:\Windows \System32\winsat.exe"'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\wusa.exe', CommandLine: 'wusa update.msu /quiet'}

User Account Control was weakened:
  match:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKLM\SOFTWARE\Microsoft\Windows\CurrentVersion\Policies\System\EnableLUA', Details: 'DWORD (0x00000000)'}
  miss:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKLM\SOFTWARE\Microsoft\Windows\CurrentVersion\Policies\System\EnableLUA', Details: 'DWORD (0x00000001)'}

A named pipe was set up to steal a token:
  match:
    - {EventID: 17, PipeName: '\a1\pipe\spoolss'}
  miss:
    - {EventID: 17, PipeName: '\spoolss'}

A command wrote to a pipe to become SYSTEM:
  match:
    - {EventID: 7045, Channel: System, ServiceName: a, ImagePath: 'cmd.exe /c echo abc > \\.\pipe\abc'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\cmd.exe', CommandLine: 'cmd /c echo abc > out.txt'}

An account with fewer rights started a shell as SYSTEM:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\cmd.exe', User: 'NT AUTHORITY\SYSTEM', ParentUser: 'NT AUTHORITY\NETWORK SERVICE'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\cmd.exe', User: 'NT AUTHORITY\SYSTEM', ParentUser: 'NT AUTHORITY\SYSTEM'}

An interactive shell or whoami ran as SYSTEM:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\whoami.exe', User: 'NT AUTHORITY\SYSTEM'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\cmd.exe', CommandLine: 'cmd.exe /c a.bat', User: 'NT AUTHORITY\SYSTEM'}

The print spooler was given a library to load:
  match:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKLM\System\CurrentControlSet\Control\Print\Monitors\x\Driver', Details: a.dll}
  miss:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKLM\System\CurrentControlSet\Control\Print\Monitors\x\Ports\Name', Details: a}

A ticket was relayed to log on to the same machine:
  match:
    - {EventID: 4624, Channel: Security, LogonType: 3, AuthenticationPackageName: Kerberos, IpAddress: '127.0.0.1', TargetUserSid: S-1-5-21-1-500, IpPort: 50000}
  miss:
    - {EventID: 4624, Channel: Security, LogonType: 3, AuthenticationPackageName: Kerberos, IpAddress: '10.0.0.1', TargetUserSid: S-1-5-21-1-500}

A computer account was renamed to look like a user or a controller:
  match:
    - {EventID: 4781, Channel: Security, OldTargetUserName: 'PC$', NewTargetUserName: DC1}
  miss:
    - {EventID: 4781, Channel: Security, OldTargetUserName: 'PC$', NewTargetUserName: 'PC2$'}

An account was given a right that leads to SYSTEM:
  match:
    - {EventID: 4704, Channel: Security, PrivilegeList: SeDebugPrivilege, TargetSid: S-1-5-21-1-1104}
  miss:
    - {EventID: 4704, Channel: Security, PrivilegeList: SeDebugPrivilege, TargetSid: S-1-5-32-544}

A program started a thread in another process:
  match:
    - {EventID: 8, SourceImage: 'C:\x\a.exe', TargetImage: 'C:\Windows\explorer.exe', StartModule: '-', StartAddress: '0x1000'}
  miss:
    - {EventID: 8, SourceImage: 'C:\Windows\System32\csrss.exe', StartAddress: '0x1000', StartFunction: CtrlRoutine}

Code with no file opened another process to write to it:
  match:
    - {EventID: 10, SourceImage: 'C:\a.exe', TargetImage: 'C:\b.exe', GrantedAccess: '0x1F3FFF', CallTrace: 'C:\Windows\SYSTEM32\ntdll.dll+1|C:\Windows\System32\KERNELBASE.dll+2|UNKNOWN(01)'}
  miss:
    - {EventID: 10, SourceImage: 'C:\a.exe', TargetImage: 'C:\b.exe', GrantedAccess: '0x1F3FFF', CallTrace: 'C:\Windows\SYSTEM32\ntdll.dll+1|C:\a.exe+2'}

The image of a running process was replaced:
  match:
    - {EventID: 25, Type: Image is replaced, Image: 'C:\Windows\System32\svchost.exe'}
  miss:
    - {EventID: 25, Type: Image is replaced, Image: 'C:\Program Files\Mozilla Firefox\firefox.exe'}

A host program ran with no arguments:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\rundll32.exe', CommandLine: rundll32.exe}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\rundll32.exe', CommandLine: 'rundll32.exe shell32.dll,Control_RunDLL'}

A script ran code in memory:
  match:
    - {EventID: 4104, Channel: 'Microsoft-Windows-PowerShell/Operational', ScriptBlockText: '[Reflection.Assembly]::Load([Convert]::FromBase64String($a))'}
  miss:
    - {EventID: 4104, Channel: 'Microsoft-Windows-PowerShell/Operational', ScriptBlockText: '[Reflection.Assembly]::LoadWithPartialName(''System.Web'')'}
