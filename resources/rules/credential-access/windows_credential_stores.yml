title: A tool for stealing credentials was run
casework_titles:
  autostart: A tool for stealing credentials is set to start automatically
id: f4b66f85-825b-4d38-bb49-53f1cd6d0597
description: The command has the arguments of Mimikatz, Rubeus or a similar tool, whatever its file is called.
author: Casework
level: critical
tags: [attack.credential-access, attack.t1003, attack.t1558]
falsepositives: [An approved security test]
logsource: {product: windows, category: any_command}
detection:
  tool:
    CommandLine|re|i:
      - '\b(sekurlsa|lsadump|kerberos|dpapi|vault|token|privilege|misc|crypto)::(logonpasswords|wdigest|msv|pth|tickets|ekeys|minidump|sam|secrets|cache|lsa|dcsync|dcshadow|trust|backupkeys|golden|ptt|list|masterkey|chrome|cred|elevate|debug|memssp|skeleton|capi|certificates)(\s|"|''|$)'
      - '\binvoke-(mimikatz|mimikittenz|kerberoast|dcsync|rubeus|ninjacopy|inveigh|asreproast|powerdump|safetykatz)|\bget-(gpppassword|passhashes|lsasecret|addbaccount|adreplaccount)\b'
      - '\s(kerberoast|asreproast|tgtdeleg)(\s+/|\s*$)|\s(asktgt|asktgs|s4u|ptt|golden|silver)\s+/(user|ticket|rc4|aes256):|\sdump\s+/(service|luid):'
  condition: tool
---
title: A known attack tool was started
casework_titles:
  autostart: A known attack tool is set to start automatically
  present: A known attack tool was present
  created: A file with the name of a known attack tool was created
id: bd097e31-f253-4360-957c-8f62ff838978
description: >-
  The name or the version information of the program is that of a well-known tool for stealing credentials or gaining
  privileges.
author: Casework
level: high
tags: [attack.credential-access, attack.execution, attack.t1003, attack.t1588.002]
falsepositives: [An approved security test]
logsource: {product: windows, category: process_creation}
detection:
  named:
    Image|re|i: '\\(mimikatz|rubeus|lazagne|safetykatz|nanodump|\S*dumpert|ppldump|pwdump|gsecdump|fgdump|wce\.|secretsdump|pypykatz|kekeo|kerbrute|certify\.|certipy|whisker\.|krbrelay|petitpotam|inveigh|crackmapexec|netexec|nxc\.|trufflehog|memprocfs|kdu\.|edr-?freeze|seatbelt|winpeas|sharp(up\.|dpapi|chrome|view|wmi|rdp|move|ersist|dump|katz)|\w+potato|printspoofer|akagi|uacme|hashcat|ntlmrelayx|edrsilencer)[^\\]*$'
  built:
    OriginalFileName|re|i: '^(mimikatz|rubeus|safetykatz|seatbelt|certify|whisker|krbrelay\w*|inveigh|winpeas|sharp(up|dpapi|chrome|view|wmi|rdp|move|ersist|dump|katz)|\w+potato|akagi)\.exe$'
  maker:
    Company|contains: gentilkiwi
  condition: named or built or maker
---
title: The registry hives that hold password hashes were copied
id: 89f6cdfd-b161-4bfc-a60d-f63c8bf07f42
description: The SAM, SECURITY and SYSTEM hives together give the password hashes and secrets of a machine.
author: Casework
level: high
tags: [attack.credential-access, attack.t1003.002, attack.t1003.004]
falsepositives: [A backup script]
logsource: {product: windows, category: any_command}
detection:
  copy:
    CommandLine|re|i:
      - '\breg(\.exe)?"?\s+(save|export)\s+"?(hklm|hkey_local_machine)\\+(sam|security|system)\\?("|\s)'
      - '(copy|\bcp\b|esentutl|shadowcopy\d|@GMT-).*\\config\\+(regback\\)?(sam|security|system)("|''|\s|$)|\bregedit(\.exe)?"?\s+.*/e\s.*machine\\(sam|security)\b'
  condition: copy
