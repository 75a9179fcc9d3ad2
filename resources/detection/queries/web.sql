-- One round of URL decoding. Bytes outside ASCII are dropped first, since one invalid byte would stop the decoding.
CREATE OR REPLACE TEMP MACRO percent_decoded(text) AS
coalesce(try(url_decode(regexp_replace(text, '(?i)%[89a-f][0-9a-f]|%00', '', 'g'))), text);

-- The requests that web servers got. One from inside to a site outside is browsing, and is left out.
CREATE OR REPLACE TEMP TABLE web_requests AS
WITH listed AS (
    SELECT
        record, time, source_ip, method, outcome,
        concat(format, ' ', host) AS witness,
        regexp_replace(target, '^\w+://[^/]*', '') AS asked,
        json_extract_string(fields, [
            'status', 'sc-status', 'status_code', '$."http.status"', '$."http.response.status_code"', '$."httpRequest.status"', 'DownstreamStatus',
            'user_agent', '$."cs(User-Agent)"', '$."http.http_user_agent"', 'http_user_agent', 'requestClientApplication', '$."user_agent.original"',
            '$."httpRequest.userAgent"', '$."request.headers.User-Agent"', 'referrer', '$."cs(Referer)"', '$."http.http_refer"'
        ]) AS own
    FROM distinct_events
    WHERE action = 'http_request' AND target IS NOT NULL AND method IS DISTINCT FROM 'CONNECT' AND NOT coalesce(
        is_inside(source_ip) AND target NOT LIKE '/%' AND format NOT IN ('aws_load_balancer', 'gcp')
        AND NOT coalesce(is_inside(dest_ip) AND dest_port NOT IN (3128, 8080) OR regexp_matches(target, '^\w+://(10|192\.168|172)\.'), false),
        false
    )
)
SELECT
    * EXCLUDE (own),
    lower(split_part(asked, '?', 1)) AS path,
    try_cast(coalesce(own[1], own[2], own[3], own[4], own[5], own[6], own[7]) AS INTEGER) AS status,
    coalesce(own[8], own[9], own[10], own[11], own[12], own[13], own[14], own[15]) AS agent,
    coalesce(own[16], own[17], own[18]) AS referrer
FROM listed;

