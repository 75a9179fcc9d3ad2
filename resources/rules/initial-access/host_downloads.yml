title: A browser downloaded a script, or a program that is disguised or from an odd site
id: 383175e4-5935-4f62-8824-b76630f73028
description: >-
  The file is of a kind that runs code when it is opened and is rarely offered by honest sites, or it came from a bare
  public address or a site for passing files. This does not show that it was opened.
author: Casework
level: medium
tags: [attack.initial-access, attack.execution, attack.t1189, attack.t1204.002]
falsepositives: [Developers and administrators who fetch their tools]
logsource: {product: casework, category: download}
detection:
  kind:
    target|re|i: '\.(hta|vb[se]|jse|wsf|scr|pif|lnk|cpl|xll|chm|msc)$|\.(pdf|docx?|xlsx?|jpe?g|png|txt)\s*\.(exe|js|bat|cmd|com|msi)$'
  runs:
    target|re|i: '\.(exe|dll|msi|msix|bat|cmd|ps1|js|jar|iso|img|sh)$'
  site:
    url|re|i: '^(https?|ftp)://(\d+\.\d+\.\d+\.\d+|([^/]*\.)?(transfer\.sh|temp\.sh|file\.io|gofile\.io|catbox\.moe|pastebin\.com|discordapp\.(com|net)|trycloudflare\.com|ngrok(-free)?\.(io|app)|duckdns\.org))[:/]'
  inside:
    url|re|i: '^\w+://(10|127|192\.168|172\.(1[6-9]|2\d|3[01]))\.[\d.]+[:/]'
  condition: kind or (runs and site and not inside)
---
title: A browser judged a download to be dangerous
id: 045258d5-61e1-43fb-ade4-c432292f5cea
description: Chrome or Edge found the file, its address or its site to be harmful.
author: Casework
level: medium
tags: [attack.initial-access, attack.execution, attack.t1189, attack.t1204.002]
falsepositives: [Security tools]
logsource: {product: casework, category: download}
detection:
  # The numbers for a dangerous address, content and host. 1 only means a kind of file that can run.
  judged:
    danger_type: [2, 3, 7]
  condition: judged
---
title: A browser downloaded a program
id: 81fcc644-0760-41ce-9ac0-f75a1029291e
description: Most programs are installed in this way. It matters if the same file is in an incident.
author: Casework
level: low
tags: [attack.initial-access, attack.execution, attack.t1189, attack.t1204.002]
falsepositives: [Installation of software]
logsource: {product: casework, category: download}
detection:
  program:
    target|re|i: '\.(exe|dll|msi|msix|bat|cmd|ps1|jar|iso|img|sh)$'
  condition: program
