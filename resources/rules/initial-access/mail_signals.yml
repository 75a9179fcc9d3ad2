title: A mail has a forged or misleading sender
id: cbcda434-1afc-5df3-9f70-ff7ecb5ba86d
author: Casework
description: The sender's name shows another address, the message failed its domain's checks, or replies go to another domain.
level: medium
falsepositives: [A mailing list or a forwarder, A service that sends for its customers]
tags: [attack.initial-access, attack.t1566, attack.t1684.002]
logsource: {product: casework, service: mail}
detection:
  signal:
    alarms: [address_in_name, several_senders, reply_to_elsewhere, dmarc_failed, spf_failed]
  condition: signal
---
title: A mail has a disguised or dangerous link
id: b0eaebb0-5366-539b-9b5f-9ed69362a48b
author: Casework
description: A link leads elsewhere than it shows, leads to a bare address or starts a program, or the message has a form that asks for a password.
level: medium
falsepositives: [A newsletter that counts clicks, A link to an internal device]
tags: [attack.initial-access, attack.t1566.002, attack.t1566]
logsource: {product: casework, service: mail}
detection:
  signal:
    alarms: [link_text_mismatch, link_hides_host, link_to_ip, link_runs, password_form]
  condition: signal
---
title: A mail has an attachment that can run code
id: 0e327c3e-1bc0-5705-8d50-c9bf5faccd03
author: Casework
description: An attachment is or holds a program, a script or a document with macros or other content that runs, or its name is disguised.
level: medium
falsepositives: [Colleagues who exchange scripts or workbooks with macros]
tags: [attack.initial-access, attack.t1566.001, attack.t1566]
logsource: {product: casework, service: mail}
detection:
  signal:
    alarms: [
      attachment_runs, attachment_holds_program, attachment_macros, attachment_name_reversed, web_page_with_script,
      pdf_runs,
      ]
  condition: signal
---
title: A mail says that an attachment was removed
id: 8a120923-ae15-5963-86c8-5c851dad0462
author: Casework
description: A notice in the message says that a filter took out an attachment. Other recipients may have got it.
level: medium
falsepositives: [A filter that removes all files of some types]
tags: [attack.initial-access, attack.t1566.001, attack.t1566]
logsource: {product: casework, service: mail}
detection:
  signal:
    alarms: attachment_removed
  condition: signal
---
title: A mail from a forged sender has a dangerous link or attachment
id: d4b7b5dc-d867-5d6c-92a5-a3527792c995
author: Casework
description: The sender is forged, and the message also has a link that hides its host, a password form or an attachment that can run code.
level: high
falsepositives: [A phishing exercise]
tags: [attack.initial-access, attack.t1566]
logsource: {product: casework, service: mail}
detection:
  forged:
    alarms: [address_in_name, several_senders, dmarc_failed, spf_failed]
  payload:
    alarms: [
      link_hides_host, link_to_ip, link_runs, password_form, attachment_runs, attachment_holds_program,
      attachment_macros, attachment_name_reversed, web_page_with_script, pdf_runs,
      ]
  condition: forged and payload
