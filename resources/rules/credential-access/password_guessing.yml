title: A login succeeded after many wrong passwords
id: a9b24a55-a41d-4883-96a1-9c7113b48faa
description: >-
  An account was given ten wrong passwords or more from one place, and then logged in from there. The password may
  have been guessed.
author: Casework
level: high
falsepositives: ['The owner''s own device, which kept trying an old password']
tags: [attack.credential-access, attack.t1110.001, attack.t1078]
casework_query:
  actions: [login]
  sql: |
    SELECT record, account AS "user", origin, success AS "#success", guesses AS count FROM guess_runs WHERE success IS NOT NULL
---
title: Many wrong passwords for one account came from inside
id: ebb6a827-d5d4-4820-aa44-e133f6e4de33
description: >-
  An account was given ten wrong passwords or more in quick succession, from inside the network or with no address. No
  login followed.
author: Casework
level: medium
falsepositives: [A program that keeps trying an old password]
tags: [attack.credential-access, attack.t1110.001]
casework_query:
  actions: [login]
  sql: |
    SELECT record, account AS "user", origin, run AS "#run", next_success AS "#until", guesses AS count FROM guess_runs
    WHERE success IS NULL AND NOT from_outside AND seconds < guesses * 120
---
title: Many wrong passwords for one account came from the internet
id: 9c337452-cca8-47af-b55a-b424f82cd883
description: >-
  An outside address gave an account ten wrong passwords or more in quick succession, and no login followed. Every
  exposed service sees this.
author: Casework
level: low
falsepositives: [Scanners of the whole internet]
tags: [attack.credential-access, attack.t1110.001]
casework_query:
  actions: [login]
  sql: |
    SELECT record, account AS "user", origin, run AS "#run", next_success AS "#until", guesses AS count FROM guess_runs
    WHERE success IS NULL AND from_outside AND seconds < guesses * 120
---
title: Wrong passwords for one account came slowly
id: 3172ff60-1203-4afd-abe1-b67f70ee5ca7
description: >-
  An account was given ten wrong passwords or more from one place, minutes or hours apart, which avoids a lockout. No
  login followed.
author: Casework
level: low
falsepositives: [A device or a scheduled task with an old password]
tags: [attack.credential-access, attack.t1110.001]
casework_query:
  actions: [login]
  sql: |
    SELECT record, account AS "user", origin, run AS "#run", next_success AS "#until", guesses AS count FROM guess_runs
    WHERE success IS NULL AND seconds >= guesses * 120
---
title: Many addresses guessed at one account
id: 7b84fe68-b7ee-43b1-b14a-e2432812b716
description: >-
  Within a day, an account was given wrong passwords from ten addresses or more, which avoids limits on each address.
author: Casework
level: low
falsepositives: ['Scanners of the whole internet, which all try the same stock names']
tags: [attack.credential-access, attack.t1110.001]
casework_query:
  actions: [login]
  sql: |
    WITH guessed AS (SELECT *, floor(time / 86400) AS "#day" FROM login_tries WHERE NOT worked AND NOT is_unknown AND account IS NOT NULL)
    SELECT record, account AS "user", "#day", count(DISTINCT origin) OVER (PARTITION BY account, "#day") AS count
    FROM guessed QUALIFY count >= 10
---
title: A new address logged in while others guessed at the account
id: a05d8b6f-4bcb-404b-af71-4ef2bf116f94
description: >-
  An account was given ten wrong passwords or more in an hour, and then logged in with no key from a place that it had
  not used in the month before. Guessing can be spread over many addresses, and a password that was found can be used
  from yet another.
author: Casework
level: medium
falsepositives: ['The owner''s first login in the logs, on a server that scanners guess at all day']
tags: [attack.credential-access, attack.t1110.001, attack.t1078]
casework_query:
  actions: [login]
  sql: |
    WITH known AS (
        SELECT *, time - lag(time) OVER (PARTITION BY account, origin ORDER BY time) AS since FROM login_tries WHERE worked
    ), counted AS (
        SELECT account, time, witness, sum(tries) OVER (PARTITION BY account, witness ORDER BY time RANGE 3600 PRECEDING) AS guesses
        FROM login_tries WHERE NOT worked QUALIFY guesses >= 10
    ), entries AS (
        SELECT known.*, guesses FROM known ASOF JOIN counted ON known.account = counted.account AND known.time >= counted.time
        WHERE known.time - counted.time <= 600 AND NOT by_key AND coalesce(since > 30 * 86400, true) AND regexp_matches(origin, '^[\d.]+$|:')
            AND NOT EXISTS (FROM guess_runs WHERE guess_runs.account = known.account AND abs(success - known.time) <= 60)
        QUALIFY row_number() OVER (PARTITION BY known.account, floor(known.time / 86400) ORDER BY known.time) = 1
    )
    SELECT tried.record, entries.account AS "user", entries.origin, entries.time AS "#time", guesses::BIGINT AS count
    FROM entries JOIN login_tries AS tried USING (account)
    WHERE tried.record.ref = entries.record.ref OR NOT tried.worked AND tried.time BETWEEN entries.time - 4200 AND entries.time