-- The kind of attack that a decoded, lower-case path and query look like.
CREATE OR REPLACE TEMP MACRO attack_in(text) AS CASE
    WHEN regexp_matches(text, '\$\{(jndi|\$\{|(lower|upper|env|sys|date|ctx):|[^}]{0,20}:-)|[$#%]\{[^}]*(runtime|processbuilder|ognl|_memberaccess|@java|\d\*\d)|\{\{[^}]*(__\w+__|\d ?\* ?''?\d|config\b|_self\b|lipsum|cycler)|class\.module\.classloader|<%= ?\d|freemarker\.template|\(\) ?\{ ?:; ?\}')
        THEN 'template'
    WHEN regexp_matches(text, '[?&](cmd|exec|execute|command|shell|run|c|0|1)=((/usr)?/s?bin/)?((id|ls|dir|pwd|ps|cat|type|net|echo|sh|nc)( [^&]*[-/\\.]| (user|group|localgroup|view|aux)\b)|(whoami|uname|wget|curl|powershell|cmd\.exe|cmd /c|ipconfig|ifconfig|netstat|systeminfo|tasklist|certutil|bash)( |;|&|$))|[?&](cmd|exec|execute|command|shell)=(id|ls|dir|pwd|hostname)(;|&|$)')
        THEN 'web shell'
    WHEN regexp_matches(text, '([;|`\n]|&&|\$\() ?((/usr)?/s?bin/)?((whoami|uname|ifconfig|ipconfig|powershell|certutil)\b[^=]|(whoami|uname)$|id ?[`)#]|(wget|curl|nc|ncat|ping|nslookup|bash|sh|chmod|rm|cat|ls|cd|busybox|python3?|perl) ([-/]|\d+\.\d|777|http)|sleep \d|echo \S+ ?[|>])|(\d ?[;|]|=[;|]|\n|&&) ?(id|ls|pwd) ?(;|&|$)|& whoami|\$\{?ifs\b|/bin/(ba)?sh( |$)|/dev/tcp/|\b(system|passthru|shell_exec|popen|eval|assert)\([''"$b]|<\?php|php://input|expect://|=(https?|ftp)://[^&]*\.(txt|php)\?$|auto_prepend_file|allow_url_include|invokefunction&function=|/eval-stdin\.php')
        THEN 'command'
    WHEN regexp_matches(text, '\bunion[ (]+((all|distinct)[ (]+)?select\b|[''")] ?(or|and|\|\|) ?\(?[''"]?\w{1,12}[''"]? ?(=|like ) ?[''"]?\w|=\d+ (or|and) \d+ ?[=<>] ?\d|\b(sleep|pg_sleep|benchmark) ?\(\d|waitfor delay|information_schema|\b(extractvalue|updatexml|load_file) ?\(|xp_cmdshell|@@version|into (out|dump)file|[''\d)] order by \d+ ?(--|#)|; ?(drop table|insert into|exec |declare @)|\b(and|or) \(select\b|\w''\)* ?(--( |-|$|&)|#$)|dbms_pipe\.|\[\$(ne|gt|regex|where)\]=')
        THEN 'sql'
    WHEN regexp_matches(text, '(\.\.;?[/\\]+){2}|/\.\.;/|\.\.[/\\]+(etc|windows|winnt|proc|web-inf|wp-config|\.)|/etc/(passwd|shadow)\b|/proc/self/|[/\\](win|boot)\.ini|php://filter|=file://')
        THEN 'traversal'
    WHEN regexp_matches(text, '=(https?|gopher|dict)://(169\.254\.169\.254|metadata\.google\.internal|\[fd00:ec2::254\])|=(gopher|dict)://')
        THEN 'forgery'
    WHEN regexp_matches(text, '^[^?]*/(\.env(\.(local|prod\w*|dev\w*|bak|old))?|\.git/(config|head|index)|\.git-credentials|\.svn/(entries|wc\.db)|\.aws/credentials|\.htpasswd|\.ssh/\w+|id_rsa|\.bash_history|web\.config|(wp-)?config\.php[.~_]\w*|actuator/(env|heapdump)|(backup|dump|db|database)\.sql(\.gz)?)(\?|$)')
        THEN 'secrets'
    WHEN regexp_matches(text, '^[^?]*/((uploads?|images?|img|media|attachments|avatars?|aspnet_client|\.well-known)/([^?]*/)?[^/?]+\.(php\d?|phtml|jspx?|aspx|ashx)|[^/?]+\.(jpe?g|png|gif|txt)\.(php\d?|phtml|jsp|aspx?)|(c99|r57|wso|b374k|webshell|shell|cmd|backdoor)\.(php|jspx?|aspx?))(\?|$)|[?&]\w*(file|name)\w*=[^&]*\.(jpe?g|png|gif)\.(php\d?|phtml|jsp|aspx?)\b')
        THEN 'planted script'
    WHEN regexp_matches(text, '<script\b|<\w+[ /][^>]*\bon(error|load|mouseover|focus|toggle) ?=|=javascript:|document\.cookie')
        THEN 'script'
END;

-- Requests that look like attacks. `answered` means a success, or a server error, which shows that the input reached
-- the application's code. Where no answer is logged, the attack may have worked too.
CREATE OR REPLACE TEMP TABLE web_attacks AS
WITH judged AS (
    SELECT asked, attack_in(regexp_replace(
        lower(percent_decoded(percent_decoded(regexp_replace(regexp_replace(asked, '(?i)%c0%ae|%u002e', '.', 'g'), '(?i)%c0%af|%c1%9c|%u2215', '/', 'g')))),
        '([+ \t]|/\*!\d*|/\*[^*!]*\*/|\*/)+', ' ', 'g'
    )) AS kind
    FROM (SELECT DISTINCT asked FROM web_requests)
), attacks AS (
    SELECT * EXCLUDE (kind), CASE
        WHEN regexp_matches(concat(agent, ' ', referrer), '(?i)(\$|%24)(\{|%7b)(jndi|\$\{|lower:|::-)|\(\) ?\{ ?:; ?\}') THEN 'template'
        -- A number with a stray quote shows nothing by itself, but a server that fails on it has put it in a query.
        WHEN kind IS NULL AND status = 500 AND regexp_matches(asked, '=\d+(''|%27)(&|$)') THEN 'sql'
        ELSE kind
    END AS kind
    FROM web_requests JOIN judged USING (asked)
)
SELECT *, floor(time / 86400) AS day, coalesce(
    status BETWEEN 200 AND 299 OR status = 500 AND kind IN ('sql', 'template', 'command'),
    outcome IS DISTINCT FROM 'failure'
) AS answered
FROM attacks WHERE kind IS NOT NULL;

-- One match for each address and day.
CREATE OR REPLACE TEMP MACRO answered_attacks(wanted) AS TABLE
SELECT record, source_ip, day AS "#day", count(*) OVER (PARTITION BY source_ip, day) AS count
FROM web_attacks WHERE kind = wanted AND answered;
