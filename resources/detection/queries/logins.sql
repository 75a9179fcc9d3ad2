-- Successful logins, and the failures that are guesses at a password.
--   account   The name, without its domain and letter case, since logs spell one account in several ways.
--   origin    The address, or else the client's name, or else the machine that logged it.
--   witness   The kind of record. One attempt can be in several logs, so attempts are counted in the kind that has most.
CREATE OR REPLACE TEMP VIEW logins_and_guesses AS
SELECT
    record, time, format,
    CASE WHEN format IN ('syslog', 'journal') THEN concat(coalesce(host, source), ' ', process) END AS service,
    source_ip IS NULL AS lacks_address,
    outcome = 'success' AS worked,
    coalesce(repeats, 1) AS tries,
    nullif(regexp_replace(lower("user"), '^arn:.*/|^.*\\|@.*', '', 'g'), '') AS account,
    coalesce(
        CASE WHEN NOT regexp_matches(source_ip, '^(127\.|0\.0\.0\.0|::1?$)') THEN source_ip END,
        CASE WHEN format = 'windows' THEN lower(ltrim(first_field(fields, ['Workstation', 'WorkstationName']), '\')) END,
        lower(host),
        source
    ) AS origin,
    coalesce(NOT is_inside(source_ip), false) AS from_outside,
    concat(format, ' ', event_type) AS witness,
    coalesce(regexp_matches(method, '(?i)key$|gssapi|hostbased|certificate|^none$'), false) AS by_key,
    coalesce(regexp_matches(reason, '(?i)(invalid|illegal|unknown|nonexistent|no such) (user|account)$|not ?(exist|found)|principal_unknown'), false) AS is_unknown
FROM timed_events
WHERE action = 'login' AND NOT coalesce("user" LIKE '%$' OR "user" ILIKE 'anonymous%', false) AND (
    outcome = 'success' OR outcome = 'failure' AND CASE
        WHEN regexp_matches(reason, '(?i)expired|must be changed|disabled|locked|revoked|mfa|factor|clock|skew|not (been )?(granted|allowed)|hours|restrict|required|time ?out|timed out') THEN false
        WHEN lower(method) IN ('password', 'keyboard-interactive') THEN true
        -- These formats name the method of every wrong password. Their other failures are prompts, policies and keys.
        WHEN format IN ('entra', 'm365', 'okta', 'gcp') THEN reason IS NULL
        WHEN format = 'auditd' THEN false
        ELSE NOT by_key
    END
);

-- PAM logs the address of a wrong password, but not that of a session. Such a login takes the origin of the guess
-- just before it.
CREATE OR REPLACE TEMP TABLE login_tries AS
WITH every AS MATERIALIZED (FROM logins_and_guesses), marked AS (
    SELECT *, worked AND lacks_address AND service IS NOT NULL AS is_bare FROM every
), placed AS (
    SELECT bare.* REPLACE (if(bare.time - guess.time <= 600, guess.origin, bare.origin) AS origin)
    FROM (FROM marked WHERE is_bare) AS bare ASOF LEFT JOIN (SELECT service, account, time, origin FROM every WHERE NOT worked) AS guess
        ON bare.service = guess.service AND bare.account = guess.account AND bare.time >= guess.time
)
SELECT * EXCLUDE (service, lacks_address, is_bare) FROM (FROM marked WHERE NOT is_bare UNION ALL FROM placed);

-- The guesses at one account from one origin, up to each success. `success` is its time, if one followed within a day.
CREATE OR REPLACE TEMP TABLE guess_runs AS
WITH tried AS (
    SELECT *, (origin, account) AS series, min(time) FILTER (worked) OVER (
        PARTITION BY origin, account ORDER BY time RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING
    ) AS next_success
    FROM login_tries QUALIFY NOT bool_and(worked) OVER (PARTITION BY origin, account)
), counted AS (
    SELECT *, sum(tries) FILTER (NOT worked) OVER (PARTITION BY series, run, next_success, witness) AS seen
    FROM in_runs(tried, 7 * 86400)
)
SELECT
    * EXCLUDE (seen),
    max(seen) OVER whole::BIGINT AS guesses,
    max(time) FILTER (NOT worked) OVER whole - min(time) OVER whole AS seconds,
    CASE WHEN next_success - max(time) FILTER (NOT worked) OVER whole <= 86400 THEN next_success END AS success
FROM counted WINDOW whole AS (PARTITION BY series, run, next_success)
QUALIFY guesses >= 10;

-- Each origin's runs of guesses at three accounts or more, with the first logins of accounts from there meanwhile.
-- At an office's shared address most accounts that fail also log in, so `refused` counts those that do not.
CREATE OR REPLACE TEMP MACRO spray_runs(gap) AS TABLE
WITH guessed AS (
    SELECT record, time, origin, origin AS series, account, from_outside, is_unknown, format FROM login_tries WHERE NOT worked AND account IS NOT NULL
), numbered AS MATERIALIZED (
    FROM in_runs(guessed, gap)
), tried AS MATERIALIZED (
    SELECT
        origin, run, account, max(time) AS latest, bool_or(from_outside) AS from_outside, NOT bool_and(is_unknown) AS may_exist,
        -- Scanners of SSH and VPNs try the same stock names everywhere, some of which exist.
        bool_and(format IN ('syslog', 'journal', 'auditd', 'utmp', 'ecar', 'fortigate', 'cisco_asa')) AS may_be_stock
    FROM numbered GROUP BY origin, run, account
), spans AS (
    SELECT origin, run, max(latest) + if(bool_or(from_outside), 86400, 3600) AS until FROM tried GROUP BY ALL HAVING count(*) >= 3
), daily AS (
    SELECT origin, account, min(time) AS time, arg_min(record, time) AS record, arg_min(by_key, time) AS by_key
    FROM login_tries WHERE worked GROUP BY origin, account, floor(time / 86400)
), admitted AS MATERIALIZED (
    SELECT origin, run, account, min(time) AS entry, arg_min(record, time) AS entry_record, arg_min(by_key, time) AS by_key
    FROM spans JOIN daily USING (origin) WHERE time BETWEEN run - 30 * 86400 AND until GROUP BY ALL
), measured AS (
    SELECT
        origin, run, bool_or(from_outside) AS from_outside, max(latest) - run AS seconds,
        count(*) AS accounts,
        count(*) FILTER (entry IS NULL) AS refused,
        count(*) FILTER (entry IS NULL AND may_exist AND (in_use OR NOT may_be_stock)) AS real_accounts
    FROM tried LEFT JOIN admitted USING (origin, run, account) LEFT JOIN (SELECT DISTINCT account, true AS in_use FROM daily) USING (account)
    GROUP BY origin, run HAVING accounts >= 3
), entered AS (
    SELECT origin, run, account, entry_record AS record FROM admitted WHERE entry >= run - 120 AND NOT by_key AND account IS NOT NULL
)
SELECT * EXCLUDE (entries), coalesce(entries, 0) AS entries
FROM (SELECT origin, run, account, record, false AS worked FROM numbered UNION ALL SELECT *, true FROM entered)
JOIN measured USING (origin, run) LEFT JOIN (SELECT origin, run, count(*) AS entries FROM entered GROUP BY ALL) USING (origin, run);

-- On a shared machine, mistyped names add up over the days, so a slow run from inside needs real accounts.
CREATE OR REPLACE TEMP TABLE wide_sprays AS
FROM spray_runs(12 * 3600)
WHERE greatest(accounts, refused + entries) >= 5 AND refused >= 0.6 * accounts AND (from_outside OR real_accounts >= 4 OR seconds <= 600 * accounts);
