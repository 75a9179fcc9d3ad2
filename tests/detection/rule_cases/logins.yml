A login succeeded after many wrong passwords:
  match:
    - - {log: 'Mar  9 06:00:01 web sshd[7{n}]: Failed password for root from 203.0.113.5 port 40{n} ssh2', times: 10}
      - 'Mar  9 06:00:30 web sshd[9]: Accepted password for root from 203.0.113.5 port 5000 ssh2'
    - - {action: login, outcome: failure, user: CORP\Pat, times: 10}
      - {action: login, outcome: success, user: pat@corp.example}
    - - {action: login, outcome: failure, user: pat, source_ip: 203.0.113.5, times: 10, every: 7200}
      - {action: login, outcome: success, user: pat, source_ip: 203.0.113.5}
    - - {action: login, outcome: failure, user: pat, source_ip: 203.0.113.5, repeats: 10}
      - {action: login, outcome: success, user: pat, source_ip: 203.0.113.5}
    - - {log: 'Mar  9 06:00:01 web sshd[7{n}]: pam_unix(sshd:auth): authentication failure; logname= uid=0 euid=0 tty=ssh ruser= rhost=203.0.113.5  user=pat', times: 10}
      - 'Mar  9 06:00:30 web sshd[9]: pam_unix(sshd:session): session opened for user pat(uid=1000) by (uid=0)'
    - - {EventID: 4771, Channel: Security, TargetUserName: pat, Status: '0x18', IpAddress: '::ffff:10.0.0.8', times: 10}
      - {EventID: 4768, Channel: Security, TargetUserName: pat, Status: '0x0', IpAddress: '::ffff:10.0.0.8'}
    - - {EventID: 4776, Channel: Security, TargetUserName: pat, Status: '0xc000006a', Workstation: WS9, times: 10}
      - {EventID: 4776, Channel: Security, TargetUserName: pat, Status: '0x0', Workstation: WS9}
    - - {action: login, outcome: failure, user: pat, source_ip: 203.0.113.5, format: fortigate, method: vpn, reason: sslvpn_login_permission_denied, times: 10}
      - {action: login, outcome: success, user: pat, source_ip: 203.0.113.5, format: fortigate, method: vpn}
  miss:
    - - {action: login, outcome: failure, user: pat, source_ip: 203.0.113.5, times: 9}
      - {action: login, outcome: success, user: pat, source_ip: 203.0.113.5}
    - - {action: login, outcome: failure, user: pat, source_ip: 203.0.113.5, times: 5}
      - {action: login, outcome: success, user: pat, source_ip: 203.0.113.5}
      - {action: login, outcome: failure, user: pat, source_ip: 203.0.113.5, times: 5}
      - {action: login, outcome: success, user: pat, source_ip: 203.0.113.5}
    - - {action: login, outcome: failure, user: pat, source_ip: 203.0.113.5, times: 10}
      - {action: login, outcome: success, user: sam, source_ip: 203.0.113.5}
    - - {action: login, outcome: success, user: pat, source_ip: 203.0.113.5}
      - {action: login, outcome: failure, user: pat, source_ip: 203.0.113.5, times: 10}
    - - {action: login, outcome: failure, user: pat, source_ip: 203.0.113.5, format: syslog, process: sshd, times: 10}
      - {action: login, outcome: success, user: pat, format: syslog, process: login}
    - - {action: login, outcome: failure, user: pat, source_ip: 203.0.113.5, times: 10}
      - {action: login, outcome: success, user: pat, source_ip: 203.0.113.5, at: 200000}
    - - {log: 'Mar  9 06:00:01 web sshd[7{n}]: Failed publickey for root from 203.0.113.5 port 40{n} ssh2', times: 12}
      - 'Mar  9 06:00:30 web sshd[9]: Accepted publickey for root from 203.0.113.5 port 5000 ssh2'
    - - {action: login, outcome: failure, user: pat, source_ip: 203.0.113.5, format: entra, reason: a prompt was not answered, times: 12}
      - {action: login, outcome: success, user: pat, source_ip: 203.0.113.5, format: entra}
    - - {EventID: 4625, Channel: Security, TargetUserName: pat, SubStatus: '0xc0000071', IpAddress: 10.0.0.8, times: 10}
      - {EventID: 4624, Channel: Security, TargetUserName: pat, IpAddress: 10.0.0.8}
    - - {action: login, outcome: failure, user: pat, source_ip: 203.0.113.5, format: windows, event_type: '4625', times: 4}
      - {action: login, outcome: failure, user: pat, source_ip: 203.0.113.5, format: windows, event_type: '4776', times: 4}
      - {action: login, outcome: failure, user: pat, source_ip: 203.0.113.5, format: ecar, times: 4}
      - {action: login, outcome: success, user: pat, source_ip: 203.0.113.5}
