Cloud audit logging was stopped:
  match:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"StopLogging","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"}}'
    - '{"timestamp":"2026-03-09T06:00:00Z","protoPayload":{"methodName":"google.logging.v2.ConfigServiceV2.DeleteSink"}}'
    - '{"CreationTime":"2026-03-09T06:00:00","Operation":"Set-AdminAuditLogConfig","UserId":"ana@example.org","Parameters":[{"Name":"UnifiedAuditLogIngestionEnabled","Value":"False"}]}'
  miss:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"StopLogging","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"errorCode":"AccessDenied"}'
    - '{"CreationTime":"2026-03-09T06:00:00","Operation":"Set-AdminAuditLogConfig","UserId":"ana@example.org","Parameters":[{"Name":"UnifiedAuditLogIngestionEnabled","Value":"True"}]}'
Cloud logging was changed or reduced:
  match:
    - '{"time":"2026-03-09T06:00:00Z","operationName":"MICROSOFT.INSIGHTS/DIAGNOSTICSETTINGS/DELETE","resourceId":"/subscriptions/1/resourceGroups/g","resultType":"Success"}'
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"PutEventSelectors","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"eventSelectors":[{"includeManagementEvents":false}]}}'
  miss:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"PutEventSelectors","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"eventSelectors":[{"includeManagementEvents":true}]}}'
    - '{"CreationTime":"2026-03-09T06:00:00","Operation":"Set-AdminAuditLogConfig","UserId":"NT AUTHORITY\\SYSTEM (w3wp)"}'
Cloud threat detection was switched off:
  match:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"UpdateDetector","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"enable":false}}'
    - '{"time":"2026-03-09T06:00:00Z","operationName":"Microsoft.Security/pricings/write","resourceId":"/subscriptions/1/resourceGroups/g","resultType":"Success","properties":{"requestbody":"{\"properties\":{\"pricingTier\":\"Free\"}}"}}'
  miss:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"UpdateDetector","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"enable":true}}'
An attempt to stop cloud logging or threat detection failed:
  match:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"DeleteTrail","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"errorCode":"AccessDenied"}'
  miss:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"DeleteLogGroup","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"errorCode":"AccessDenied"}'
A second factor was removed from a cloud account:
  match:
    - '{"CreationTime":"2026-03-09T06:00:00","Operation":"Disable Strong Authentication.","UserId":"ana@example.org"}'
    - '{"published":"2026-03-09T06:00:00Z","eventType":"user.mfa.factor.reset_all","actor":{"alternateId":"ana@example.org"},"outcome":{"result":"SUCCESS"}}'
  miss:
    - '{"published":"2026-03-09T06:00:00Z","eventType":"user.mfa.factor.activate","actor":{"alternateId":"ana@example.org"},"outcome":{"result":"SUCCESS"}}'
A policy that protects cloud logins was changed or removed:
  match:
    - '{"activityDateTime":"2026-03-09T06:00:00Z","activityDisplayName":"Delete conditional access policy","result":"success"}'
  miss:
    - '{"activityDateTime":"2026-03-09T06:00:00Z","activityDisplayName":"Add conditional access policy","result":"success"}'
