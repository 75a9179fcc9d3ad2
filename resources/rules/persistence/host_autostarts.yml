title: A script host is set to start automatically
id: 81fa6c57-5c37-4df9-bd96-dc924f2666d2
description: >-
  A task, a service, a registry value or a shortcut starts a shell or a script. The entry was found on the host, which
  does not show that it ran.
author: Casework
level: medium
tags: [attack.persistence, attack.execution, attack.t1547.001, attack.t1053.005, attack.t1543.003]
falsepositives: [Scripts of administrators, and some installers]
logsource: {product: casework, category: autostart}
detection:
  script:
    platform: windows
    command|re|i:
      - '(^|[\\\s",])(cmd|powershell|pwsh|mshta|[wc]script|regsvr32|certutil|bitsadmin|msbuild|installutil|pythonw?|forfiles|wmic)(\.exe)?"?(\s|,|$)|%comspec%'
      - '\.(bat|cmd|vb[se]|jse?|wsf|ps1|hta)"?(\s|,|$)'
  installed:
    command|re|i:
      - '(:\\Program Files[^\\]*|%ProgramFiles[^%]*%|(%\w+%|:\\windows)\\(system32|syswow64|ccm))\\[^"&|;:%]+\.(bat|cmd|vbs|ps1|js|py|wsf|dll|ocx)\b'
      - '\\(sysvol|netlogon)\\'
      # How OneDrive and other updaters remove their old versions.
      - '^\S*cmd(\.exe)?"? (/[qd] )*/c (rmdir|rd|del) (/\w )*"[^"&|]+"$'
  odd:
    command|re|i: '\\(te?mp|users\\public|spool|tasks)\\|https?://'
  condition: script and (odd or not installed)
---
title: A file that any user can write is set to start automatically
id: fbb1a6d0-013c-4bb4-8ac6-54de19a096cf
description: >-
  The entry starts a file in a temporary, public or download folder, or at the top of a profile's or the shared data. It
  was found on the host, which does not show that it ran.
author: Casework
level: medium
tags: [attack.persistence, attack.t1547.001, attack.t1053.005, attack.t1543.003]
falsepositives: [Portable programs, diagnostic tools, and installers that go on after a restart]
logsource: {product: casework, category: autostart}
detection:
  place:
    platform: windows
    command|re|i:
      - '(\\(users\\(public|default)|perflogs|\$recycle\.bin|te?mp|downloads|windows\\(tasks|debug|tracing|fonts|help)|spool\\drivers\\color)|%(te?mp|public)%)\\[^"]*?\.(exe|dll|scr|com|sys|jar|cpl|pif)\b'
      - '(\\(programdata(\\microsoft)?|appdata(\\(roaming|local|locallow))?(\\microsoft(\\windows)?)?|desktop|documents|music|pictures|videos|users\\[^\\]+)|%((local)?appdata|programdata|userprofile)%)\\[^\\"]+\.(exe|dll|scr|com|sys|jar|cpl|pif)\b'
      - '^"?\\\\[\w.-]+\\(admin|[a-z])\$\\'
  removal:
    command|re|i: '^\S*cmd(\.exe)?"? (/[qd] )*/c (rmdir|rd|del) (/\w )*"[^"&|]+"$'
  condition: place and not removal
---
title: A program in a user's profile is set to start automatically
id: dbb06ed3-795d-4be9-bd68-2ab0c1b0a875
description: Many ordinary programs install themselves for one user, and so does malware that has no further rights.
author: Casework
level: low
tags: [attack.persistence, attack.t1547.001]
falsepositives: [Chat and file-sharing programs, and their updaters]
logsource: {product: casework, category: autostart}
detection:
  profile:
    process|re|i: '\\appdata\\|%(local)?appdata%'
  usual:
    process|re|i: '\\Microsoft\\(OneDrive|Teams|EdgeUpdate|WindowsApps)\\'
  condition: profile and not usual
---
title: A service is set to run code from a user's folder
id: b40b6d15-c98b-4441-9d8d-facf298d7542
description: Whoever can write the file can run code with the rights of the service.
author: Casework
level: medium
tags: [attack.persistence, attack.privilege-escalation, attack.t1543.003]
falsepositives: [Diagnostic tools that load a driver]
logsource: {product: casework, category: autostart}
detection:
  profile:
    event_type: service
    process|re|i: ':\\users\\'
  library:
    service_dll|re|i: '\\(users|te?mp|perflogs|windows\\(tasks|debug|fonts|help))\\|:\\programdata\\[^\\]+$'
  on_failure:
    failure_command|re|i: '\\(users|te?mp|perflogs)\\|\b(powershell|mshta)\b'
  condition: profile or library or on_failure
---
title: The logon of Windows is set to start another program
id: d10a25f2-0dc4-4dca-892d-c2d2c49e8ef1
description: The shell or the first program of every logon is not only the one that comes with Windows.
author: Casework
level: medium
tags: [attack.persistence, attack.t1547.004]
falsepositives: [Kiosks, and software for virtual desktops]
logsource: {product: casework, category: autostart}
detection:
  value:
    event_type: winlogon
    target|re|i: '\\(shell|userinit|taskman|UserInitMprLogonScript)$'
    command|exists: true
  usual:
    command|re|i: '^"?((c:\\windows|%\w+%)\\(system32\\)?)?(explorer|userinit)(\.exe)?"?[, ]*$'
  condition: value and not usual
---
title: A Linux job or service is set to run a file from a temporary or hidden place
id: 5db21779-5ea4-4718-867b-e686badca79e
description: >-
  A cron job or a systemd unit starts a file in a folder that anyone can write to, or one that is hidden. It was found
  on the host, which does not show that it ran.
author: Casework
level: medium
tags: [attack.persistence, attack.t1053.003, attack.t1543.002]
falsepositives: [Jobs that an administrator made in a hurry]
logsource: {product: casework, category: autostart}
detection:
  place:
    platform: linux
    command|re: '(^[-@+!:]*|[;&|(]\s*|\b(nohup|setsid|exec|source|(ba|da|z)?sh( -c)?|python[\d.]*|perl|php) +)["'']?(/(tmp|var/tmp|dev/shm|run/shm|dev/mqueue)/\S|(~|\$HOME|/)[^\s;&|]*/\.[\w.])'
  usual:
    command|re: '/\.(acme\.sh|local/(bin|share)|nvm|cargo|pyenv|rbenv|rvm|v?env|pm2|bun|profile|bashrc|bash_profile|linuxbrew|dotnet|sdkman|nix-profile)\b'
  temporary:
    command|re: '(^|[\s"''])/(tmp|var/tmp|dev/shm)/\.'
  condition: place and (temporary or not usual)
---
title: A debugger entry starts another program in place of a part of Windows
id: c7c00439-f734-4cac-a172-22ecd623ed6e
description: >-
  The entry replaces a program that can be started from the logon screen, or watches LSASS, or starts a shell. It was
  found on the host, which does not show that it was used.
author: Casework
level: high
tags: [attack.persistence, attack.privilege-escalation, attack.t1546.012, attack.t1546.008]
falsepositives: [Developers]
logsource: {product: casework, category: autostart}
detection:
  entry:
    event_type: debugger
  replaced:
    target|re|i: '\\(sethc|utilman|osk|magnify|narrator|displayswitch|atbroker|lsass|msmpeng|mpcmdrun)\.exe\\'
  shell:
    process|re|i: '\b(cmd|powershell|pwsh|mshta|[wc]script)(\.exe)?$'
  condition: entry and (replaced or shell)
