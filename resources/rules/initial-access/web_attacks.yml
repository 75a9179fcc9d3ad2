title: A web server answered a path traversal
id: a78cf96c-e4c4-4da7-8c3e-61bde6eae944
description: >-
  A request named a file outside the site's folder, and got a success status. Compare the size of the reply with that
  of an ordinary page.
author: Casework
level: medium
falsepositives: ['A scanner, on a site that gives a success status to any request']
tags: [attack.initial-access, attack.t1190]
casework_query:
  actions: [http_request]
  sql: |
    FROM answered_attacks('traversal')
---
title: A web server answered or failed on SQL injection
id: f6ffafe2-3348-41e3-b532-11731691e4a8
description: >-
  A request held SQL, and got a success status or a server error, which suggests that it reached the database.
author: Casework
level: medium
falsepositives: ['A scanner, on a site that gives a success status to any request']
tags: [attack.initial-access, attack.t1190]
casework_query:
  actions: [http_request]
  sql: |
    FROM answered_attacks('sql')
---
title: A web server answered or failed on an injected command
id: 430d2205-45e2-45ac-a9d2-e23e42db070d
description: A request held a shell command or PHP code, and got a success status or a server error.
author: Casework
level: medium
falsepositives: ['A scanner, on a site that gives a success status to any request']
tags: [attack.initial-access, attack.t1190, attack.t1059]
casework_query:
  actions: [http_request]
  sql: |
    FROM answered_attacks('command')
---
title: A web server answered a JNDI lookup or a template expression
id: 4f36a714-056b-42f1-a06c-268a71958866
description: >-
  A request, its user agent or its referrer held an expression for a logger, a template engine or a shell to evaluate,
  and got a success status or a server error.
author: Casework
level: medium
falsepositives: ['A scanner, on a site that gives a success status to any request']
tags: [attack.initial-access, attack.t1190]
casework_query:
  actions: [http_request]
  sql: |
    FROM answered_attacks('template')
---
title: A web server answered a request to fetch a cloud's metadata
id: b67abe77-625a-4db5-97d0-d5aed73499d7
description: >-
  A parameter named the metadata service, which holds the server's cloud credentials, or a protocol that is used to
  reach inside services.
author: Casework
level: medium
falsepositives: ['A scanner, on a site that gives a success status to any request']
tags: [attack.initial-access, attack.t1190, attack.t1552.005]
casework_query:
  actions: [http_request]
  sql: |
    FROM answered_attacks('forgery')
---
title: A web server gave out a file of secrets
id: 9141bd45-0adf-4fb9-8cc7-37a3a721facb
description: A request for a file that holds passwords, keys or source code got a success status.
author: Casework
level: medium
falsepositives: ['A scanner, on a site that gives a success status to any request']
tags: [attack.initial-access, attack.t1190, attack.t1552.001]
casework_query:
  actions: [http_request]
  sql: |
    FROM answered_attacks('secrets')
---
title: A web server answered a request that held a script
id: a33c99a4-79bf-46ad-a138-4bdd5d3bd20f
description: >-
  A request held HTML that runs a script, and got a success status. It does harm only if the page repeats it to a
  user.
author: Casework
level: low
falsepositives: ['A scanner, on a site that gives a success status to any request']
tags: [attack.initial-access, attack.t1189]
casework_query:
  actions: [http_request]
  sql: |
    FROM answered_attacks('script')
---
title: A web server refused attacks
id: 147f9b65-2e64-4fb8-baf4-a50ab2d08b07
description: Requests that look like attacks got an error or a redirection. Every public site sees these.
author: Casework
level: low
falsepositives: [Scanners of the whole internet]
tags: [attack.initial-access, attack.t1190]
casework_query:
  actions: [http_request]
  sql: |
    SELECT record, source_ip, day AS "#day", count(*) OVER (PARTITION BY source_ip, day) AS count FROM web_attacks WHERE NOT answered
