title: A web server or a database ran commands that an intruder would
id: 54099b6c-5fe1-4f16-b636-9e6e0676f7c2
description: >-
  A server's process or its account looked at the system, fetched a file or opened an interactive shell. A web shell
  or an exploit shows itself this way.
author: Casework
level: high
falsepositives: ['An application that calls system tools, or an administrator who has switched to its account']
tags: [attack.persistence, attack.t1505.003, attack.t1059.004]
logsource: {product: linux, category: process_creation}
detection:
  account:
    User: [
      www-data, apache, apache2, httpd, nginx, wwwrun, www, http, tomcat, tomcat8, tomcat9, jboss, wildfly, weblogic,
      confluence
    ]
  server:
    ParentImage|re: '/(apache2|httpd|nginx|lighttpd|php-fpm[\d.]*|php-cgi[\d.]*|uwsgi|gunicorn|mysqld|mariadbd|postgres|redis-server|mongod)$'
  tool:
    Image|endswith: [/whoami, /id, /ifconfig, /netstat, /w, /who, /last, /nc, /ncat, /socat, /nmap]
  command:
    CommandLine|re:
      - '(^|[;&|] *|-c +["'']?)(whoami|id|uname -a|ifconfig|ip a(ddr)?|sudo -l|cat /etc/(passwd|shadow|issue))( *($|[;&|"''])| 2>)'
      - '^(\S*/)?(ba|da|z|k|a)?sh -i\b'
      - 'base64 +(-d|--decode)|/dev/tcp/|pty\.spawn'
      - '\b(wget|curl)\b.*(://\d+\.\d+\.\d+\.\d+.*/tmp/|\| *(ba|da|z|k|a)?sh\b|chmod )'
  database:
    User: [jira, solr, mysql, postgres, redis, mongodb, elasticsearch]
    CommandLine|re: '^(\S*/)?sh -c '
  scheduled:
    Action: cron_job
  own_id:
    CommandLine|re: '^(\S*/)?id -'
  condition: (account or server or database) and (tool or command) and not (scheduled or own_id)
---
title: A web server started a shell
id: a950163a-a1c2-4edd-af2d-d088d211c2ee
description: A web server's process started a shell.
author: Casework
level: low
falsepositives: [Applications that send mail or convert files]
tags: [attack.persistence, attack.t1505.003]
logsource: {product: linux, category: process_creation}
detection:
  started:
    ParentImage|re: '/(apache2|httpd|nginx|lighttpd|php-fpm[\d.]*|php-cgi[\d.]*)$'
    Image|endswith: [/sh, /bash, /dash, /zsh]
  condition: started
---
title: A web shell was written into a site
id: a35b5c69-8106-4f3e-8624-e79401d52960
description: >-
  A command wrote code that runs a request's input, or a web server wrote a script into a folder for uploads.
author: Casework
level: medium
falsepositives: [An application that updates itself]
tags: [attack.persistence, attack.t1505.003]
logsource: {product: casework}
detection:
  code:
    command|re: '<\?(php|=).*\b(system|exec|shell_exec|passthru|eval|assert|popen)\b.*\$_(GET|POST|REQUEST|COOKIE)'
    action: [process_start, command, sudo]
  upload:
    action: file_create
    user: [www-data, apache, apache2, httpd, nginx, wwwrun, www]
    target|re: '^/.*/(uploads?|images?|media|files)/.*\.(php\d?|phtml|jspx?)$'
  condition: code or upload