A cloud firewall was opened to everyone:
  match:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"AuthorizeSecurityGroupIngress","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"ipPermissions":{"items":[{"fromPort":443,"toPort":443,"ipRanges":{"items":[{"cidrIp":"0.0.0.0/0"}]}},{"fromPort":22,"toPort":22,"ipRanges":{"items":[{"cidrIp":"0.0.0.0/0"}]}}]}}}'
    - '{"time":"2026-03-09T06:00:00Z","operationName":"MICROSOFT.NETWORK/NETWORKSECURITYGROUPS/SECURITYRULES/WRITE","resourceId":"/subscriptions/1/resourceGroups/g","resultType":"Start","properties":{"requestbody":"{\"properties\":{\"sourceAddressPrefix\":\"*\",\"destinationPortRange\":\"3389\",\"access\":\"Allow\"}}"}}'
    - '{"timestamp":"2026-03-09T06:00:00Z","protoPayload":{"methodName":"v1.compute.firewalls.insert","request":{"sourceRanges":["0.0.0.0/0"],"alloweds":[{"ports":["22"]}]}}}'
  miss:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"AuthorizeSecurityGroupIngress","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"ipPermissions":{"items":[{"fromPort":80,"toPort":80,"ipRanges":{"items":[{"cidrIp":"0.0.0.0/0"}]}},{"fromPort":443,"toPort":443,"ipRanges":{"items":[{"cidrIp":"0.0.0.0/0"}]}}]}}}'
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"AuthorizeSecurityGroupIngress","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"ipPermissions":{"items":[{"fromPort":22,"toPort":22,"ipRanges":{"items":[{"cidrIp":"192.0.2.0/24"}]}}]}}}'
    - '{"time":"2026-03-09T06:00:00Z","operationName":"MICROSOFT.NETWORK/NETWORKSECURITYGROUPS/SECURITYRULES/WRITE","resourceId":"/subscriptions/1/resourceGroups/g","resultType":"Start","properties":{"requestbody":"{\"properties\":{\"sourceAddressPrefix\":\"*\",\"destinationPortRange\":\"3389\",\"access\":\"Deny\"}}"}}'
    - '{"timestamp":"2026-03-09T06:00:00Z","protoPayload":{"methodName":"v1.compute.firewalls.insert","request":{"sourceRanges":["0.0.0.0/0"],"alloweds":[{"ports":["443"]}]}}}'
A cloud access key or password was made for another account:
  match:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"CreateAccessKey","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"userName":"na"}}'
  miss:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"CreateAccessKey","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"userName":"ana"}}'
A lasting cloud credential was made:
  match:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"CreateAccessKey","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"}}'
    - '{"activityDateTime":"2026-03-09T06:00:00Z","activityDisplayName":"Update application – Certificates and secrets management ","result":"success"}'
  miss:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"CreateAccessKey","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"errorCode":"AccessDenied"}'
A way to log in was added to a cloud account:
  match:
    - '{"activityDateTime":"2026-03-09T06:00:00Z","activityDisplayName":"User registered security info","result":"success"}'
  miss:
    - '{"activityDateTime":"2026-03-09T06:00:00Z","activityDisplayName":"User started security info registration","result":"success"}'
A key or a start-up script was put on a cloud machine:
  match:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"ModifyInstanceAttribute","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"userData":"<sensitiveDataRemoved>"}}'
  miss:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"ModifyInstanceAttribute","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"instanceType":{"value":"t3.small"}}}'
A cloud account was created:
  match:
    - '{"CreationTime":"2026-03-09T06:00:00","Operation":"Add user.","UserId":"ana@example.org"}'
  miss:
    - '{"CreationTime":"2026-03-09T06:00:00","Operation":"Add user.","UserId":"Sync_DC1_0a@example.org"}'
A cloud account was given administrator rights:
  match:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"PutUserPolicy","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"policyDocument":"{\"Statement\":[{\"Effect\":\"Allow\",\"Action\":\"*\"}]}"}}'
    - '{"activityDateTime":"2026-03-09T06:00:00Z","activityDisplayName":"Add member to role","result":"success","targetResources":[{"modifiedProperties":[{"displayName":"Role.DisplayName","newValue":"\"Global Administrator\""}]}]}'
    - '{"timestamp":"2026-03-09T06:00:00Z","protoPayload":{"methodName":"SetIamPolicy","serviceData":{"policyDelta":{"bindingDeltas":[{"action":"ADD","role":"roles/owner","member":"user:x@example.org"}]}}}}'
    - '{"published":"2026-03-09T06:00:00Z","eventType":"user.account.privilege.grant","actor":{"alternateId":"ana@example.org"},"outcome":{"result":"SUCCESS"},"debugContext":{"debugData":{"privilegeGranted":"Super administrator"}}}'
  miss:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"PutUserPolicy","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"policyDocument":"{\"Statement\":[{\"Effect\":\"Allow\",\"Action\":\"s3:*\"}]}"}}'
    - '{"activityDateTime":"2026-03-09T06:00:00Z","activityDisplayName":"Add member to role","result":"success","targetResources":[{"modifiedProperties":[{"displayName":"Role.DisplayName","newValue":"\"Global Reader\""}]}]}'
    - '{"timestamp":"2026-03-09T06:00:00Z","protoPayload":{"methodName":"SetIamPolicy","serviceData":{"policyDelta":{"bindingDeltas":[{"action":"REMOVE","role":"roles/owner","member":"user:x@example.org"}]}}}}'
