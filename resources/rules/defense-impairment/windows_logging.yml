title: The Security log was cleared
id: 9ce1fc6b-a481-4b30-b6dd-d3e73097e261
description: The Security log was emptied, which removes the record of what happened before.
author: Casework
level: high
tags: [attack.defense-impairment, attack.t1685.005]
falsepositives: [An administrator who prepares a machine image]
logsource: {product: windows, service: security}
detection:
  cleared:
    EventID: 1102
  condition: cleared
---
title: A Windows log other than Security was cleared
id: da1bdb88-a436-44c0-854b-814c01220feb
description: An event log was emptied, which removes the record of what happened before.
author: Casework
level: medium
tags: [attack.defense-impairment, attack.t1685.005]
falsepositives: [An administrator who prepares a machine image]
logsource: {product: windows, service: system}
detection:
  cleared:
    EventID: 104
    Provider_Name: Microsoft-Windows-Eventlog
  condition: cleared
---
title: A command cleared or switched off a Windows log
id: 7fb93fcb-fb48-4731-bc42-38e67ddf8691
description: The command empties an event log, switches off auditing or tracing, or unloads Sysmon.
author: Casework
level: high
tags: [attack.defense-impairment, attack.t1685.005, attack.t1685.001, attack.t1070]
falsepositives: [An administrator who prepares a machine image]
logsource: {product: windows, category: any_command}
detection:
  clear:
    CommandLine|re|i: '\bwevtutil(\.exe)?"?\s+(cl|clear-log)\s|\bwevtutil(\.exe)?"?\s+(sl|set-log)\s.*/e(nabled)?:false|(^|[\s;{("''])(Clear|Remove)-EventLog(\s+[-$\w]|\))|\bnteventlog\b.*cleareventlog|\.ClearLog\('
  stop:
    CommandLine|re|i: '\bauditpol(\.exe)?"?\s+.*(/clear|/remove|:\s*disable)|\bfltmc(\.exe)?"?\s+unload|\bsysmon(64)?(\.exe)?"?\s+[-/]u\b|\blogman(\.exe)?"?\s+(stop|delete|update)\s.*(eventlog-|sysmon|defender)|\bappcmd(\.exe)?"?\s+.*dontLog:\s*true'
  condition: clear or stop
---
title: Logging was switched off in the registry
id: 6beb9927-3b12-4bf5-961f-5001214977e5
description: The setting stops the event log, the logging of PowerShell, or the tracing or scanning of code.
author: Casework
level: high
tags: [attack.defense-impairment, attack.t1685.001, attack.t1112]
falsepositives: [A policy of the organisation]
logsource: {product: windows, category: setting_change}
detection:
  stopped:
    Setting|re|i:
      - '\\Control\\MiniNt\W*(/|\(Default|$)|\\Services\\(EventLog|Sysmon\w*)\W+(/v\s+)?Start\b.*\b(0x0*)?4\b'
      - '\b(EnableScriptBlockLogging|EnableModuleLogging|ETWEnabled|COMPlus_ETWEnabled|AmsiEnable)\b.*\b(0x)?0+\b'
      - '\\WINEVT\\Channels\\Microsoft-Windows-(Sysmon|PowerShell|Windows Defender)/Operational\b.*Enabled.*\b(0x)?0+\b'
      - '\\WMI\\Autologger\\(EventLog-|Defender)[\w-]+\W+(/v\s+)?Start\b.*\b(0x)?0+\b'
  condition: stopped
---
title: A user removed auditing from the policy
id: af0eda1a-05cc-4319-a468-9a215c965a2b
description: Successes or failures of some kind are no longer logged, and the change did not come from Group Policy.
author: Casework
level: medium
tags: [attack.defense-impairment, attack.t1685.001]
falsepositives: [An administrator who tunes the audit policy]
logsource: {product: windows, service: security}
detection:
  removed:
    EventID: 4719
    AuditPolicyChanges|contains: ['%%8448', '%%8450', removed]
  usual:
    SubjectUserName|endswith: '$'
  condition: removed and not usual
---
title: The event log or a security service crashed
id: 2c990a67-b754-44e7-9fc5-15bde7a55abd
description: Crashing the service is a way to stop logging without a record of who did it.
author: Casework
level: medium
tags: [attack.defense-impairment, attack.t1685.001]
falsepositives: [A fault of the service]
logsource: {product: windows}
detection:
  service:
    Provider_Name: Service Control Manager
    EventID: [7031, 7034]
    param1|re|i: 'event ?log|sysmon|defender antivirus service'
  program:
    Provider_Name: Application Error
    Data|contains: [svchost.exe_EventLog, wevtsvc.dll]
  condition: service or program
---
title: A security service was disabled
id: faf6a0bf-0acb-4314-ad2a-9a6d17c508a6
description: The event log, the firewall or a security product will no longer start.
author: Casework
level: medium
tags: [attack.defense-impairment, attack.t1685]
falsepositives: [Installation of another security product]
logsource: {product: windows, service: system}
detection:
  disabled:
    EventID: 7040
    param1|re|i: 'event ?log|sysmon|defender|firewall|security center'
    param3: disabled
  condition: disabled
---
title: Sysmon was stopped or reconfigured
id: 3ff8d6a7-b81b-43c9-b12b-65d8f5fe5295
description: What Sysmon records may have changed from this time.
author: Casework
level: low
tags: [attack.defense-impairment, attack.t1685]
falsepositives: [An update of Sysmon or its settings]
logsource: {product: windows, category: sysmon_status}
detection:
  stopped:
    State: Stopped
  changed:
    EventID: 16
  condition: stopped or changed
