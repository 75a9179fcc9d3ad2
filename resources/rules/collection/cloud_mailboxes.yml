title: Mail was set to be forwarded
id: b3085f23-a5fd-5d00-a784-c7816962ea1a
author: Casework
description: An inbox rule or a mailbox setting now sends mail on to another address, also after the password is changed.
level: medium
falsepositives: [A user who forwards mail to a colleague or to another address of their own]
tags: [attack.collection, attack.t1114.003]
logsource: {product: casework, service: cloud}
detection:
  forwarded:
    - event_type: [New-InboxRule, Set-InboxRule, Set-Mailbox]
      cloud_forwarding|exists: true
    - event_type: UpdateInboxRules
      raw|contains: [forward, redirect]
    - event_type|endswith: [.emailForwardingOutOfDomain, .createEmailMonitor]
  worked:
    outcome: success
  microsoft:
    actor|startswith: ['NT AUTHORITY\SYSTEM', 'NT SERVICE\MSExchange']
  condition: forwarded and worked and not microsoft
---
title: An inbox rule was made that hides mail
id: 087801b7-aa32-5072-b393-a5075472bae1
author: Casework
description: A rule deletes mail, or moves it to a folder that few people open, so that the owner misses replies and warnings.
level: medium
falsepositives: [A user who tidies away newsletters]
tags: [attack.stealth, attack.t1564.008, attack.t1114.003]
logsource: {product: casework, service: cloud}
detection:
  rule:
    event_type: [New-InboxRule, Set-InboxRule]
  hides:
    - Parameters.DeleteMessage: ['True', $true]
    - Parameters.SoftDeleteMessage: ['True', $true]
    - Parameters.MoveToFolder|contains: [RSS, Conversation History, Archive, Junk, Deleted, Notes]
  outlook:
    event_type: UpdateInboxRules
    OperationProperties.RuleActions|contains: [Delete, RSS, Conversation History]
  worked:
    outcome: success
  condition: worked and ((rule and hides) or outlook)
---
title: An inbox rule was made that looks like payment fraud
id: d880999e-998b-5153-918b-47ddd524e1dd
author: Casework
description: A rule that forwards, moves or deletes mail has a name of only a character or two, or picks mail about payments or a break-in and hides or forwards it.
level: high
falsepositives: [Staff in finance who forward invoices]
tags: [attack.collection, attack.stealth, attack.t1114.003, attack.t1564.008]
logsource: {product: casework, service: cloud}
detection:
  rule:
    event_type: [New-InboxRule, Set-InboxRule]
  takes_away:
    - cloud_forwarding|exists: true
    - Parameters.DeleteMessage: ['True', $true]
    - Parameters.MoveToFolder|contains: [RSS, Conversation History, Junk, Deleted]
  moves:
    Parameters.MoveToFolder|exists: true
  nameless:
    Parameters|re: '"Name","Value":"([.,;:_ /-]{1,5}|[a-z])"'
  words:
    Parameters|re: '(?i)ContainsWords[^}]*\b(invoice|payment|wire|remittance|bank|iban|payroll|phish|hack|compromis|password)'
  worked:
    outcome: success
  condition: rule and worked and ((nameless and (takes_away or moves)) or (words and takes_away))
---
title: A rule for the whole organisation copies, diverts or drops mail
id: af26b5c6-a508-5f26-8517-d114abb98498
author: Casework
description: A transport or journal rule now copies, redirects or deletes mail, or lets it pass the spam filter, or a new connector relays it.
level: medium
falsepositives: [Archiving, A mail gateway]
tags: [attack.collection, attack.t1114.003]
logsource: {product: casework, service: cloud}
detection:
  changed:
    - event_type: [New-TransportRule, Set-TransportRule]
      raw|contains: [BlindCopyTo, RedirectMessageTo, CopyTo, AddToRecipients, DeleteMessage, SetSCL, forward]
    - event_type: [New-JournalRule, New-InboundConnector]
  worked:
    outcome: success
  microsoft:
    actor|startswith: ['NT AUTHORITY\SYSTEM', 'NT SERVICE\MSExchange']
  condition: changed and worked and not microsoft
---
title: An account was given access to another mailbox
id: 7d4c8bc2-1a89-599b-be9f-980201ab2d7a
author: Casework
description: An account may now read another's mailbox or send as it, or a folder was opened to everyone.
level: medium
falsepositives: [An assistant, A shared mailbox]
tags: [attack.persistence, attack.collection, attack.t1098.002, attack.t1098.003]
logsource: {product: casework, service: cloud}
detection:
  granted:
    - event_type: [Add-MailboxPermission, Add-RecipientPermission]
    - event_type: Set-Mailbox
      Parameters.GrantSendOnBehalfTo|exists: true
    - event_type: [Add-MailboxFolderPermission, Set-MailboxFolderPermission]
      Parameters.User: [Default, Anonymous]
      Parameters.AccessRights|contains: [Owner, Editor, Reviewer, ReadItems]
  calendar:
    Parameters.Identity|endswith: Calendar
  worked:
    outcome: success
  microsoft:
    actor|startswith: ['NT AUTHORITY\SYSTEM', 'NT SERVICE\MSExchange']
  condition: granted and worked and not microsoft and not calendar
---
title: Mail or files of the organisation were exported by a search
id: 4f29fb40-391e-5b7d-b3ab-7b5b4ab41318
author: Casework
description: The results of a compliance search, or a whole mailbox, were exported.
level: medium
falsepositives: [Legal discovery, This investigation]
tags: [attack.collection, attack.t1114.002]
logsource: {product: casework, service: cloud}
detection:
  exported:
    - event_type: [SearchExported, SearchExportDownloaded, New-MailboxExportRequest]
    - event_type: New-ComplianceSearchAction
      raw|contains: Export
  worked:
    outcome: success
  condition: exported and worked
