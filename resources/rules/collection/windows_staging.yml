title: Files were packed with a password or into a staging folder
id: 27dfaf41-1036-4f84-8f9f-4c3091a67706
description: >-
  An archive was protected with a password, made from a share, or written to a folder in which intruders gather data.
author: Casework
level: medium
tags: [attack.collection, attack.t1560.001, attack.t1074.001]
falsepositives: ['Backup scripts, and support staff who collect logs']
logsource: {product: windows, category: any_command}
detection:
  pack:
    CommandLine|re|i:
      - '\b((win)?rar|7z[ar]?)(\.exe)?"?\s+a\s.*(\s-h?p\S|\\\\\w|\\(programdata|users\\public|windows\\temp|perflogs)\\)|\sa\s(.*\s)?-hp\S'
      - '\bCompress-Archive\s.*(\\\\\w|-DestinationPath\s+\S*(\\(programdata|users\\public|windows\\temp|perflogs)\\|\$env:te?mp))'
  condition: pack
---
title: A script gathered documents, mail or the screen
id: bf28a857-376f-46e4-adb3-66a80bd7a860
description: The command copies documents by their type, exports a mailbox, or records the screen.
author: Casework
level: medium
tags: [attack.collection, attack.t1119, attack.t1114.001, attack.t1113, attack.t1115]
falsepositives: [Backup and migration scripts]
logsource: {product: windows, category: any_command}
detection:
  gather:
    CommandLine|re|i: '\bfor\s+/r\s.*\*\.(docx?|xlsx?|pdf).*\bcopy\b|-recurse.*\*\.(docx?|xlsx?|pdf).*copy-item|New-MailboxExportRequest\s+-|\.CopyFromScreen\(|\bpsr(\.exe)?"?\s+.*/start.*/gui\s+0|\bsoundrecorder(\.exe)?"?\s+/file'
  condition: gather