A cloud account was given more rights:
  match:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"AttachUserPolicy","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"}}'
    - '{"time":"2026-03-09T06:00:00Z","operationName":"Microsoft.Authorization/roleAssignments/write","resourceId":"/subscriptions/1/resourceGroups/g","resultType":"Success"}'
  miss:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"PutRolePolicy","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"}}'
    - '{"timestamp":"2026-03-09T06:00:00Z","protoPayload":{"methodName":"SetIamPolicy","serviceData":{"policyDelta":{"bindingDeltas":[{"action":"REMOVE","role":"roles/viewer","member":"user:x@example.org"}]}}}}'
The rights of an AWS role were changed:
  match:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"PutRolePolicy","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"}}'
  miss:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"GetRolePolicy","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"}}'
A cloud tenant was made to trust another identity provider:
  match:
    - '{"CreationTime":"2026-03-09T06:00:00","Operation":"Set domain authentication.","UserId":"ana@example.org"}'
  miss:
    - '{"published":"2026-03-09T06:00:00Z","eventType":"system.idp.lifecycle.create","actor":{"alternateId":"ana@example.org"},"outcome":{"result":"FAILURE"}}'
Another party was allowed into a cloud account:
  match:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"UpdateAssumeRolePolicy","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"policyDocument":"{\"Statement\":[{\"Effect\":\"Allow\",\"Principal\":{\"AWS\":\"arn:aws:iam::444455556666:root\"}}]}"},"recipientAccountId":"111122223333"}'
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"UpdateAssumeRolePolicy","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"policyDocument":"{\"Statement\":[{\"Effect\":\"Allow\",\"Principal\":{\"AWS\":[\"arn:aws:iam::111122223333:root\",\"444455556666\"]}}]}"},"recipientAccountId":"111122223333"}'
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"UpdateAssumeRolePolicy","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"policyDocument":"{\"Statement\":[{\"Effect\":\"Allow\",\"Principal\":\"*\"}]}"},"recipientAccountId":"111122223333"}'
  miss:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"UpdateAssumeRolePolicy","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"policyDocument":"{\"Statement\":[{\"Effect\":\"Allow\",\"Principal\":{\"AWS\":\"arn:aws:iam::111122223333:root\"}}]}"},"recipientAccountId":"111122223333"}'
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"UpdateAssumeRolePolicy","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"policyDocument":"{\"Statement\":[{\"Effect\":\"Allow\",\"Principal\":{\"Service\":\"ec2.amazonaws.com\"}}]}"},"recipientAccountId":"111122223333"}'
An application was given access to cloud data:
  match:
    - '{"activityDateTime":"2026-03-09T06:00:00Z","activityDisplayName":"Consent to application","result":"success"}'
  miss:
    - '{"activityDateTime":"2026-03-09T06:00:00Z","activityDisplayName":"Add service principal","result":"success"}'
An application was given control of all mail or of the directory:
  match:
    - '{"activityDateTime":"2026-03-09T06:00:00Z","activityDisplayName":"Add app role assignment to service principal","result":"success","targetResources":[{"modifiedProperties":[{"displayName":"AppRole.Value","newValue":"\"Mail.Read\""}]}]}'
  miss:
    - '{"activityDateTime":"2026-03-09T06:00:00Z","activityDisplayName":"Add app role assignment to service principal","result":"success","targetResources":[{"modifiedProperties":[{"displayName":"AppRole.Value","newValue":"\"User.Read.All\""}]}]}'
Mail was set to be forwarded:
  match:
    - '{"CreationTime":"2026-03-09T06:00:00","Operation":"Set-Mailbox","UserId":"ana@example.org","Parameters":[{"Name":"ForwardingSmtpAddress","Value":"smtp:x@example.net"}]}'
    - '{"CreationTime":"2026-03-09T06:00:00","Operation":"UpdateInboxRules","UserId":"ana@example.org","OperationProperties":[{"Name":"RuleActions","Value":"[{\"ActionType\":\"Forward\"}]"}]}'
  miss:
    - '{"CreationTime":"2026-03-09T06:00:00","Operation":"Set-Mailbox","UserId":"ana@example.org","Parameters":[{"Name":"ForwardingSmtpAddress","Value":""},{"Name":"DeliverToMailboxAndForward","Value":"False"}]}'
