A mail has a forged or misleading sender:
  match:
    - {"file": "a.eml", "log": "From: ana@example.org\nTo: bo@example.org\nSubject: Hello\nReply-To: ana@example.net\nContent-Type: text/html\n\nHello"}
    - {format: mail, fields: {alarms: [address_in_name]}}
    - {format: mail, fields: {alarms: [several_senders]}}
    - {format: mail, fields: {alarms: [dmarc_failed]}}
    - {format: mail, fields: {alarms: [spf_failed]}}
  miss:
    - {"file": "a.eml", "log": "From: ana@example.org\nTo: bo@example.org\nSubject: Hello\nReply-To: desk@example.org\nContent-Type: text/html\n\nHello"}
A mail has a disguised or dangerous link:
  match:
    - {"file": "a.eml", "log": "From: ana@example.org\nTo: bo@example.org\nSubject: Hello\nContent-Type: text/html\n\n<a href=\"https://example.net/\">https://example.org/</a>"}
    - {format: mail, fields: {alarms: [link_hides_host]}}
    - {format: mail, fields: {alarms: [link_to_ip]}}
    - {format: mail, fields: {alarms: [link_runs]}}
    - {format: mail, fields: {alarms: [password_form]}}
  miss:
    - {"file": "a.eml", "log": "From: ana@example.org\nTo: bo@example.org\nSubject: Hello\nContent-Type: text/html\n\n<a href=\"https://example.org/\">https://example.org/</a>"}
A mail has an attachment that can run code:
  match:
    - {format: mail, fields: {alarms: [attachment_runs]}}
    - {format: mail, fields: {alarms: [attachment_holds_program]}}
    - {format: mail, fields: {alarms: [attachment_macros]}}
    - {format: mail, fields: {alarms: [attachment_name_reversed]}}
    - {format: mail, fields: {alarms: [web_page_with_script]}}
    - {format: mail, fields: {alarms: [pdf_runs]}}
  miss:
    - {format: mail, fields: {warnings: [pdf_active]}}
A mail says that an attachment was removed:
  match:
    - {format: mail, fields: {alarms: [attachment_removed]}}
  miss:
    - {format: mail, fields: {alarms: [attachment_runs]}}
A mail from a forged sender has a dangerous link or attachment:
  match:
    - {format: mail, fields: {alarms: [dmarc_failed, attachment_macros]}}
  miss:
    - {format: mail, fields: {alarms: [reply_to_elsewhere, link_text_mismatch]}}
