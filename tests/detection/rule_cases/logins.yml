Many failed logins from one address:
  match:
    - {action: login, outcome: failure, source_ip: 203.0.113.5, times: 10}
    - {log: 'Mar  9 06:00:01 web sshd[{n}]: Failed password for root from 203.0.113.5 port 400{n} ssh2', times: 10}
  miss:
    - {action: login, outcome: failure, source_ip: 203.0.113.5, times: 9}
