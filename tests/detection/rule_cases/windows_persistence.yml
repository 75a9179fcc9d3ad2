A script or a file in an odd place was set to run at logon:
  match:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKU\S-1-5-21-1\Software\Microsoft\Windows\CurrentVersion\Run\a', Details: 'C:\Users\Public\a.exe'}
    - {EventID: 1, Image: 'C:\Windows\System32\reg.exe', CommandLine: 'reg add HKCU\Software\Microsoft\Windows\CurrentVersion\Run /v a /d C:\x\a.exe'}
  miss:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKLM\Software\Microsoft\Windows\CurrentVersion\Run\a', Details: 'C:\Program Files\V\a.exe'}

A program was set to run at logon:
  match:
    - {EventID: 13, TargetObject: 'HKLM\Software\Microsoft\Windows\CurrentVersion\Run\a'}
  miss:
    - {EventID: 13, TargetObject: 'HKLM\Software\Microsoft\Windows\CurrentVersion\RunMRU\a'}

A script or program was put where it runs by itself:
  match:
    - {EventID: 11, TargetFilename: 'C:\Users\a\Start Menu\Programs\Startup\a.vbs'}
  miss:
    - {EventID: 11, TargetFilename: 'C:\Users\a\Start Menu\Programs\Startup\desktop.ini'}

A debugger was set to run in place of a program:
  match:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKLM\SOFTWARE\Microsoft\Windows NT\CurrentVersion\Image File Execution Options\sethc.exe\Debugger', Details: cmd.exe}
  miss:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKLM\SOFTWARE\Microsoft\Windows NT\CurrentVersion\Image File Execution Options\a.exe\MitigationOptions', Details: 'DWORD (0x00000001)'}

An accessibility program was replaced:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\cmd.exe', CommandLine: 'cmd /c copy /y cmd.exe C:\Windows\System32\sethc.exe'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\sethc.exe', CommandLine: sethc.exe 211}

A part of the logon or start of Windows was redirected:
  match:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKLM\SOFTWARE\Microsoft\Windows NT\CurrentVersion\Winlogon\Shell', Details: 'explorer.exe, a.exe'}
  miss:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKLM\SOFTWARE\Microsoft\Windows NT\CurrentVersion\Winlogon\Shell', Details: explorer.exe}

A COM class or file type was pointed at other code:
  match:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKU\S-1-5-21-1_Classes\CLSID\{1}\InprocServer32\(Default)', Details: 'C:\Users\a\AppData\Roaming\a.dll'}
  miss:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKU\S-1-5-21-1_Classes\CLSID\{1}\InprocServer32\(Default)', Details: 'C:\Users\a\AppData\Local\Microsoft\OneDrive\1\a.dll'}

A compatibility database was installed:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\sdbinst.exe', CommandLine: 'sdbinst.exe -q C:\t\a.sdb'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\sdbinst.exe', CommandLine: sdbinst.exe -m -bg}

A permanent WMI subscription was made:
  match:
    - {EventID: 5861, Channel: 'Microsoft-Windows-WMI-Activity/Operational', CONSUMER: 'CommandLineEventConsumer="a"'}
    - {EventID: 20, Operation: Created, Name: a}
  miss:
    - {EventID: 5861, Channel: 'Microsoft-Windows-WMI-Activity/Operational', CONSUMER: 'NTEventLogEventConsumer="SCM Event Log Consumer"'}

A command made WMI or BITS run a program later:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\bitsadmin.exe', CommandLine: 'bitsadmin /SetNotifyCmdLine a C:\a.exe NULL'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\bitsadmin.exe', CommandLine: 'bitsadmin /list'}

A script was written to the folder of a web server:
  match:
    - {EventID: 11, Image: 'C:\Windows\w3wp.exe', TargetFilename: 'C:\inetpub\wwwroot\a.aspx'}
  miss:
    - {EventID: 11, Image: 'C:\Windows\w3wp.exe', TargetFilename: 'C:\inetpub\wwwroot\a.png'}

