The Security log was cleared:
  match:
    - {EventID: 1102, Channel: Security, Provider_Name: Microsoft-Windows-Eventlog}
  miss:
    - {EventID: 1100, Channel: Security, Provider_Name: Microsoft-Windows-Eventlog}

A Windows log other than Security was cleared:
  match:
    - {EventID: 104, Channel: System, Provider_Name: Microsoft-Windows-Eventlog}
  miss:
    - {EventID: 104, Channel: System, Provider_Name: Other}

A command cleared or switched off a Windows log:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\wevtutil.exe', CommandLine: wevtutil cl Security}
    - {EventID: 1, Image: 'C:\Windows\System32\auditpol.exe', CommandLine: 'auditpol /set /category:* /success:disable'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\wevtutil.exe', CommandLine: wevtutil qe Security}

Logging was switched off in the registry:
  match:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKLM\SOFTWARE\Policies\Microsoft\Windows\PowerShell\ScriptBlockLogging\EnableScriptBlockLogging', Details: 'DWORD (0x00000000)'}
  miss:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKLM\SOFTWARE\Policies\Microsoft\Windows\PowerShell\ScriptBlockLogging\EnableScriptBlockLogging', Details: 'DWORD (0x00000001)'}

A user removed auditing from the policy:
  match:
    - {EventID: 4719, Channel: Security, AuditPolicyChanges: '%%8448', SubjectUserName: bob}
  miss:
    - {EventID: 4719, Channel: Security, AuditPolicyChanges: '%%8449', SubjectUserName: bob}

The event log or a security service crashed:
  match:
    - {EventID: 7034, Channel: System, param1: Windows Event Log}
  miss:
    - {EventID: 7034, Channel: System, param1: Print Spooler}

A security service was disabled:
  match:
    - {EventID: 7040, Channel: System, param1: Windows Event Log, param3: disabled}
  miss:
    - {EventID: 7040, Channel: System, param1: Windows Event Log, param3: auto start}

Sysmon was stopped or reconfigured:
  match:
    - {EventID: 4, State: Stopped}
  miss:
    - {EventID: 4, State: Started}

A command weakened antivirus protection:
  match:
    - {EventID: 4104, Channel: 'Microsoft-Windows-PowerShell/Operational', ScriptBlockText: 'Set-MpPreference -DisableRealtimeMonitoring $true'}
    - {EventID: 1, Image: 'C:\Windows\System32\sc.exe', CommandLine: sc stop WinDefend}
  miss:
    - {EventID: 4104, Channel: 'Microsoft-Windows-PowerShell/Operational', ScriptBlockText: 'Set-MpPreference -DisableRealtimeMonitoring $false'}

Defender was weakened in the registry:
  match:
    - {EventID: 13, Image: 'C:\D\MsMpEng.exe', TargetObject: 'HKLM\SOFTWARE\Microsoft\Windows Defender\Exclusions\Paths\C:\Users\Public', Details: 0}
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKLM\SOFTWARE\Policies\Microsoft\Windows Defender\DisableAntiSpyware', Details: 'DWORD (0x00000001)'}
  miss:
    - {EventID: 13, Image: 'C:\D\MsMpEng.exe', TargetObject: 'HKLM\SOFTWARE\Microsoft\Windows Defender\Exclusions\Paths\D:\Database', Details: 0}
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKLM\SOFTWARE\Policies\Microsoft\Windows Defender\DisableAntiSpyware', Details: 'DWORD (0x00000000)'}

Defender reported that it was switched off or given an exclusion:
  match:
    - {EventID: 5001, Channel: 'Microsoft-Windows-Windows Defender/Operational'}
  miss:
    - {EventID: 5007, Channel: 'Microsoft-Windows-Windows Defender/Operational', New Value: 'HKLM\SOFTWARE\Microsoft\Windows Defender\Scan\x'}

A script tampered with malware scanning or tracing:
  match:
    - {EventID: 4104, Channel: 'Microsoft-Windows-PowerShell/Operational', ScriptBlockText: '[Ref].Assembly.GetType(''System.Management.Automation.AmsiUtils'')'}
  miss:
    - {EventID: 4104, Channel: 'Microsoft-Windows-PowerShell/Operational', ScriptBlockText: Get-MpComputerStatus}

The Windows firewall was switched off:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\netsh.exe', CommandLine: netsh advfirewall set allprofiles state off}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\netsh.exe', CommandLine: netsh advfirewall show allprofiles}

A protection of Windows or Office was switched off:
  match:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKU\S-1-5-21-1\Software\Microsoft\Office\16.0\Word\Security\VBAWarnings', Details: 'DWORD (0x00000001)'}
  miss:
    - {EventID: 13, EventType: SetValue, TargetObject: 'HKU\S-1-5-21-1\Software\Microsoft\Office\16.0\Word\Security\VBAWarnings', Details: 'DWORD (0x00000004)'}

Trust in certificates or drivers was widened:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\bcdedit.exe', CommandLine: 'bcdedit /set testsigning on'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\bcdedit.exe', CommandLine: 'bcdedit /enum'}

A driver that is known to be abused was loaded:
  match:
    - {EventID: 6, ImageLoaded: 'C:\t\RTCore64.sys'}
  miss:
    - {EventID: 6, ImageLoaded: 'C:\Windows\System32\drivers\tcpip.sys'}
