title: A file was downloaded from cloud storage
id: 97b186ed-d855-5850-94e5-ffb030abf764
author: Casework
level: informational
name: cloud_file_downloaded
logsource: {product: casework, service: cloud}
detection:
  downloaded:
    event_type: [FileDownloaded, FileSyncDownloadedFull, GetObject, storage.objects.get]
  worked:
    outcome: success
  service:
    sourceIPAddress|endswith: .amazonaws.com
  workload:
    - userIdentity.sessionContext.ec2RoleDelivery|exists: true
    - actor|endswith: .gserviceaccount.com
    - actor: app@sharepoint
  condition: downloaded and worked and not service and not workload
---
title: One account downloaded many files from cloud storage
id: f892ba3d-d10b-5259-86b7-39bb26dfb4a4
author: Casework
description: One account downloaded 200 files or more within ten minutes.
level: medium
falsepositives: [A new computer that synchronises a library, A backup or a data job]
tags: [attack.collection, attack.t1530, attack.t1213.002]
correlation:
  type: value_count
  rules: [cloud_file_downloaded]
  group-by: [actor]
  timespan: 10m
  condition: {field: cloud_object, gte: 200}
