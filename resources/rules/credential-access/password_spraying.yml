title: A password spray got into an account
id: 5b8dd277-7454-4180-a44d-0d2c88cad1d1
description: >-
  One place gave wrong passwords for five accounts or more, most of which never logged in from there, and an account
  logged in from there for the first time.
author: Casework
level: high
falsepositives: ['An office''s shared address, on a day when many passwords have changed']
tags: [attack.credential-access, attack.t1110.003, attack.t1078]
casework_query:
  actions: [login]
  sql: |
    -- Each account that was entered has a match that ends at its login, so that the step names the account.
    WITH entries AS (SELECT origin, run, account, record.microseconds AS entry FROM wide_sprays WHERE worked AND entries <= refused)
    SELECT record, tried.origin, if(worked, tried.account, entries.account) AS "user", tried.run AS "#run", accounts AS count
    FROM wide_sprays AS tried ASOF JOIN entries ON tried.origin = entries.origin AND tried.run = entries.run AND record.microseconds <= entry
---
title: One place tried passwords on many accounts
id: 618fa844-d405-46b2-b373-4b0f1459ef95
description: >-
  Five accounts or more were given wrong passwords from one place, which is inside the network or knew the names of
  real accounts.
author: Casework
level: medium
falsepositives: [A server that passes on the logins of many users]
tags: [attack.credential-access, attack.t1110.003]
casework_query:
  actions: [login]
  sql: |
    SELECT record, origin, run AS "#run", accounts AS count FROM wide_sprays
    WHERE NOT worked AND (NOT from_outside OR real_accounts >= 5)
---
title: An outside address tried stock account names
id: a4d3a1fc-02b5-445c-90cb-01a2df3687a0
description: An outside address tried five accounts or more, few of which are in use. Every exposed service sees this.
author: Casework
level: low
falsepositives: [Scanners of the whole internet]
tags: [attack.credential-access, attack.t1110.003]
casework_query:
  actions: [login]
  sql: |
    SELECT record, origin, run AS "#run", accounts AS count FROM wide_sprays
    WHERE NOT worked AND from_outside AND real_accounts < 5
---
title: One place tried a few accounts in turn and got into one
id: f30c5bea-2dc7-4369-8a9a-c24ca1d11598
description: >-
  Within minutes, one place gave wrong passwords for three or four accounts that exist, and one account logged in from
  there for the first time.
author: Casework
level: medium
falsepositives: [An administrator who tries each of their accounts]
tags: [attack.credential-access, attack.t1110.003, attack.t1078]
casework_query:
  actions: [login]
  sql: |
    SELECT record, origin, run AS "#run", accounts AS count FROM spray_runs(300) AS few
    WHERE entries = 1 AND real_accounts >= 2 AND accounts < 5 AND seconds <= 600
        AND NOT EXISTS (FROM wide_sprays WHERE wide_sprays.record.ref = few.record.ref)
