A network sensor raised a serious alert:
  match:
    - {action: alert, format: suricata, target: LOCAL test, fields: {alert.severity: 1, alert.category: Attempted Administrator Privilege Gain, alert.action: allowed}}
    - '03/09-06:00:01.000000  [**] [1:1000001:1] Test rule [**] [Classification: A Network Trojan was detected] [Priority: 1] {TCP} 10.0.0.8:50000 -> 203.0.113.5:443'
    - {action: alert, format: fortigate, target: Backdoor, fields: {severity: critical}}
    - {action: alert, format: cef, source_ip: 10.0.0.8, target: Exploit, fields: {severity: '9'}}
  miss:
    - {action: alert, format: suricata, target: LOCAL test, fields: {alert.severity: 3, alert.category: Attempted Administrator Privilege Gain, alert.action: allowed}}
    - '03/09-06:00:01.000000  [**] [1:1000001:1] ET POLICY Cleartext password [**] [Classification: Potential Corporate Privacy Violation] [Priority: 1] {TCP} 10.0.0.8:50000 -> 203.0.113.5:443'
    - {action: alert, format: suricata, target: LOCAL test, fields: {alert.severity: 1, alert.category: Attempted Administrator Privilege Gain, alert.action: blocked}, source_ip: 203.0.113.5}
    - {action: alert, format: cef, source_ip: 10.0.0.8, fields: {severity: '1'}}
A network sensor raised a lesser alert:
  match:
    - {action: alert, format: suricata, target: LOCAL test, fields: {alert.severity: 2, alert.category: Attempted Administrator Privilege Gain, alert.action: allowed}}
    - '03/09-06:00:01.000000  [**] [1:1000001:1] Test rule [**] [Classification: A Network Trojan was detected] [Priority: 2] {TCP} 10.0.0.8:50000 -> 203.0.113.5:443'
  miss:
    - {action: alert, format: suricata, target: LOCAL test, fields: {alert.severity: 1, alert.category: Attempted Administrator Privilege Gain, alert.action: allowed}}
    - {action: alert, format: suricata, target: LOCAL test, fields: {alert.severity: 3, alert.category: Attempted Administrator Privilege Gain, alert.action: allowed}}
An inside host scanned ports or hosts:
  match:
    - - {action: connection, source_ip: 10.0.0.8, dest_ip: '10.0.1.{n}', dest_port: 445, outcome: failure, times: 20}
    - - {action: connection, source_ip: 10.0.0.8, dest_ip: 10.0.1.4, dest_port: '{n}', times: 25}
  miss:
    - - {action: connection, source_ip: 10.0.0.8, dest_ip: '10.0.1.{n}', dest_port: 445, outcome: success, times: 30}
    - - {action: connection, source_ip: 10.0.0.8, dest_ip: 10.0.1.4, dest_port: 445, outcome: failure, times: 30}
An outside address scanned ports or hosts:
  match:
    - - {action: connection, source_ip: 203.0.113.5, dest_ip: 10.0.1.4, dest_port: '80{n}', outcome: failure, times: 25}
    - - {action: connection, source_ip: 203.0.113.5, dest_ip: 198.51.100.4, dest_port: '80{n}', outcome: failure, times: 25}
  miss:
    - - {action: connection, source_ip: 203.0.113.5, dest_ip: 10.0.1.4, dest_port: '80{n}', outcome: failure, times: 9}
