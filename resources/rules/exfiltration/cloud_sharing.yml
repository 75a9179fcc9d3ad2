title: A disk or database snapshot was shared with another cloud account
id: 6bb06ee8-bae8-580f-aec1-87c5280887cd
author: Casework
description: A snapshot or a machine image can now be copied from outside, with all the data on it.
level: high
falsepositives: [Sharing with the organisation's own account for backups or builds]
tags: [attack.exfiltration, attack.t1537]
logsource: {product: casework, service: cloud}
detection:
  shared:
    - event_type: [ModifySnapshotAttribute, ModifyImageAttribute]
      requestParameters|re: '(?i)(\.|")add(\.items"|": ?\{ ?"items)|"operationType": ?"add"'
    - event_type: [ModifyDBSnapshotAttribute, ModifyDBClusterSnapshotAttribute]
      requestParameters.valuesToAdd|exists: true
    - event_type|endswith: [disks.setIamPolicy, snapshots.setIamPolicy, images.setIamPolicy]
  worked:
    outcome: success
  condition: shared and worked
---
title: Cloud storage was opened to everyone
id: 624df359-2b8e-5de8-bc93-7ebdfabcbf12
author: Casework
description: A bucket or a container can now be read or written by anyone.
level: high
falsepositives: [A public web site or data set]
tags: [attack.exfiltration, attack.t1537, attack.t1530]
logsource: {product: casework, service: cloud}
detection:
  opened:
    - event_type: PutBucketAcl
      requestParameters|contains: [global/AllUsers, global/AuthenticatedUsers, public-read]
    - event_type: storage.setIamPermissions
      protoPayload.serviceData.policyDelta.bindingDeltas|re: '"ADD".*"all(Authenticated)?Users"|"all(Authenticated)?Users".*"ADD"'
    - event_type|endswith: /blobServices/containers/write
      raw|re: '(?i)publicAccess\W{1,12}(Blob|Container)'
  policy:
    event_type: PutBucketPolicy
    cloud_open_statement|exists: true
  failed:
    outcome: failure
  condition: (opened or policy) and not failed
---
title: Access to stored cloud data was changed
id: 65e6ab28-3557-586d-bc02-7f24f3d8ab70
author: Casework
description: A bucket's policy, its list of access or its guard against public access was changed, or a disk or a database was made ready for export.
level: medium
falsepositives: [Ordinary administration, Backups]
tags: [attack.exfiltration, attack.t1537]
logsource: {product: casework, service: cloud}
detection:
  changed:
    - event_type: [
        PutBucketAcl, DeleteBucketPublicAccessBlock, DeleteAccountPublicAccessBlock, PutBucketReplication,
        CreateInstanceExportTask, StartExportTask, ModifySnapshotAttribute, storage.setIamPermissions,
        ]
    - event_type: [PutBucketPublicAccessBlock, PutAccountPublicAccessBlock]
      requestParameters|contains: 'false'
    - event_type|endswith: [/disks/beginGetAccess/action, /snapshots/beginGetAccess/action]
  policy:
    event_type: PutBucketPolicy
  for_a_service:
    requestParameters|contains: '"Service"'
  for_an_account:
    requestParameters|contains: '"AWS"'
  withdrawn:
    requestParameters.createVolumePermission.remove|exists: true
  worked:
    outcome: success
  condition: worked and not withdrawn and (changed or (policy and (for_an_account or not for_a_service)))
---
title: A file was shared by a link that anyone can use
id: 2d275415-6611-59c3-8fb1-6be1bbb09059
author: Casework
description: A file or a folder in SharePoint or OneDrive was shared without a login, or with a guest.
level: low
falsepositives: [Ordinary work with other organisations]
tags: [attack.exfiltration, attack.t1567]
logsource: {product: casework, service: cloud}
detection:
  shared:
    - event_type: AnonymousLinkCreated
    - event_type: [SharingInvitationCreated, AddedToSecureLink]
      TargetUserOrGroupType: Guest
  condition: shared