---
title: The Active Directory database was copied
id: 6f12259d-c4a2-4dee-9f90-54731b294cea
description: The file ntds.dit holds the password hash of every account in the domain.
author: Casework
level: high
tags: [attack.credential-access, attack.t1003.003]
falsepositives: [Preparing media for a new domain controller]
logsource: {product: windows, category: any_command}
detection:
  copy:
    CommandLine|re|i: '(ntdsutil|dsdbutil).*(\bifm\b|\bcr\w* f\w*\s|\bac\w* i\w* ntds|snapshot)|(copy|\bcp\b|esentutl|7z|rar|wbadmin).*ntds\.dit'
  condition: copy
---
title: A copy of a password database was written
id: 51159d5c-2d06-4668-9547-59b287ce9093
description: A file named as the directory database or the SAM hive was written outside its own folder.
author: Casework
level: high
tags: [attack.credential-access, attack.t1003.003, attack.t1003.002]
falsepositives: [A backup or a restore]
logsource: {product: windows, category: file_event}
detection:
  copy:
    TargetFilename|re|i: '\\(ntds\.dit|sam|(sam|security)\.(hive?|save|bak|dump))$'
  usual:
    TargetFilename|re|i: '\\windows\\(ntds|system32\\config|winsxs|servicing)\\|\\\$windows\.~bt\\|\\containers\\|\\windows\\system32\\ntds\.dit'
  condition: copy and not usual
---
title: The directory database was opened from an unusual place
id: a3adedbe-db0f-4b70-ad2d-1eb68a4e4706
description: >-
  The database engine made or attached ntds.dit outside its own folder, as it does when ntdsutil takes a copy.
author: Casework
level: medium
tags: [attack.credential-access, attack.t1003.003]
falsepositives: [Preparing media for a new domain controller]
logsource: {product: windows, service: application}
detection:
  made:
    Provider_Name: ESENT
    EventID: [216, 325, 326, 327]
    Data|re|i: 'ntds\.dit'
  snapshot:
    Data|re|i: '\$SNAP_|\\Active Directory\\ntds\.dit|\\(users|programdata|te?mp|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing))\\.*ntds\.dit'
  condition: made and snapshot
---
title: A shadow copy was made or opened by hand
id: c5236dfe-21a8-449d-ac2a-74d0c667ffd3
description: A shadow copy gives access to files that Windows keeps locked, such as its password databases.
author: Casework
level: medium
tags: [attack.credential-access, attack.t1003.003, attack.t1006]
falsepositives: [A backup script]
logsource: {product: windows, category: any_command}
detection:
  shadow:
    CommandLine|re|i: '\bvssadmin(\.exe)?"?\s+create\s+shadow|shadowcopy\s+call\s+create|win32_shadowcopy.*\bcreate\b|(mklink|copy|type)\s.*HarddiskVolumeShadowCopy|\bdiskshadow(\.exe)?"?\s+[-/]s'
  condition: shadow
---
title: Stored passwords were searched for or listed
id: fe34a164-fd45-424f-bd88-1f86fa12e2ce
description: >-
  The command looks for passwords in files, the registry, the credential manager, wireless profiles or the settings of
  IIS.
author: Casework
level: medium
tags: [attack.credential-access, attack.t1552.001, attack.t1552.002, attack.t1555.004, attack.t1552.006]
falsepositives: [An administrator who looks for a lost password]
logsource: {product: windows, category: any_command}
detection:
  search:
    CommandLine|re|i:
      - '\breg(\.exe)?"?\s+query\s.*(/f\s+"?passw|DefaultPassword|\\PuTTY\\Sessions|\\WinSCP|vnc)|\bfindstr(\.exe)?"?\s+(.*\s)?[-/](si?|is|spin)\s.*(passw|pwd)|findstr.*cpassword'
      - '\bcmdkey(\.exe)?"?\s+[-/]l|\bvaultcmd(\.exe)?"?\s+/list|wlan\s+s\w+\s+p.*key\s*=\s*clear|keymgr(\.dll)?\W+KRShowKeyMgr|PasswordVault.*Retrieve(All|Password)'
      - '\bappcmd(\.exe)?"?\s+list\s.*/text:(\*|\S*password)|aspnet_regiis.*-pdf?\s.*connectionStrings|-r(ecurse)?\b.*select-string\s.*passw|\b(dir|type)\s.*(unattend\.xml|\.kdbx|ConsoleHost_history)'
      - '\b(findstr|find)(\.exe)?"?\s+(/i\s+)?"?lsass'
  condition: search
