title: A Windows command sent files to another site
id: 91dda427-a847-4992-8365-23c3ed11b892
description: Rclone or a similar tool copied to remote storage, or a script uploaded a file.
author: Casework
level: medium
tags: [attack.exfiltration, attack.t1567.002, attack.t1048]
falsepositives: [Backups to the cloud]
logsource: {product: windows, category: any_command}
detection:
  upload:
    CommandLine|re|i:
      - '\brclone\.exe"?\s+(copy|sync|move)\s|\.exe"?\s+(copy|sync)\s.*--(transfers|multi-thread-streams|no-check-certificate|ignore-existing)|\b(megacmd|megacopy|mega-put)\b'
      - '\bcurl\.exe"?\s(.*\s)?(-T|--upload-file|-F\s+\S+=@|--data-binary\s+@)|\.UploadFile\(|\b(iwr|irm|invoke-webrequest|invoke-restmethod)\b.*-InFile\s|/transfer.*/upload\b'
  condition: upload