An inbox rule was made that hides mail:
  match:
    - '{"CreationTime":"2026-03-09T06:00:00","Operation":"New-InboxRule","UserId":"ana@example.org","Parameters":[{"Name":"MoveToFolder","Value":"RSS Feeds"}]}'
  miss:
    - '{"CreationTime":"2026-03-09T06:00:00","Operation":"New-InboxRule","UserId":"ana@example.org","Parameters":[{"Name":"MoveToFolder","Value":"Projects"},{"Name":"DeleteMessage","Value":"False"}]}'
An inbox rule was made that looks like payment fraud:
  match:
    - '{"CreationTime":"2026-03-09T06:00:00","Operation":"New-InboxRule","UserId":"ana@example.org","Parameters":[{"Name":"Name","Value":".."},{"Name":"MoveToFolder","Value":"Archive"}]}'
    - '{"CreationTime":"2026-03-09T06:00:00","Operation":"New-InboxRule","UserId":"ana@example.org","Parameters":[{"Name":"SubjectContainsWords","Value":"due;invoice"},{"Name":"ForwardTo","Value":"x@example.net"}]}'
  miss:
    - '{"CreationTime":"2026-03-09T06:00:00","Operation":"New-InboxRule","UserId":"ana@example.org","Parameters":[{"Name":"Name","Value":"Bills"},{"Name":"SubjectContainsWords","Value":"invoice"},{"Name":"MoveToFolder","Value":"Bills"}]}'
A rule for the whole organisation copies, diverts or drops mail:
  match:
    - '{"CreationTime":"2026-03-09T06:00:00","Operation":"New-TransportRule","UserId":"ana@example.org","Parameters":[{"Name":"BlindCopyTo","Value":"x@example.net"}]}'
  miss:
    - '{"CreationTime":"2026-03-09T06:00:00","Operation":"New-TransportRule","UserId":"ana@example.org","Parameters":[{"Name":"PrependSubject","Value":"External"}]}'
An account was given access to another mailbox:
  match:
    - '{"CreationTime":"2026-03-09T06:00:00","Operation":"Add-MailboxPermission","UserId":"ana@example.org","Parameters":[{"Name":"AccessRights","Value":"FullAccess"}]}'
  miss:
    - '{"CreationTime":"2026-03-09T06:00:00","Operation":"Set-MailboxFolderPermission","UserId":"ana@example.org","Parameters":[{"Name":"Identity","Value":"ana:\\Calendar"},{"Name":"User","Value":"Default"},{"Name":"AccessRights","Value":"Reviewer"}]}'
Mail or files of the organisation were exported by a search:
  match:
    - '{"CreationTime":"2026-03-09T06:00:00","Operation":"SearchExported","UserId":"ana@example.org"}'
  miss:
    - '{"CreationTime":"2026-03-09T06:00:00","Operation":"SearchStarted","UserId":"ana@example.org"}'
One account downloaded many files from cloud storage:
  match:
    - {format: cloudtrail, actor: ana, outcome: success, times: 200, event_type: FileDownloaded, target: '{n}.docx'}
  miss:
    - {format: cloudtrail, actor: ana, outcome: success, times: 200, event_type: FileDownloaded, target: a.docx}
A disk or database snapshot was shared with another cloud account:
  match:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"ModifySnapshotAttribute","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"createVolumePermission":{"add":{"items":[{"group":"all"}]}}}}'
  miss:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"ModifySnapshotAttribute","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"createVolumePermission":{"remove":{"items":[{"group":"all"}]}}}}'
