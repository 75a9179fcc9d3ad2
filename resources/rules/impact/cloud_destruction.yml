title: Cloud data or a cloud machine was deleted
id: 16c5e37a-24f3-5b0c-8bf9-ec167e4ec3f5
author: Casework
level: informational
name: cloud_resource_deleted
logsource: {product: casework, service: cloud}
detection:
  deleted:
    - event_type: [
        DeleteBucket, DeleteDBInstance, DeleteDBCluster, DeleteDBSnapshot, DeleteSnapshot, DeleteVolume, DeleteTable,
        DeleteFileSystem, DeleteRecoveryPoint, TerminateInstances, storage.buckets.delete, cloudsql.instances.delete,
        ]
    - event_type|endswith: [
        /virtualMachines/delete, /storageAccounts/delete, /databases/delete, /snapshots/delete,
        /restorePointCollections/delete, /protectedItems/delete, compute.instances.delete, compute.disks.delete,
        compute.snapshots.delete,
        ]
  worked:
    outcome: success
  service:
    sourceIPAddress|endswith: .amazonaws.com
  condition: deleted and worked and not service
---
title: One account deleted many cloud resources
id: 8c7c1527-f6be-5b72-9801-87b54a74bb57
author: Casework
description: One account deleted 20 machines, disks, databases, buckets or backups, or more, within ten minutes.
level: medium
falsepositives: [The removal of a test environment, A job that deletes old snapshots]
tags: [attack.impact, attack.t1485, attack.t1490]
correlation:
  type: event_count
  rules: [cloud_resource_deleted]
  group-by: [actor]
  timespan: 10m
  condition: {gte: 20}
---
title: A file was deleted from cloud storage
id: e72c9d56-e65d-5bb4-b371-b4d9a90e4e4a
author: Casework
level: informational
name: cloud_file_deleted
logsource: {product: casework, service: cloud}
detection:
  deleted:
    action: file_delete
  worked:
    outcome: success
  service:
    sourceIPAddress|endswith: .amazonaws.com
  condition: deleted and worked and not service
---
title: One account deleted many files from cloud storage
id: 32607dca-2d78-5a0f-8bcb-c191ca4b65ea
author: Casework
description: One account deleted 200 files or more within ten minutes.
level: medium
falsepositives: [A user who deletes a large folder, A data job]
tags: [attack.impact, attack.t1485]
correlation:
  type: event_count
  rules: [cloud_file_deleted]
  group-by: [actor]
  timespan: 10m
  condition: {gte: 200}
---
title: Cloud data was put beyond recovery
id: 45f4f242-4bae-5c52-9a90-85746b80f5a9
author: Casework
description: An encryption key or a store of backups was deleted, or objects were rewritten under a key that only the caller holds.
level: medium
falsepositives: [The retirement of a key or a vault]
tags: [attack.impact, attack.t1486, attack.t1490]
logsource: {product: casework, service: cloud}
detection:
  lost:
    - event_type: [
        ScheduleKeyDeletion, DeleteImportedKeyMaterial, DeleteBackupVault, DeleteBackupVaultLockConfiguration,
        ]
    - event_type|endswith: [
        DestroyCryptoKeyVersion, Microsoft.RecoveryServices/vaults/delete, /deletedVaults/purge/action,
        ]
    - event_type: CopyObject
      requestParameters|contains: x-amz-server-side-encryption-customer-algorithm
  worked:
    outcome: success
  condition: lost and worked
