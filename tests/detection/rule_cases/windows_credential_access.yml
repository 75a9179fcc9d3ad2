The memory of LSASS was read:
  match:
    - {EventID: 10, SourceImage: 'C:\Windows\System32\indexer.exe', TargetImage: 'C:\Windows\system32\lsass.exe', GrantedAccess: '0x1fffff'}
    - {EventID: 10, SourceImage: 'C:\Users\a\x.exe', TargetImage: 'C:\Windows\system32\lsass.exe', GrantedAccess: '0x1010'}
  miss:
    - {EventID: 10, SourceImage: 'C:\t\Procmon64.exe', TargetImage: 'C:\Windows\system32\lsass.exe', GrantedAccess: '0x1fffff'}
    - {EventID: 10, SourceImage: 'C:\Users\a\x.exe', TargetImage: 'C:\Windows\system32\lsass.exe', GrantedAccess: '0x1000'}
    - {EventID: 10, SourceImage: 'C:\Windows\System32\wbem\wmiprvse.exe', TargetImage: 'C:\Windows\system32\lsass.exe', GrantedAccess: '0x1410'}

LSASS was dumped, or read by injected code:
  match:
    - {EventID: 10, SourceImage: 'C:\Windows\System32\taskmgr.exe', TargetImage: 'C:\Windows\system32\lsass.exe', GrantedAccess: '0x1fffff', CallTrace: 'C:\Windows\SYSTEM32\dbgcore.DLL+1'}
    - {EventID: 10, SourceImage: 'C:\Windows\System32\spoolsv.exe', TargetImage: 'C:\Windows\system32\lsass.exe', GrantedAccess: '0x1010', CallTrace: 'UNKNOWN(01)'}
  miss:
    - {EventID: 10, SourceImage: 'C:\Windows\System32\spoolsv.exe', TargetImage: 'C:\Windows\system32\lsass.exe', GrantedAccess: '0x1000', CallTrace: 'UNKNOWN(01)'}

A program asked to read the memory of LSASS:
  match:
    - {EventID: 4656, Channel: Security, ObjectName: '\Device\HarddiskVolume2\Windows\System32\lsass.exe', AccessMask: '0x1f3fff', ProcessName: 'C:\Windows\System32\cscript.exe'}
  miss:
    - {EventID: 4663, Channel: Security, ObjectName: '\Device\HarddiskVolume2\Windows\System32\lsass.exe', AccessMask: '0x10', ProcessName: 'C:\Windows\System32\wbem\WmiPrvSE.exe'}

A command dumped the memory of a process such as LSASS:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\rundll32.exe', CommandLine: 'rundll32.exe C:\Windows\System32\comsvcs.dll, MiniDump 600 x.bin full'}
    - {EventID: 1, Image: 'C:\Windows\System32\p.exe', CommandLine: p.exe -accepteula -ma lsass.exe o}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\procdump.exe', CommandLine: procdump.exe -ma w3wp.exe}

A dump of LSASS or of stolen credentials was written:
  match:
    - {EventID: 11, TargetFilename: 'C:\Users\a\AppData\Local\Temp\lsass.DMP'}
  miss:
    - {EventID: 11, TargetFilename: 'C:\Windows\MEMORY.DMP'}

A thread was started inside LSASS:
  match:
    - {EventID: 8, SourceImage: 'C:\x.exe', TargetImage: 'C:\Windows\System32\lsass.exe'}
  miss:
    - {EventID: 8, SourceImage: 'C:\Windows\System32\csrss.exe', TargetImage: 'C:\Windows\System32\lsass.exe'}

LSASS started a shell or a copy of itself:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\lsass.exe', CommandLine: lsass.exe, ParentImage: 'C:\Windows\System32\lsass.exe'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\efsui.exe', CommandLine: 'efsui.exe /efs', ParentImage: 'C:\Windows\System32\lsass.exe'}

Windows was set to expose passwords:
  match:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKLM\System\CurrentControlSet\Control\SecurityProviders\WDigest\UseLogonCredential', Details: 'DWORD (0x00000001)'}
    - {EventID: 1, Image: 'C:\Windows\System32\reg.exe', CommandLine: 'reg add HKLM\SYSTEM\CurrentControlSet\Control\SecurityProviders\WDigest /v UseLogonCredential /t REG_DWORD /d 1'}
  miss:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKLM\System\CurrentControlSet\Control\SecurityProviders\WDigest\UseLogonCredential', Details: 'DWORD (0x00000000)'}

A library was registered to see passwords at logon:
  match:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKLM\System\CurrentControlSet\Control\Lsa\Security Packages', Details: Binary Data}
  miss:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKLM\System\CurrentControlSet\Control\Lsa\LsaPid', Details: 'DWORD (0x00000004)'}

