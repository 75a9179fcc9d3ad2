title: The means of recovering Windows were removed
id: 6d71a0d7-86b7-4ab9-985e-7eef08efa414
description: Ransomware deletes shadow copies and backups, and switches off recovery, before it encrypts.
author: Casework
level: high
tags: [attack.impact, attack.t1490]
falsepositives: [An administrator who frees disk space]
logsource: {product: windows, category: any_command}
detection:
  remove:
    CommandLine|re|i:
      - 'vssadmin.*(delete\s+shadows|resize\s+shadowstorage)|shadowcopy\s.*\bdelete|win32_shadowcopy.*(\.delete\(|remove-(wmi|cim))|\bwbadmin(\.exe)?"?\s+delete|bcdedit.*(recoveryenabled\s+(no|off)|ignoreallfailures)|\breagentc(\.exe)?"?\s+/disable|Disable-ComputerRestore\s+[-"''\w]'
      - '\bschtasks(\.exe)?"?\s+.*(/delete.*\\SystemRestore\\SR|\\SystemRestore\\SR.*/(disable|delete))'
  condition: remove
---
title: A command wiped or locked a Windows disk
id: a232de27-986f-4c78-bb4e-a5f810a42b31
description: The command overwrites files or free space, formats a disk without asking, or locks one with a password.
author: Casework
level: medium
tags: [attack.impact, attack.t1485, attack.t1486, attack.t1561.001]
falsepositives: [Disposal of a computer]
logsource: {product: windows, category: any_command}
detection:
  wipe:
    CommandLine|re|i: '\bcipher(\.exe)?"?\s+/w|\bsdelete(64)?(\.exe)?"?\s+\S|\bformat(\.com)?"?\s+[a-z]:.*/y|\bfsutil(\.exe)?"?\s+file\s+setzerodata|manage-bde.*\s-on\s.*-(pw|password)\b'
  condition: wipe
---
title: Command that stops a service or program
id: e4e30ff5-0495-4db5-95e2-b97023ac6c9e
name: windows_stop_command
author: Casework
level: informational
logsource: {product: windows, category: process_creation}
detection:
  stop:
    Image|endswith: ['\net.exe', '\sc.exe', '\taskkill.exe']
    CommandLine|re|i: '\s(stop|/im)\s'
  condition: stop
---
title: Many services and programs were stopped at once
id: c7e699f4-8251-4199-a7da-6a7856ffcec1
description: Ransomware stops databases, backup and security software so that it can encrypt their files.
author: Casework
level: medium
tags: [attack.impact, attack.t1489]
falsepositives: [Maintenance scripts and uninstallers]
correlation:
  type: value_count
  rules: [windows_stop_command]
  group-by: [host]
  timespan: 1m
  condition: {field: CommandLine, gte: 10}
---
title: File named as a ransom note
id: 0e32a890-b5fc-4dad-a954-3b42abd36aa4
name: windows_ransom_note
author: Casework
level: informational
logsource: {product: windows, category: file_event}
detection:
  note:
    TargetFilename|re|i: '\\[^\\]*(decrypt|ransom|(recover|restore)[^\\]*files|how.to.(recover|restore))[^\\]*\.(txt|html?|hta)$'
  condition: note
---
title: Ransom notes were written to many folders
id: a8802d1e-bf87-4e5e-8ff3-bf5586935889
description: Files whose names speak of decrypting or recovering files were written in ten places or more.
author: Casework
level: critical
tags: [attack.impact, attack.t1486]
falsepositives: [A restore of files that were encrypted earlier]
correlation:
  type: value_count
  rules: [windows_ransom_note]
  group-by: [host]
  timespan: 10m
  condition: {field: TargetFilename, gte: 10}