---
title: A command took the saved passwords of a browser
id: 636200a7-6fa9-44d1-a361-cc789f926eed
description: The command names the files in which a browser keeps passwords and cookies.
author: Casework
level: high
tags: [attack.credential-access, attack.t1555.003]
falsepositives: [A script that moves a profile to a new computer]
logsource: {product: windows, category: any_command}
detection:
  store:
    CommandLine|re|i: '\\(Login Data|Network\\Cookies|logins\.json|key[34]\.db)\b|(copy|\bcp\b).*\\(User Data|Firefox\\Profiles|Opera Stable)\b.*te?mp'
  condition: store
---
title: Another program read a store of passwords
id: 8df33c4f-aa49-49ba-a8ca-db9eced9eac5
description: A script host, or a program in a user's folder, read the saved passwords of a browser or of Windows.
author: Casework
level: medium
tags: [attack.credential-access, attack.t1555.003, attack.t1555.004]
falsepositives: ['Backup software, or a browser that imports a profile']
logsource: {product: windows, category: file_access}
detection:
  store:
    FileName|re|i: '\\(Login Data|logins\.json|key[34]\.db|signons\.sqlite)$|\\Microsoft\\(Credentials|Vault)\\.'
  usual:
    Image|re|i: '\\program files|\\windows defender|\\(chrome|msedge|firefox|brave|opera|vivaldi|lsass|svchost|explorer|searchprotocolhost)\.exe$|^system$'
  condition: store and not usual
---
title: A private key was exported
id: 3cc3dd60-585c-4c3c-94d0-cbec49074b35
description: A certificate with its private key lets its holder log on or sign as its owner.
author: Casework
level: medium
tags: [attack.credential-access, attack.t1552.004, attack.t1649]
falsepositives: [An administrator who moves a certificate]
logsource: {product: windows, category: any_command}
detection:
  export:
    CommandLine|re|i: '\bcertutil(\.exe)?"?\s+.*[-/](exportpfx|backupkey)\b|\bExport-PfxCertificate\s+-'
  condition: export
---
title: Network traffic was captured
id: 61d6d2fe-64a6-49c7-a469-0020bf071d21
description: A capture of traffic can hold passwords and hashes.
author: Casework
level: medium
tags: [attack.credential-access, attack.discovery, attack.t1040]
falsepositives: [Troubleshooting of the network]
logsource: {product: windows, category: any_command}
detection:
  capture:
    CommandLine|re|i: '\bnetsh(\.exe)?"?\s+trace\s+start.*capture\s*=\s*yes|\bpktmon(\.exe)?"?\s+start|\b(tshark|dumpcap|windump)\.exe.*-i\s'
  condition: capture
---
title: A script asked for a password or recorded keys
id: 9dd70203-d47d-494c-a5a5-49922d7dc5c8
description: The script shows a false prompt and reads the password from it, or records what is typed.
author: Casework
level: medium
tags: [attack.credential-access, attack.collection, attack.t1056.002, attack.t1056.001]
falsepositives: [A script of an administrator that asks for credentials]
logsource: {product: windows, category: any_command}
detection:
  capture:
    CommandLine|re|i: '(?s)PromptForCredential.*(GetNetworkCredential|ValidateCredentials)|GetAsyncKeyState|\bGet-Keystrokes\b|CredUIPromptFor'
  condition: capture
