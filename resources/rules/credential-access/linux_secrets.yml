title: Linux password hashes were read
id: 1a9b2e87-3d15-4cf9-b6c2-2344f83338e2
description: A command read or copied the shadow file, whose hashes can be cracked elsewhere.
author: Casework
level: high
falsepositives: ['An administrator who checks an account, or a backup']
tags: [attack.credential-access, attack.t1003.008]
logsource: {product: linux, category: process_creation}
detection:
  read:
    CommandLine|re:
      - '\b(cat|tac|less|more|head|tail|strings|cp|scp|base64|xxd|od|nl|dd|tar|zip|curl|nc)\b[^|;&>]*/etc/(g?shadow-?|master\.passwd|security/opasswd)($|[\s;|&)"''])'
      - '\bunshadow +\S'
      - '\bgetent +shadow *($|[|>])'
  backup:
    CommandLine|re: '^(\S*/)?cp (-\w+ )*/etc/g?shadow (/var/backups/|/etc/)?g?shadow[.\w-]*$'
  condition: read and not backup
---
title: The shadow file was searched or opened in an editor
id: ba800a27-791c-450b-8761-c9f3a0ffa53c
description: A command picked lines from the file of password hashes, or opened it in an editor.
author: Casework
level: medium
falsepositives: ['An administrator who checks an account, or a compliance scan']
tags: [attack.credential-access, attack.t1003.008]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '\b(e?grep|awk|cut|sed|vim?|nano|ed)\b[^|;&>]*/etc/shadow($|[\s;|&)])'
  condition: command
---
title: Other accounts' shell histories were read
id: eb9dbbf7-5cf8-4602-9684-337651532164
description: A command read the histories of all accounts, or searched one for passwords.
author: Casework
level: medium
falsepositives: [An investigator]
tags: [attack.credential-access, attack.t1552.003]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '\b(cat|tac|less|more|head|tail|strings|cp|scp|base64|xxd|od|nl|dd|tar|zip|curl|nc|e?grep|awk)\b[^|;&>]*/\*/\.\w*history'
      - '\.\w*history\b.*\| *e?grep .*(?i:pass|secret|token)|\be?grep .*(?i:pass|secret|token).*\.\w*history\b'
      - '\bfind +/.* -name +\S*\.bash_history'
  condition: command
---
title: A command asked the metadata service for the host's cloud credentials
id: 964ea18a-4339-45fb-967e-bed04e7e9c0e
description: A download tool fetched the credentials of the host's cloud role, which then work from anywhere.
author: Casework
level: medium
falsepositives: [Start-up scripts that use no cloud library]
tags: [attack.credential-access, attack.t1552.005]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '\b(curl|wget)\b.*(/meta-data/(iam/|identity-credentials/ec2/)security-credentials|/service-accounts/\S+/token|/metadata/identity/oauth2/token)'
  condition: command
---
title: A private SSH key was read
id: deba9146-491b-4ce4-b866-cd267d4b516c
description: A command printed, copied or searched for private keys, with which other hosts can be entered.
author: Casework
level: medium
falsepositives: [A user who moves their own key]
tags: [attack.credential-access, attack.t1552.004]
logsource: {product: linux, category: process_creation}
detection:
  read:
    CommandLine|re:
      - '\b(cat|tac|less|more|head|tail|strings|cp|scp|base64|xxd|od|nl|dd|tar|zip|curl|nc|e?grep|awk)\b[^|;&>]*(\.ssh/(id_[a-z0-9_]+|\*|[\w-]+\.pem)|ssh_host_\w+_key)($|[\s;|&)"''])'
      - '\b(find|locate)\b.*\bid_(rsa|dsa|ecdsa|ed25519|\*)'
      - '\bgrep\b.* -\w*[rR].*PRIVATE KEY'
      - '\b(tar|zip)\b[^|;]*/\.ssh/?( |$)'
  used:
    CommandLine|re: '\b(scp|ssh)\b.* -i '
  condition: read and not used
---
title: A file of stored credentials was read
id: 49f4528b-87cf-4188-864a-101d414ca0bc
description: >-
  A command printed or copied a file that holds the passwords of a site's database, or credentials for a cloud, a
  cluster or a repository.
author: Casework
level: medium
falsepositives: [An administrator who checks a setting]
tags: [attack.credential-access, attack.t1552.001]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '\b(cat|tac|less|more|head|tail|strings|cp|scp|base64|xxd|od|nl|dd|tar|zip|curl|nc|e?grep|awk)\b[^|;&>]*(\.aws/credentials|\.git-credentials|\.netrc|\.pgpass|\.my\.cnf|\.docker/config\.json|\.vault-token|/proc/(\*|1)/environ|gcloud/\S*credentials\S*|\.azure/\S*[tT]oken\S*|serviceaccount/token|mysql/debian\.cnf|tomcat-users\.xml|wp-config\.php|/www/\S*(config(uration|\.inc)?\.php|settings\.php|database\.yml|\.env))($|[\s;|&)"''])'
  condition: command
---
title: Files were searched for passwords
id: 20122b95-edb1-4ef3-80f9-219b081de555
description: A command searched whole folders for passwords, or for files named for credentials.
author: Casework
level: medium
falsepositives: [A developer who checks code for secrets]
tags: [attack.credential-access, attack.t1552.001]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '\bgrep\b[^|;]* -\w*[rR][^|;]*(?i:passw|secret|credential|api_?key)[^|;]* /((etc|home|opt|srv|root|var/www)\S*)?( |$)'
      - '\bfind +/[^|;]* -i?name +\S*(?i:credential|password|secret|\.kdbx)'
  condition: command
---
title: A Linux process's memory was read for secrets
id: 2edaf218-7866-4707-a9ee-19c44b2b6668
description: A command dumped the memory of a process that handles logins, or ran a tool that does so.
author: Casework
level: high
falsepositives: [Debugging]
tags: [attack.credential-access, attack.t1003.007]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '(?i)\b(mimipenguin|lazagne|3snake)\b'
      - '\b(dd|cat|strings)\b[^|;]*/proc/[\w$]+/mem\b'
      - '\b(gcore|gdb|strace)\b.*\b(pidof|pgrep) +(-\w+ +)*(sshd|gnome-keyring|gdm|sssd|ssh-agent)'
  condition: command
---
title: A Linux tool guessed or cracked passwords
id: 7907d2d4-e431-46de-9998-89a84625608b
description: A program that guesses passwords over the network or cracks their hashes was run.
author: Casework
level: medium
falsepositives: [A security audit]
tags: [attack.credential-access, attack.t1110]
logsource: {product: linux, category: process_creation}
detection:
  tool:
    Image|endswith: [/hydra, /medusa, /ncrack, /patator, /john, /hashcat, /kerbrute, /crackmapexec, /netexec, /nxc]
  condition: tool