LSASS loaded an unsigned library:
  match:
    - {EventID: 7, Image: 'C:\Windows\System32\lsass.exe', Signed: false}
  miss:
    - {EventID: 7, Image: 'C:\Windows\System32\lsass.exe', Signed: true}

A tool for stealing credentials was run:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\x.exe', CommandLine: 'x.exe "privilege::debug" "sekurlsa::logonpasswords" exit'}
    - {EventID: 1, Image: 'C:\Windows\System32\r.exe', CommandLine: 'r.exe asktgt /user:a /rc4:00'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\cmd.exe', CommandLine: 'cmd /c echo kerberos ticket list'}

A known attack tool was started:
  match:
    - {EventID: 1, Image: 'C:\t\Rubeus.exe', CommandLine: 'C:\t\Rubeus.exe triage'}
  miss:
    - {EventID: 1, Image: 'C:\t\certifytheweb.exe', CommandLine: 'C:\t\certifytheweb.exe'}

The registry hives that hold password hashes were copied:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\reg.exe', CommandLine: 'reg.exe save hklm\sam s.hiv'}
    - {EventID: 1, Image: 'C:\Windows\System32\esentutl.exe', CommandLine: 'esentutl.exe /y /vss C:\Windows\System32\config\SAM /d x'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\reg.exe', CommandLine: 'reg export HKLM\System\CurrentControlSet\Services\x x.reg'}

The Active Directory database was copied:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\ntdsutil.exe', CommandLine: 'ntdsutil "ac i ntds" "ifm" "create full c:\t" q q'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\ntdsutil.exe', CommandLine: ntdsutil roles}

A copy of a password database was written:
  match:
    - {EventID: 11, TargetFilename: 'C:\t\Active Directory\ntds.dit'}
  miss:
    - {EventID: 11, TargetFilename: 'C:\Windows\NTDS\ntds.dit'}

The directory database was opened from an unusual place:
  match:
    - {EventID: 325, Channel: Application, Provider_Name: ESENT, Data: 'C:\t\Active Directory\ntds.dit'}
  miss:
    - {EventID: 326, Channel: Application, Provider_Name: ESENT, Data: 'C:\Windows\NTDS\ntds.dit'}

A shadow copy was made or opened by hand:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\vssadmin.exe', CommandLine: 'vssadmin create shadow /for=C:'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\vssadmin.exe', CommandLine: vssadmin list shadows}

Stored passwords were searched for or listed:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\reg.exe', CommandLine: 'reg query HKLM /f password /t REG_SZ /s'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\findstr.exe', CommandLine: 'findstr /i error app.log'}

A command took the saved passwords of a browser:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\esentutl.exe', CommandLine: 'esentutl /y "C:\Users\a\AppData\Local\Google\Chrome\User Data\Default\Login Data" /d x'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\chrome.exe', CommandLine: 'chrome.exe --user-data-dir="C:\Users\a\User Data"'}

Another program read a store of passwords:
  match:
    - {EventID: 4663, Channel: Security, ObjectType: File, ObjectName: 'C:\Users\a\Default\Login Data', ProcessName: 'C:\Users\a\x.exe'}
  miss:
    - {EventID: 4663, Channel: Security, ObjectType: File, ObjectName: 'C:\Users\a\Default\Login Data', ProcessName: 'C:\Program Files\Google\chrome.exe'}

A private key was exported:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\certutil.exe', CommandLine: certutil -p x -exportPFX my 01 a.pfx}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\certutil.exe', CommandLine: certutil -store my}

Network traffic was captured:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\netsh.exe', CommandLine: 'netsh trace start capture=yes'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\netsh.exe', CommandLine: netsh trace stop}

A script asked for a password or recorded keys:
  match:
    - {EventID: 4104, Channel: 'Microsoft-Windows-PowerShell/Operational', ScriptBlockText: '$c = $host.ui.PromptForCredential(''a'',''b'','''',''''); $c.GetNetworkCredential().Password'}
  miss:
    - {EventID: 4104, Channel: 'Microsoft-Windows-PowerShell/Operational', ScriptBlockText: Get-Credential}

An account that is not a domain controller replicated passwords:
  match:
    - {EventID: 4662, Channel: Security, AccessMask: '0x100', Properties: '{1131f6ad-9c07-11d1-f79f-00c04fc2dcd2}', SubjectUserName: bob}
  miss:
    - {EventID: 4662, Channel: Security, AccessMask: '0x100', Properties: '{1131f6ad-9c07-11d1-f79f-00c04fc2dcd2}', SubjectUserName: 'DC2$'}

The domain's backup key for protected data was read:
  match:
    - {EventID: 4662, Channel: Security, ObjectType: SecretObject, ObjectName: 'Policy\Secrets\G$BCKUPKEY_PREFERRED', SubjectUserName: bob}
  miss:
    - {EventID: 4662, Channel: Security, ObjectType: SecretObject, ObjectName: 'Policy\Secrets\x', SubjectUserName: bob}