Cloud storage was opened to everyone:
  match:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"PutBucketPolicy","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"bucketPolicy":{"Statement":[{"Effect":"Allow","Principal":{"AWS":"*"}}]}}}'
    - '{"timestamp":"2026-03-09T06:00:00Z","protoPayload":{"methodName":"storage.setIamPermissions","serviceData":{"policyDelta":{"bindingDeltas":[{"action":"ADD","role":"roles/storage.objectViewer","member":"allUsers"}]}}}}'
  miss:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"PutBucketPolicy","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"bucketPolicy":{"Statement":[{"Effect":"Deny","Principal":"*"}]}}}'
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"PutBucketPolicy","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"bucketPolicy":{"Statement":[{"Effect":"Allow","Principal":"*","Condition":{"IpAddress":{"aws:SourceIp":"192.0.2.1"}}}]}}}'
Access to stored cloud data was changed:
  match:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"PutBucketPolicy","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"bucketPolicy":{"Statement":[{"Effect":"Allow","Principal":{"AWS":"444455556666"}}]}}}'
  miss:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"PutBucketPolicy","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"bucketPolicy":{"Statement":[{"Effect":"Allow","Principal":{"Service":"cloudtrail.amazonaws.com"}}]}}}'
A file was shared by a link that anyone can use:
  match:
    - '{"CreationTime":"2026-03-09T06:00:00","Operation":"AnonymousLinkCreated","UserId":"ana@example.org"}'
  miss:
    - '{"CreationTime":"2026-03-09T06:00:00","Operation":"CompanyLinkCreated","UserId":"ana@example.org"}'
One account read many cloud secrets:
  match:
    - {format: cloudtrail, actor: ana, outcome: success, times: 15, event_type: GetSecretValue, target: 's{n}'}
  miss:
    - {format: cloudtrail, actor: ana, outcome: success, times: 15, event_type: GetSecretValue, target: s}
One account asked for the passwords or start-up data of many cloud machines:
  match:
    - {format: cloudtrail, actor: ana, outcome: success, times: 10, event_type: GetPasswordData, target: 'i-{n}'}
  miss:
    - {format: cloudtrail, actor: ana, outcome: success, times: 9, event_type: GetPasswordData, target: 'i-{n}'}
A cloud machine's credentials were used from more than one address:
  match:
    - {log: '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"GetCallerIdentity","userIdentity":{"arn":"arn:aws:sts::111122223333:assumed-role/web/i-0123456789abcdef0"},"sourceIPAddress":"203.0.113.{n}"}', times: 2}
  miss:
    - {log: '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"GetCallerIdentity","userIdentity":{"arn":"arn:aws:sts::111122223333:assumed-role/web/i-0123456789abcdef0"},"sourceIPAddress":"203.0.113.1"}', times: 2}
Many prompts for a second factor were refused:
  match:
    - {log: '{"createdDateTime":"2026-03-09T06:0{n}:00Z","userPrincipalName":"ana@example.org","ipAddress":"203.0.113.5","status":{"errorCode":500121}}', times: 5}
    - {log: '{"published":"2026-03-09T06:00:00Z","eventType":"user.mfa.okta_verify.deny_push","actor":{"alternateId":"ana@example.org"},"outcome":{"result":"SUCCESS"}}', times: 5}
  miss:
    - {log: '{"createdDateTime":"2026-03-09T06:00:00Z","userPrincipalName":"ana@example.org","ipAddress":"203.0.113.5","status":{"errorCode":50074}}', times: 5}
A login worked after many refused prompts for a second factor:
  match:
    - [{log: '{"createdDateTime":"2026-03-09T06:0{n}:00Z","userPrincipalName":"ana@example.org","ipAddress":"203.0.113.5","status":{"errorCode":500121}}', times: 5}, '{"createdDateTime":"2026-03-09T06:10:00Z","userPrincipalName":"ana@example.org","ipAddress":"203.0.113.5","status":{"errorCode":0}}']
  miss:
    - ['{"createdDateTime":"2026-03-09T06:00:00Z","userPrincipalName":"ana@example.org","ipAddress":"203.0.113.5","status":{"errorCode":0}}', {log: '{"createdDateTime":"2026-03-09T06:0{n}:00Z","userPrincipalName":"ana@example.org","ipAddress":"203.0.113.5","status":{"errorCode":500121}}', times: 5}]
The root user of an AWS account was used:
  match:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"CreateUser","userIdentity":{"arn":"arn:aws:iam::111122223333:root"}}'
  miss:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"ListBuckets","userIdentity":{"arn":"arn:aws:iam::111122223333:root"}}'
A login to the AWS console needed no second factor:
  match:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"ConsoleLogin","userIdentity":{"type":"IAMUser"},"responseElements":{"ConsoleLogin":"Success"},"additionalEventData":{"MFAUsed":"No"}}'
  miss:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"ConsoleLogin","userIdentity":{"type":"IAMUser"},"responseElements":{"ConsoleLogin":"Success"},"additionalEventData":{"MFAUsed":"Yes"}}'