A host looked up many random names that do not exist:
  match:
    - - {action: dns_query, source_ip: 10.0.0.8, target: 'xk{n}qzvbw7t.example', outcome: failure, times: 15}
    - - {log: '{"timestamp": "2026-03-09T06:00:01.000000+0000", "flow_id": 1, "event_type": "dns", "src_ip": "10.0.0.8", "dest_ip": "10.0.0.2", "proto": "UDP", "dns": {"rrname": "xk{n}qzvbw7t.example", "type": "query"}}

      {"timestamp": "2026-03-09T06:00:01.000000+0000", "flow_id": 1, "event_type": "dns", "src_ip": "10.0.0.8", "dest_ip": "10.0.0.2", "proto": "UDP", "dns": {"rrname": "xk{n}qzvbw7t.example", "type": "answer", "rcode": "NXDOMAIN"}}', times: 15}
  miss:
    - - {action: dns_query, source_ip: 10.0.0.8, target: 'xk{n}qzvbw7t.example', outcome: success, times: 15}
    - - {action: dns_query, source_ip: 10.0.0.8, target: 'xk{n}qzvbw7t.corp.example', outcome: failure, times: 15}
    - - {action: dns_query, source_ip: 10.0.0.8, target: 'bakery{n}.example', outcome: failure, times: 15}
A host looked up many long names under one domain:
  match:
    - - {action: dns_query, source_ip: 10.0.0.8, target: '{n}a3f09c1d2e4b5a6978877665544332211.t.tunnel.example', times: 30}
    - - {action: dns_query, source_ip: 10.0.0.8, target: '9f3a{n}c0de1.t.tunnel.example', method: TXT, times: 30}
  miss:
    - - {action: dns_query, source_ip: 10.0.0.8, target: 'host{n}.tunnel.example', times: 40}
    - - {action: dns_query, source_ip: 10.0.0.8, target: a3f09c1d2e4b5a6978877665544332211.t.tunnel.example, times: 40}
A host called an outside address at a steady beat:
  match:
    - - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.21, dest_port: 443, times: 20, every: 60}
    - - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.22, dest_port: 443, outcome: failure, at: 0}
      - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.22, dest_port: 443, outcome: failure, at: 350}
      - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.22, dest_port: 443, outcome: failure, at: 1210}
      - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.22, dest_port: 443, outcome: failure, at: 1790}
      - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.22, dest_port: 443, outcome: failure, at: 2650}
      - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.22, dest_port: 443, outcome: failure, at: 2980}
      - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.22, dest_port: 443, outcome: failure, at: 3650}
      - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.22, dest_port: 443, outcome: failure, at: 4200}
      - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.22, dest_port: 443, outcome: failure, at: 5020}
      - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.22, dest_port: 443, outcome: failure, at: 5500}
    - - {action: http_request, format: squid, source_ip: 10.0.0.8, method: CONNECT, target: 'beat.example:443', times: 10, every: 600}
  miss:
    - - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.23, dest_port: 443, at: 0}
      - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.23, dest_port: 443, at: 20}
      - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.23, dest_port: 443, at: 900}
      - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.23, dest_port: 443, at: 960}
      - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.23, dest_port: 443, at: 2500}
      - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.23, dest_port: 443, at: 2510}
      - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.23, dest_port: 443, at: 3650}
      - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.23, dest_port: 443, at: 6200}
      - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.23, dest_port: 443, at: 6420}
    - - {action: connection, source_ip: 10.0.0.8, dest_ip: 10.0.0.9, dest_port: 443, times: 20, every: 60}
    - - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.24, dest_port: 123, times: 20, every: 60}
    - - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.25, dest_port: 443, times: 20, every: 60}
      - {action: connection, source_ip: '10.0.1.{n}', dest_ip: 198.51.100.25, dest_port: 443, times: 30}
    - - {action: http_request, source_ip: 10.0.0.8, target: 'http://ctldl.windowsupdate.com/a', times: 20, every: 600}
Another host called the address of a beacon:
  match:
    - - {action: connection, source_ip: 10.0.0.9, dest_ip: 198.51.100.26, dest_port: 443}
      - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.26, dest_port: 443, times: 20, every: 60}
  miss:
    - - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.27, dest_port: 443, times: 20, every: 60}
A host sent much data to an outside destination:
  match:
    - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.31, dest_port: 443, format: zeek, fields: {orig_bytes: 150000000, resp_bytes: 9000}}
    - - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.32, dest_port: 443, format: fortigate, fields: {sentbyte: '30000000'}, times: 4}
  miss:
    - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.33, dest_port: 443, format: zeek, fields: {orig_bytes: 9000, resp_bytes: 150000000}}
    - {action: connection, source_ip: 10.0.0.8, dest_ip: 10.0.0.9, dest_port: 443, format: zeek, fields: {orig_bytes: 150000000}}
    - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.34, dest_port: 443, format: zeek, fields: {orig_bytes: 150000000, resp_bytes: 140000000}}
A host reached the internet by SMB:
  match:
    - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.41, dest_port: 445}
  miss:
    - {action: connection, source_ip: 10.0.0.8, dest_ip: 10.0.0.9, dest_port: 445}
    - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.41, dest_port: 445, outcome: failure}
A host reached the internet by RDP:
  match:
    - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.41, dest_port: 3389}
  miss:
    - {action: connection, source_ip: 10.0.0.8, dest_ip: 10.0.0.9, dest_port: 3389}
    - {action: connection, source_ip: 10.0.0.8, dest_ip: 198.51.100.41, dest_port: 3389, outcome: failure}