Many wrong passwords for one account came from inside:
  match:
    - - {action: login, outcome: failure, user: pat, source_ip: 10.0.0.8, times: 10}
    - - {action: login, outcome: failure, user: pat, times: 10}
  miss:
    - - {action: login, outcome: failure, user: pat, source_ip: 10.0.0.8, times: 9}
    - - {action: login, outcome: failure, user: pat, source_ip: 203.0.113.5, times: 10}
    - - {action: login, outcome: failure, user: pat, source_ip: 10.0.0.8, times: 10}
      - {action: login, outcome: success, user: pat, source_ip: 10.0.0.8}
    - - {action: login, outcome: failure, user: WS1$, source_ip: 10.0.0.8, times: 10}
Many wrong passwords for one account came from the internet:
  match:
    - - {log: 'Mar  9 06:00:01 web sshd[7{n}]: Failed password for root from 203.0.113.5 port 40{n} ssh2', times: 10}
  miss:
    - - {action: login, outcome: failure, user: pat, source_ip: 203.0.113.5, times: 9}
    - - {action: login, outcome: failure, user: pat, source_ip: 10.0.0.8, times: 10}
Wrong passwords for one account came slowly:
  match:
    - - {action: login, outcome: failure, user: pat, source_ip: 203.0.113.5, times: 10, every: 1800}
  miss:
    - - {action: login, outcome: failure, user: pat, source_ip: 203.0.113.5, times: 10}
    - - {action: login, outcome: failure, user: pat, source_ip: 203.0.113.5, times: 9, every: 1800}
Many addresses guessed at one account:
  match:
    - - {action: login, outcome: failure, user: pat, source_ip: '203.0.113.{n}', times: 10}
  miss:
    - - {action: login, outcome: failure, user: pat, source_ip: '203.0.113.{n}', times: 9}
    - - {action: login, outcome: failure, user: pat, source_ip: 203.0.113.5, times: 20}
A new address logged in while others guessed at the account:
  match:
    - - {action: login, outcome: failure, user: pat, source_ip: '203.0.113.{n}', times: 12}
      - {action: login, outcome: success, user: pat, source_ip: 198.51.100.7}
  miss:
    - - {action: login, outcome: success, user: pat, source_ip: 198.51.100.7}
      - {action: login, outcome: failure, user: pat, source_ip: '203.0.113.{n}', times: 12}
      - {action: login, outcome: success, user: pat, source_ip: 198.51.100.7}
    - - {action: login, outcome: failure, user: pat, source_ip: '203.0.113.{n}', times: 12}
      - {action: login, outcome: success, user: pat, source_ip: 198.51.100.7, method: publickey}
    - - {action: login, outcome: failure, user: pat, source_ip: 203.0.113.5, times: 10}
      - {action: login, outcome: success, user: pat, source_ip: 203.0.113.5}