A service was installed to run a shell:
  match:
    - {EventID: 7045, Channel: System, ServiceName: a, ImagePath: '%COMSPEC% /Q /c echo x'}
  miss:
    - {EventID: 7045, Channel: System, ServiceName: a, ImagePath: 'C:\Program Files\V\a.exe'}

A service was installed from a place that users can write to:
  match:
    - {EventID: 7045, Channel: System, ServiceName: a, ImagePath: 'C:\Users\a\a.exe'}
  miss:
    - {EventID: 7045, Channel: System, ServiceName: a, ImagePath: 'C:\ProgramData\Microsoft\Windows Defender\a.sys'}

A Windows service was installed:
  match:
    - {EventID: 7045, Channel: System, ServiceName: a, ImagePath: 'C:\a.exe'}
  miss:
    - {EventID: 7036, Channel: System, param1: a}

A service was created or redirected by command:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\sc.exe', CommandLine: 'sc.exe create a binPath= C:\a.exe'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\sc.exe', CommandLine: 'sc.exe create a binPath= "C:\Program Files\V\a.exe"'}

The program of a service was changed in the registry:
  match:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKLM\System\CurrentControlSet\Services\a\ImagePath', Details: 'cmd.exe /c a'}
  miss:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKLM\System\CurrentControlSet\Services\a\ImagePath', Details: 'C:\Windows\System32\svchost.exe -k a'}

A task was scheduled to run a script or a file in an odd place:
  match:
    - {EventID: 4698, Channel: Security, TaskName: '\a', TaskContent: '<Exec><Command>cmd.exe</Command><Arguments>/c a</Arguments></Exec>'}
  miss:
    - {EventID: 4698, Channel: Security, TaskName: '\a', TaskContent: '<Exec><Command>C:\Program Files\V\a.exe</Command></Exec>'}

A command scheduled a script, or a task with high rights:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\schtasks.exe', CommandLine: 'schtasks /create /tn a /sc hourly /tr C:\a.exe /ru SYSTEM'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\schtasks.exe', CommandLine: 'schtasks /create /tn a /sc daily /tr "C:\Program Files\V\a.exe" /ru SYSTEM'}

A Windows task was scheduled:
  match:
    - {EventID: 106, Channel: 'Microsoft-Windows-TaskScheduler/Operational', TaskName: '\a'}
  miss:
    - {EventID: 106, Channel: 'Microsoft-Windows-TaskScheduler/Operational', TaskName: '\Microsoft\Windows\UpdateOrchestrator\Reboot'}

A task was scheduled and deleted within a minute:
  match:
    - - {EventID: 4698, Channel: Security, TaskName: '\a'}
      - {EventID: 4699, Channel: Security, TaskName: '\a'}
  miss:
    - - {EventID: 4698, Channel: Security, TaskName: '\a'}
      - {EventID: 4699, Channel: Security, TaskName: '\b'}

A Windows account was created:
  match:
    - {EventID: 4720, Channel: Security, TargetUserName: a}
  miss:
    - {EventID: 4722, Channel: Security, TargetUserName: a}

An account was added to a group that controls Windows or the domain:
  match:
    - {EventID: 4732, Channel: Security, TargetSid: S-1-5-32-544, MemberSid: S-1-5-21-1-1001}
  miss:
    - {EventID: 4732, Channel: Security, TargetSid: S-1-5-32-545, MemberSid: S-1-5-21-1-1001}

A new account was made an administrator:
  match:
    - - {EventID: 4720, Channel: Security, TargetSid: S-1-5-21-1-1105}
      - {EventID: 4728, Channel: Security, TargetSid: S-1-5-21-1-512, MemberSid: S-1-5-21-1-1105}
  miss:
    - - {EventID: 4720, Channel: Security, TargetSid: S-1-5-21-1-1105}
      - {EventID: 4728, Channel: Security, TargetSid: S-1-5-21-1-512, MemberSid: S-1-5-21-1-1106}

