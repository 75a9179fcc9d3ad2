title: A web page was given commands to run
id: f50e6d91-1528-4989-ad12-a7be6e8ee8e4
description: A parameter held a whole command, as those of a web shell do, and the request got a success status.
author: Casework
level: high
falsepositives: ['A scanner, on a site that gives a success status to any request']
tags: [attack.persistence, attack.t1505.003, attack.t1190]
casework_query:
  actions: [http_request]
  sql: |
    FROM answered_attacks('web shell')
---
title: A script in an upload folder or with a disguised name was served
id: 641f58a9-e292-450b-9281-e6bfb2f9b55c
description: >-
  A script that lies among uploads or pictures, or that has a double extension or a web shell's name, answered with
  success.
author: Casework
level: medium
falsepositives: [An application that makes thumbnails with a script beside its pictures]
tags: [attack.persistence, attack.t1505.003]
casework_query:
  actions: [http_request]
  sql: |
    FROM answered_attacks('planted script')
---
title: An address that had attacked a site posted to an upload page
id: 30645498-15b0-42c3-9495-e48bfde11b9c
description: >-
  An address sent attacks that the server answered, and within a day its post to an upload page succeeded. It may have
  planted a web shell.
author: Casework
level: medium
falsepositives: [A penetration test]
tags: [attack.persistence, attack.t1505.003, attack.t1190]
casework_query:
  actions: [http_request]
  sql: |
    SELECT record, source_ip, count(*) OVER (PARTITION BY source_ip, floor(time / 86400)) AS count, floor(time / 86400) AS "#day"
    FROM (FROM web_requests WHERE method IN ('POST', 'PUT') AND status BETWEEN 200 AND 302 AND regexp_matches(path, 'upload|import|file_?manager')) AS posts
    ASOF JOIN (SELECT source_ip, time, time AS attacked FROM web_attacks WHERE answered) AS attacks USING (source_ip, "time")
    WHERE time - attacked <= 86400
---
title: A script was put on a web server
id: 19b0b6eb-5fdf-42f5-9830-43769b135bba
description: A PUT or MOVE request for a server-side script succeeded.
author: Casework
level: high
falsepositives: [Publishing by WebDAV]
tags: [attack.persistence, attack.t1505.003, attack.t1190]
casework_query:
  actions: [http_request]
  sql: |
    SELECT record, source_ip, path, floor(time / 86400) AS "#day", count(*) OVER (PARTITION BY source_ip, path, "#day") AS count FROM web_requests
    WHERE method IN ('PUT', 'MOVE') AND status = 201 AND regexp_matches(path, '\.(php\d?|phtml|jspx?|aspx?|ashx|war)(/|;.*|%20)?$')
