title: Cloud audit logging was stopped
id: b94c5642-afec-54b5-adca-ade12359b51c
author: Casework
description: An audit trail was stopped or deleted, or auditing was switched off, so what follows may not be recorded.
level: high
falsepositives: [A trail or a sink that is replaced by another, The removal of a test environment]
tags: [attack.defense-impairment, attack.t1685.002]
logsource: {product: casework, service: cloud}
detection:
  stopped:
    - event_type: [
        StopLogging, DeleteTrail, DeleteEventDataStore, StopEventDataStoreIngestion,
        system.log_stream.lifecycle.delete, system.log_stream.lifecycle.deactivate,
        ]
    - event_type|endswith: [
        .DeleteSink, ConfigServiceV2.DeleteBucket, .DeleteLog, Microsoft.Insights/logProfiles/delete,
        Microsoft.AADIAM/diagnosticSettings/delete,
        ]
    - event_type|endswith: .UpdateSink
      protoPayload.request.sink.disabled: true
    - event_type|endswith: /diagnosticSettings/delete
      target|re: '(?i)^/subscriptions/[^/]+/providers/microsoft\.insights/'
    - event_type: Set-AdminAuditLogConfig
      Parameters.UnifiedAuditLogIngestionEnabled: ['False', $false]
    - event_type: Set-OrganizationConfig
      Parameters.AuditDisabled: ['True', $true]
  worked:
    outcome: success
  microsoft:
    actor|startswith: ['NT AUTHORITY\SYSTEM', 'NT SERVICE\MSExchange']
  condition: stopped and worked and not microsoft
---
title: Cloud logging was changed or reduced
id: 64da50ee-7e5c-51e2-8aaa-e2c53d95487e
author: Casework
description: What is logged was changed, or a log of one network, mailbox or resource was removed.
level: medium
falsepositives: [Planned changes to logging, The removal of a resource together with its logs]
tags: [attack.defense-impairment, attack.t1685.002]
logsource: {product: casework, service: cloud}
detection:
  changed:
    - event_type: [
        DeleteFlowLogs, UpdateTrail, DeleteResolverQueryLogConfig, DeleteModelInvocationLoggingConfiguration,
        Set-AdminAuditLogConfig, Set-MailboxAuditBypassAssociation, Delete resource diagnostic setting,
        ]
    - event_type|endswith: [
        /diagnosticSettings/delete, /flowLogs/delete, Microsoft.OperationalInsights/workspaces/delete, .UpdateSink,
        .CreateExclusion,
        ]
    - event_type: PutEventSelectors
      requestParameters|re: '(?i)"includeManagementEvents": ?false|"readWriteType": ?"(Read|Write)Only"|"excludeManagementEventSources": ?\["'
    - event_type: Set-Mailbox
      Parameters.AuditEnabled: ['False', $false]
    - event_type: Set-Mailbox
      Parameters.AuditLogAgeLimit|startswith: '00:'
    - event_type|startswith: PutBucketLifecycle
      target|contains: [trail, log]
      requestParameters|re: '"Days": ?[1-3]\b'
    - protoPayload.serviceData.policyDelta.auditConfigDeltas.action: REMOVE
    - protoPayload.serviceData.policyDelta.auditConfigDeltas.exemptedMember|exists: true
  worked:
    outcome: success
  microsoft:
    actor|startswith: ['NT AUTHORITY\SYSTEM', 'NT SERVICE\MSExchange']
  condition: changed and worked and not microsoft
---
title: Cloud threat detection was switched off
id: 9c7bff35-3495-571f-90f8-1179665e7eab
author: Casework
description: A service that detects threats, records configuration or filters mail was stopped, or told to ignore something.
level: high
falsepositives: [A move to another security product, The closing of an account]
tags: [attack.defense-impairment, attack.t1685.002, attack.t1685]
logsource: {product: casework, service: cloud}
detection:
  stopped:
    - event_type: [
        DisableSecurityHub, DisableMacie, StopConfigurationRecorder, DeleteConfigurationRecorder,
        DeleteDeliveryChannel, DeleteAnalyzer, LeaveOrganization,
        ]
    - eventSource: guardduty.amazonaws.com
      event_type: [
        DeleteDetector, DeletePublishingDestination, StopMonitoringMembers, DeleteMembers, DisassociateFrom*Account,
        CreateIPSet, UpdateIPSet,
        ]
    - event_type: DeleteDetector
      eventSource: null
    - event_type: UpdateDetector
      requestParameters.enable: false
    - event_type: [
        Disable-AntiPhishRule, Remove-AntiPhish*, Disable-SafeLinksRule, Remove-SafeLinks*,
        Disable-SafeAttachmentRule, Remove-SafeAttachment*, Disable-MalwareFilterRule, Remove-MalwareFilter*,
        ]
    - event_type: [Microsoft.SecurityInsights/dataConnectors/delete, Microsoft.Security/alertsSuppressionRules/write]
    - event_type: Microsoft.Security/pricings/write
      raw|re: '(?i)pricingTier\W{1,12}Free'
  failed:
    outcome: failure
  microsoft:
    actor|startswith: ['NT AUTHORITY\SYSTEM', 'NT SERVICE\MSExchange']
  condition: stopped and not failed and not microsoft
---
title: An attempt to stop cloud logging or threat detection failed
id: cc34c90b-af7b-50ce-8d2c-dc16a649cbac
author: Casework
description: A call that would have ended logging or detection was refused or went wrong. The intent is the same as if it had worked.
level: medium
falsepositives: [Automation that removes what is already gone]
tags: [attack.defense-impairment, attack.t1685.002]
logsource: {product: casework, service: cloud}
detection:
  tried:
    - action: log_clear
    - event_type: [
        DeleteDetector, DisableSecurityHub, StopConfigurationRecorder, DeleteConfigurationRecorder, LeaveOrganization,
        ]
  failed:
    outcome: failure
  routine:
    event_type: DeleteLogGroup
  condition: tried and failed and not routine