A password spray got into an account:
  match:
    - - {action: login, outcome: failure, user: 'u{n}', source_ip: 203.0.113.5, times: 5}
      - {action: login, outcome: success, user: u9, source_ip: 203.0.113.5}
    - - {action: login, outcome: failure, user: 'u{n}', source_ip: 203.0.113.5, times: 2}
      - {action: login, outcome: success, user: pat, source_ip: 203.0.113.5}
      - {action: login, outcome: failure, user: 'v{n}', source_ip: 203.0.113.5, times: 9}
    - - {action: login, outcome: success, user: pat, source_ip: 203.0.113.5}
      - {action: login, outcome: failure, user: 'u{n}', source_ip: 203.0.113.5, times: 6}
    - - {action: login, outcome: failure, user: 'u{n}', source_ip: 203.0.113.5, times: 6, every: 3600}
      - {action: login, outcome: success, user: u2, source_ip: 203.0.113.5}
  miss:
    - - {action: login, outcome: failure, user: 'u{n}', source_ip: 203.0.113.5, times: 9}
    - - {action: login, outcome: failure, user: 'u{n}', source_ip: 203.0.113.5, times: 9}
      - {action: login, outcome: success, user: 'u{n}', source_ip: 203.0.113.5, times: 9}
    - - {action: login, outcome: success, user: pat, source_ip: 203.0.113.5}
      - {action: login, outcome: failure, user: 'u{n}', source_ip: 203.0.113.5, times: 9, at: 3600}
      - {action: login, outcome: success, user: pat, source_ip: 203.0.113.5}
    - - {action: login, outcome: failure, user: 'u{n}', source_ip: 203.0.113.5, times: 9}
      - {action: login, outcome: success, user: pat, source_ip: 203.0.113.6}
    - - {action: login, outcome: failure, user: 'pta{n}', source_ip: 10.0.0.8, reason: unknown account, times: 6, every: 30000}
      - {action: login, outcome: success, user: pat, source_ip: 10.0.0.8, at: 150010}
One place tried passwords on many accounts:
  match:
    - - {action: login, outcome: failure, user: 'u{n}', source_ip: 10.0.0.8, times: 5}
    - - {action: login, outcome: failure, user: 'u{n}', source_ip: 203.0.113.5, format: entra, method: password, times: 5}
    - - {EventID: 4771, Channel: Security, TargetUserName: 'u{n}', Status: '0x18', IpAddress: 10.0.0.8, times: 6}
  miss:
    - - {action: login, outcome: failure, user: 'u{n}', source_ip: 10.0.0.8, times: 4}
    - - {log: 'Mar  9 06:00:01 web sshd[7{n}]: Failed password for invalid user u{n} from 203.0.113.5 port 40{n} ssh2', times: 9}
    - - {action: login, outcome: failure, user: 'u{n}', source_ip: 10.0.0.8, times: 9}
      - {action: login, outcome: success, user: 'u{n}', source_ip: 10.0.0.8, times: 9}
An outside address tried stock account names:
  match:
    - - {log: 'Mar  9 06:00:01 web sshd[7{n}]: Failed password for invalid user u{n} from 203.0.113.5 port 40{n} ssh2', times: 9}
  miss:
    - - {log: 'Mar  9 06:00:01 web sshd[7{n}]: Failed password for root from 203.0.113.5 port 40{n} ssh2', times: 9}
One place tried a few accounts in turn and got into one:
  match:
    - - {action: login, outcome: failure, user: 'u{n}', source_ip: 10.0.0.8, times: 3}
      - {action: login, outcome: success, user: u1, source_ip: 10.0.0.8}
  miss:
    - - {action: login, outcome: failure, user: 'u{n}', source_ip: 10.0.0.8, times: 2}
      - {action: login, outcome: success, user: u1, source_ip: 10.0.0.8}
    - - {action: login, outcome: failure, user: 'pta{n}', source_ip: 10.0.0.8, reason: unknown account, times: 3}
      - {action: login, outcome: success, user: pat, source_ip: 10.0.0.8}