A cloud login that the provider judged risky worked:
  match:
    - '{"createdDateTime":"2026-03-09T06:00:00Z","userPrincipalName":"ana@example.org","ipAddress":"203.0.113.5","status":{"errorCode":0},"riskLevelDuringSignIn":"high"}'
  miss:
    - '{"createdDateTime":"2026-03-09T06:00:00Z","userPrincipalName":"ana@example.org","ipAddress":"203.0.113.5","status":{"errorCode":53003},"riskLevelDuringSignIn":"high"}'
The identity provider or a user reported a risk to a cloud account:
  match:
    - '{"riskEventType":"anonymizedIPAddress","userPrincipalName":"ana@example.org","riskLevel":"medium"}'
  miss:
    - '{"riskEventType":"anonymizedIPAddress","userPrincipalName":"ana@example.org","riskLevel":"low"}'
A cloud login used a device code or a protocol without a second factor:
  match:
    - '{"createdDateTime":"2026-03-09T06:00:00Z","userPrincipalName":"ana@example.org","ipAddress":"203.0.113.5","status":{"errorCode":0},"authenticationProtocol":"deviceCode"}'
    - '{"createdDateTime":"2026-03-09T06:00:00Z","userPrincipalName":"ana@example.org","ipAddress":"203.0.113.5","status":{"errorCode":0},"authenticationProtocol":"none","clientAppUsed":"IMAP4"}'
  miss:
    - '{"createdDateTime":"2026-03-09T06:00:00Z","userPrincipalName":"ana@example.org","ipAddress":"203.0.113.5","status":{"errorCode":0},"authenticationProtocol":"none","clientAppUsed":"Browser"}'
One account was refused many different cloud calls:
  match:
    - {log: '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"Call{n}","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"errorCode":"AccessDenied"}', times: 10}
  miss:
    - {log: '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"Call{n}","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"errorCode":"ThrottlingException"}', times: 10}
One account listed many kinds of cloud resource:
  match:
    - {format: cloudtrail, actor: ana, outcome: success, times: 40, event_type: 'List{n}'}
  miss:
    - {format: cloudtrail, actor: ana, outcome: success, times: 40, event_type: ListBuckets}
A tool for attacking cloud accounts was used:
  match:
    - '{"createdDateTime":"2026-03-09T06:00:00Z","userPrincipalName":"ana@example.org","ipAddress":"203.0.113.5","status":{"errorCode":0},"userAgent":"azurehound/v2.1"}'
  miss:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"ListBuckets","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"userAgent":"aws-cli/2.15 Linux/6.1"}'
A command was run on a cloud machine through the provider:
  match:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"SendCommand","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"documentName":"AWS-RunShellScript"}}'
    - '{"time":"2026-03-09T06:00:00Z","operationName":"Microsoft.Compute/virtualMachines/runCommand/action","resourceId":"/subscriptions/1/resourceGroups/g","resultType":"Success"}'
  miss:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"SendCommand","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"documentName":"AWS-RunPatchBaseline"}}'
A session was opened on a cloud machine through the provider:
  match:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"StartSession","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"}}'
  miss:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"StartSession","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"errorCode":"AccessDenied"}'
One account deleted many cloud resources:
  match:
    - {format: cloudtrail, actor: ana, outcome: success, times: 20, event_type: DeleteSnapshot}
  miss:
    - {format: cloudtrail, actor: ana, outcome: success, times: 20, event_type: DeleteRoute}
One account deleted many files from cloud storage:
  match:
    - {format: cloudtrail, actor: ana, outcome: success, times: 200, action: file_delete}
  miss:
    - {format: cloudtrail, actor: ana, outcome: success, times: 200, action: file_delete, every: 10}
Cloud data was put beyond recovery:
  match:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"ScheduleKeyDeletion","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"}}'
  miss:
    - '{"eventTime":"2026-03-09T06:00:00Z","eventSource":"x.amazonaws.com","eventName":"CopyObject","userIdentity":{"arn":"arn:aws:iam::111122223333:user/ana"},"requestParameters":{"x-amz-server-side-encryption":"AES256"}}'