A service ticket with weak encryption was requested:
  match:
    - {EventID: 4769, Channel: Security, TicketEncryptionType: '0x17', Status: '0x0', ServiceName: sql}
  miss:
    - {EventID: 4769, Channel: Security, TicketEncryptionType: '0x17', Status: '0x0', ServiceName: 'FS1$'}

One account requested weak tickets for several services:
  match:
    - {EventID: 4769, Channel: Security, TicketEncryptionType: '0x17', Status: '0x0', ServiceName: 'sql{n}', TargetUserName: a, times: 4}
  miss:
    - {EventID: 4769, Channel: Security, TicketEncryptionType: '0x17', Status: '0x0', ServiceName: sql, TargetUserName: a, times: 4}

A crackable ticket was issued without a password:
  match:
    - {EventID: 4768, Channel: Security, PreAuthType: 0, Status: '0x0', TicketEncryptionType: '0x17'}
  miss:
    - {EventID: 4768, Channel: Security, PreAuthType: 2, Status: '0x0', TicketEncryptionType: '0x17'}

A command listed or requested tickets for service accounts:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\setspn.exe', CommandLine: 'setspn -T corp -Q */*'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\setspn.exe', CommandLine: setspn -L web1}

One address tried passwords for several accounts over Kerberos:
  match:
    - {EventID: 4771, Channel: Security, Status: '0x18', IpAddress: '::ffff:10.0.0.9', TargetUserName: 'u{n}', times: 5}
  miss:
    - {EventID: 4771, Channel: Security, Status: '0x18', IpAddress: '::ffff:10.0.0.9', TargetUserName: u, times: 5}

One address tested which account names exist over Kerberos:
  match:
    - {EventID: 4768, Channel: Security, Status: '0x6', IpAddress: '10.0.0.9', TargetUserName: 'u{n}', times: 5}
  miss:
    - {EventID: 4768, Channel: Security, Status: '0x6', IpAddress: '10.0.0.{n}', TargetUserName: 'u{n}', times: 5}

Several accounts were refused over NTLM within a minute:
  match:
    - {EventID: 4776, Channel: Security, Status: '0xC000006A', TargetUserName: 'u{n}', times: 6}
  miss:
    - {EventID: 4776, Channel: Security, Status: '0xC000006A', TargetUserName: 'u{n}', times: 6, every: 60}

One user tried the credentials of many accounts:
  match:
    - {EventID: 4648, Channel: Security, SubjectUserName: a, TargetUserName: 'u{n}', times: 8}
  miss:
    - {EventID: 4648, Channel: Security, SubjectUserName: 'PC$', TargetUserName: 'u{n}', times: 8}

Logins to SQL Server failed again and again:
  match:
    - {EventID: 18456, Channel: Application, Provider_Name: MSSQLSERVER, times: 8}
  miss:
    - {EventID: 18456, Channel: Application, Provider_Name: MSSQLSERVER, times: 8, every: 60}

A server was made to authenticate to another machine:
  match:
    - {EventID: 5145, Channel: Security, ShareName: '\\*\IPC$', RelativeTargetName: efsrpc}
  miss:
    - {EventID: 5145, Channel: Security, ShareName: '\\*\IPC$', RelativeTargetName: lsarpc, SubjectUserSid: S-1-5-21-1-1104}

The password of a computer was changed anonymously:
  match:
    - {EventID: 4742, Channel: Security, SubjectUserSid: S-1-5-7, PasswordLastSet: '9/3/2026', TargetUserName: 'DC1$'}
  miss:
    - {EventID: 4742, Channel: Security, SubjectUserSid: S-1-5-7, PasswordLastSet: '-', TargetUserName: 'DC1$'}

A program opened a process that holds secrets or protects the machine:
  match:
    - {EventID: 10, SourceImage: 'C:\Users\a\Desktop\a.exe', TargetImage: 'C:\Windows\System32\winlogon.exe', GrantedAccess: '0x1fffff'}
  miss:
    - {EventID: 10, SourceImage: 'C:\Users\a\Desktop\a.exe', TargetImage: 'C:\Windows\System32\winlogon.exe', GrantedAccess: '0x1000'}

A tool registered itself to handle logons:
  match:
    - {EventID: 4611, Channel: Security, LogonProcessName: User32LogonProcesss}
  miss:
    - {EventID: 4611, Channel: Security, LogonProcessName: Winlogon}

A password database was read over a share:
  match:
    - {EventID: 5145, Channel: Security, RelativeTargetName: 't\lsass.dmp'}
  miss:
    - {EventID: 5145, Channel: Security, RelativeTargetName: 't\security.docx'}