A Windows account was deleted within a day of being created:
  match:
    - - {EventID: 4720, Channel: Security, TargetSid: S-1-5-21-1-1105}
      - {EventID: 4726, Channel: Security, TargetSid: S-1-5-21-1-1105}
  miss:
    - - {EventID: 4720, Channel: Security, TargetSid: S-1-5-21-1-1105}
      - {EventID: 4726, Channel: Security, TargetSid: S-1-5-21-1-1105, at: 200000}

A command created a Windows account or gave it rights:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\net.exe', CommandLine: 'net user a Passw0rd /add'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\net.exe', CommandLine: net user a}

A command made an account an administrator of the domain:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\net.exe', CommandLine: 'net group "Domain Admins" a /add /domain'}
    - {EventID: 1, Image: 'C:\Windows\System32\cmd.exe', CommandLine: "powershell Add-ADGroupMember -Identity 'Enterprise Admins' -Members a"}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\net.exe', CommandLine: 'net group "Domain Admins" /domain'}

A command deleted a Windows account:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\net.exe', CommandLine: 'net user a /delete'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\net.exe', CommandLine: 'net use x: /delete'}

A user account was named to look like a computer's:
  match:
    - {EventID: 4720, Channel: Security, TargetUserName: 'a$'}
  miss:
    - {EventID: 4741, Channel: Security, TargetUserName: 'a$'}

An account was hidden or altered in the registry:
  match:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKLM\SOFTWARE\Microsoft\Windows NT\CurrentVersion\Winlogon\SpecialAccounts\UserList\a', Details: 'DWORD (0x00000000)'}
  miss:
    - {EventID: 13, Image: 'C:\Windows\System32\lsass.exe', TargetObject: 'HKLM\SAM\SAM\Domains\Account\Users\000001F4\F', Details: Binary Data}

The guest account was enabled:
  match:
    - {EventID: 4722, Channel: Security, TargetSid: S-1-5-21-1-501}
  miss:
    - {EventID: 4722, Channel: Security, TargetSid: S-1-5-21-1-1501}

An account was given the identity of another:
  match:
    - {EventID: 4765, Channel: Security}
  miss:
    - {EventID: 4738, Channel: Security, SidHistory: '-'}

Rights to replicate passwords were granted:
  match:
    - {EventID: 5136, Channel: Security, AttributeLDAPDisplayName: nTSecurityDescriptor, AttributeValue: '(OA;;CR;1131f6ad-9c07-11d1-f79f-00c04fc2dcd2;;S-1-5-21-1-2-1105)'}
  miss:
    - {EventID: 5136, Channel: Security, AttributeLDAPDisplayName: nTSecurityDescriptor, AttributeValue: '(OA;;CR;1131f6ad-9c07-11d1-f79f-00c04fc2dcd2;;DD)'}

A sensitive part of the directory was changed:
  match:
    - {EventID: 5136, Channel: Security, AttributeLDAPDisplayName: msDS-KeyCredentialLink, SubjectUserName: bob}
  miss:
    - {EventID: 5136, Channel: Security, AttributeLDAPDisplayName: description, SubjectUserName: bob}

The protection of an account was lowered:
  match:
    - {EventID: 4738, Channel: Security, UserAccountControl: '%%2096'}
  miss:
    - {EventID: 4738, Channel: Security, UserAccountControl: '%%2089'}

A machine was registered as a domain controller:
  match:
    - {EventID: 4742, Channel: Security, ServicePrincipalNames: 'GC/pc.corp/corp', SubjectUserName: bob}
  miss:
    - {EventID: 4742, Channel: Security, ServicePrincipalNames: 'HOST/pc', SubjectUserName: bob}

The recovery password or the trusts of a domain were changed:
  match:
    - {EventID: 4794, Channel: Security}
  miss:
    - {EventID: 4724, Channel: Security}
