Security log cleared:
  match: [{EventID: 1102, Channel: Security, Provider_Name: Microsoft-Windows-Eventlog}]
  miss: [{EventID: 1102, Channel: Microsoft-Windows-TerminalServices-RDPClient/Operational}]
