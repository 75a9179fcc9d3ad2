Files were packed with a password or into a staging folder:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\rar.exe', CommandLine: 'rar.exe a -hpSecret a.rar C:\Data'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\7z.exe', CommandLine: '7z.exe x a.zip'}

A script gathered documents, mail or the screen:
  match:
    - {EventID: 4104, Channel: 'Microsoft-Windows-PowerShell/Operational', ScriptBlockText: 'New-MailboxExportRequest -Mailbox a -FilePath \\fs\a.pst'}
  miss:
    - {EventID: 4104, Channel: 'Microsoft-Windows-PowerShell/Operational', ScriptBlockText: Get-Mailbox a}
