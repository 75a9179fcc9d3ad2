title: A database was dumped to a temporary folder or the network
id: 06dc197c-c645-4009-87fb-caf23a921851
description: A database was exported to a temporary folder or a site's folder, or piped to another machine.
author: Casework
level: medium
falsepositives: [An administrator who moves a database]
tags: [attack.collection, attack.t1005, attack.t1074.001]
logsource: {product: linux, category: process_creation}
detection:
  dump:
    CommandLine|re: '\b(mysqldump|mariadb-dump|pg_dump|pg_dumpall|mongodump|mongoexport)\b.*([ >=]/(tmp|var/tmp|dev/shm|var/www)/|\| *(nc|ncat|curl|ssh)\b)'
  scheduled:
    Action: cron_job
  condition: dump and not scheduled
---
title: A database was dumped
id: abe7ed7d-da55-4ef2-8ec3-4a70c0a6fe22
description: A program that exports a whole database was run.
author: Casework
level: low
falsepositives: [Backups]
tags: [attack.collection, attack.t1005]
logsource: {product: linux, category: process_creation}
detection:
  tool:
    Image|endswith: [/mysqldump, /mariadb-dump, /pg_dump, /pg_dumpall, /mongodump, /mongoexport]
  condition: tool
---
title: Files were packed in a temporary folder
id: c60452c2-8302-46f9-9332-941ffae084e3
description: An archive was made in a temporary folder, where data is often gathered before it is taken.
author: Casework
level: low
falsepositives: [Backups and bug reports]
tags: [attack.collection, attack.t1560.001]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '\b(tar +-?\w*c\w*|zip|7za? +a|rar +a|gzip|xz|bzip2|zstd) +(-\S+ +)*/(tmp|var/tmp|dev/shm)/'
  condition: command
---
title: Home or system folders were packed into a hidden place
id: 30b3686d-ff81-4f4a-8530-09fc592e739c
description: >-
  An archive was made in shared memory or under a hidden temporary name, or all home folders were packed into a
  temporary folder.
author: Casework
level: medium
falsepositives: [A backup made by hand]
tags: [attack.collection, attack.t1560.001, attack.t1074.001]
logsource: {product: linux, category: process_creation}
detection:
  command:
    CommandLine|re:
      - '\b(tar +-?\w*c\w*|zip|7za? +a|rar +a) +(-\S+ +)*/(dev/shm/|(var/)?tmp/(\S*/)?\.\w|(var/)?tmp/\S+ +/(home|root|etc)/?( |$))'
  condition: command
