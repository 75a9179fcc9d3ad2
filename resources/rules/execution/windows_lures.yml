title: A pasted command was run from the Run dialog
id: 3a1a15f6-048c-4b63-81b8-360dd8b5f879
description: False verification pages tell the visitor to paste a command that fetches malware.
author: Casework
level: high
tags: [attack.execution, attack.initial-access, attack.t1204.004]
falsepositives: [An administrator who pastes an install command]
logsource: {product: windows, category: registry_set}
detection:
  run:
    TargetObject|contains: '\Explorer\RunMRU\'
    Details|re|i: '(powershell|mshta|curl|msiexec|cmd).*(https?:|\s-e\w*\s+\w{16}|\biex\b|captcha|robot)'
  condition: run
---
title: An Office program used WMI
id: c602aa79-77ec-4138-9f3c-34a67455d165
description: Macros start programs through WMI so that the document does not appear as their parent.
author: Casework
level: medium
tags: [attack.execution, attack.t1047, attack.t1204.002]
falsepositives: [Macros and add-ins that read an inventory]
logsource: {product: windows, category: image_load}
detection:
  macro:
    Image|endswith: ['\winword.exe', '\excel.exe', '\powerpnt.exe']
    ImageLoaded|endswith: '\wbemdisp.dll'
  condition: macro
---
title: A browser was started to be controlled by another program
id: 02ec7f4e-8cce-4d55-8de4-9af9a2e91310
description: >-
  A shell started the browser with no window to fetch a page, with an unpacked extension, or open to remote debugging.
author: Casework
level: medium
tags: [attack.execution, attack.collection, attack.t1185, attack.t1176.001, attack.t1105]
falsepositives: [Developers and automated tests]
logsource: {product: windows, category: process_creation}
detection:
  browser:
    Image|endswith: ['\chrome.exe', '\msedge.exe', '\brave.exe', '\opera.exe', '\vivaldi.exe']
    ParentImage|endswith: [
      '\cmd.exe', '\powershell.exe', '\pwsh.exe', '\wscript.exe', '\cscript.exe', '\mshta.exe', '\rundll32.exe',
      '\regsvr32.exe',
    ]
    CommandLine|re|i: '--headless.*(--dump-dom|https?://)|--load-extension=|--remote-debugging-(port|pipe)'
  condition: browser
