title: The creation time of a program or script looks forged
id: c3a7f1cd-71ac-4ac4-a473-3b4da3edee96
description: >-
  The master file table gives a creation time in whole seconds that is earlier than the time kept with the file's name,
  which a program cannot set. Installers do the same, so only folders in which intruders leave files are looked at.
author: Casework
level: medium
tags: [attack.stealth, attack.t1070.006]
falsepositives: [Installers and archivers that restore the times of files]
logsource: {product: casework, service: mft}
detection:
  earlier:
    event_type: name_created
    created_before_name: true
    created_on_whole_second: true
  place:
    target|re|i:
      - '(^|:)\\(windows(\\system32|\\syswow64)?|inetpub\\wwwroot(\\aspnet_client.*)?)\\[^\\]+\.(exe|scr|bat|ps1|vbs|aspx?|ashx|php|jsp)$'
      - '\\(programdata|te?mp|appdata\\(roaming|local)|(users\\public|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing|fonts))(\\.*)?)\\[^\\]+\.(exe|dll|sys|scr|bat|ps1|vbs|js|hta)$'
  condition: earlier and place
