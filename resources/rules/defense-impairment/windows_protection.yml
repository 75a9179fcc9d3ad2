title: A command weakened antivirus protection
id: 71b4f641-7056-4f57-be0d-21a5f4836871
description: The command switches off part of Defender, excludes files from it, or stops or removes a security product.
author: Casework
level: high
tags: [attack.defense-impairment, attack.t1685, attack.t1564.012]
falsepositives: [An administrator who excludes a build or database folder]
logsource: {product: windows, category: any_command}
detection:
  defender:
    CommandLine|re|i:
      - '(set|add)-mppreference\s.*-(disable\w+[\s:]+(\$true|1)|exclusion|\w+DefaultAction\s+(allow|6)|MAPSReporting\s+(0|disabled))|ParameterBinding\((set|add)-mppreference\): name="(exclusion|disable\w+"; value="true)'
      - 'mpcmdrun.*-removedefinitions|MSFT_MpPreference.*\bcall\s+(add|set)|(disable-feature|(uninstall|disable)-windows\w*feature).*defender'
      - '\bSystemSettingsAdminFlows(\.exe)?"?\s+Defender\s+\w+\s|"(stop|delete) WinDefend'
  service:
    CommandLine|re|i: '(\b(sc|net1?)(\.exe)?"?\s+(stop|delete|config)|stop-service|\btaskkill(\.exe)?"?\s+).*\b(windefend|wdnissvc|sense|mpssvc|wscsvc|eventlog|sysmon\w*|msmpeng|sophos\w*|mcafee\w*|csfalcon\w*|sentinelagent|sepmasterservice|ekrn|cylance\w*)\b'
  usual:
    CommandLine|re|i: 'start=\s*auto'
  product:
    CommandLine|re|i: 'wmic.*\b(defender|sophos|mcafee|symantec|eset|avg|avast|kaspersky|crowdstrike|sentinel|carbon black|antivirus|endpoint).*\bcall\s+(uninstall|stopservice|terminate|delete)'
  condition: (defender or service or product) and not usual
---
title: Defender was weakened in the registry
id: ede9d8d5-d017-463a-a55e-8591379f2c9f
description: The setting switches off part of Microsoft Defender or excludes files from it.
author: Casework
level: medium
tags: [attack.defense-impairment, attack.t1685, attack.t1112]
falsepositives: [Installation of another security product]
logsource: {product: windows, category: setting_change}
detection:
  weak:
    Setting|re|i:
      - '\\Windows Defender\b.*\bDisable(AntiSpyware|AntiVirus|Realtime\w+|BehaviorMonitoring|OnAccess\w+|IOAV\w+|ScriptScanning|BlockAtFirstSeen).*\b(0x0*)?1\b'
      - '\\Windows Defender\\Exclusions\\\w+\W+\w|\\Services\\(WinDefend|WdFilter|WdBoot|Sense)\b.*Start\b.*\b(0x0*)?4\b'
      - '\\Windows Defender\b.*\b(TamperProtection|SpynetReporting|PUAProtection|EnableControlledFolderAccess|EnableNetworkProtection)\b.*\b(0x)?0+\b'
  # Defender itself writes the folders that a policy excludes.
  managed:
    Image|endswith: ['\MsMpEng.exe', '\MpCmdRun.exe', '\svchost.exe']
    Setting|contains: '\Exclusions\Paths\'
  broad:
    Setting|re|i: '\\Paths\\([a-z]:\\?|.*\\(users|te?mp|windows)\b.*|.*\\programdata\\?)\s'
  condition: weak and (broad or not managed)
---
title: Defender reported that it was switched off or given an exclusion
id: a682dc86-815b-4446-b3e9-b2ad04b09ac1
description: Protection was disabled, something was excluded from it, or tamper protection refused such a change.
author: Casework
level: medium
tags: [attack.defense-impairment, attack.t1685, attack.t1564.012]
falsepositives: [Installation of another security product]
logsource: {product: windows, service: windefend}
detection:
  disabled:
    EventID: [5001, 5010, 5012, 5013]
  excluded:
    EventID: 5007
    NewValue|contains: '\Exclusions\'
  condition: disabled or excluded
---
title: A script tampered with malware scanning or tracing
id: 347f69d2-93b0-4407-95a3-4876a2f94e79
description: >-
  The script reaches into the interface through which Windows scans scripts, or into the logging of PowerShell.
author: Casework
level: high
tags: [attack.defense-impairment, attack.t1685]
falsepositives: [An approved security test]
logsource: {product: windows, category: any_command}
detection:
  patch:
    CommandLine|re|i: 'amsiInitFailed|Automation\.AmsiUtils|AmsiScanBuffer|PSEtwLogProvider|cachedGroupPolicySettings|(remove-item|delete)\s.*\\AMSI\\Providers'
  condition: patch
---
title: The Windows firewall was switched off
id: 6a4d829d-cba3-4a42-909d-c539e2d74871
description: The command disables the firewall, or opens it to remote desktop or to a program in a temporary place.
author: Casework
level: medium
tags: [attack.defense-impairment, attack.t1686.003]
falsepositives: [Troubleshooting]
logsource: {product: windows, category: any_command}
detection:
  open:
    CommandLine|re|i:
      - '\bnetsh(\.exe)?"?\s+.*firewall\s+set\s.*(state\s+off|opmode\s+(mode\s*=\s*)?disable)|Set-NetFirewallProfile\s.*-Enabled\s+\W?(false|0)|FirewallPolicy.*EnableFirewall.*\b(0x)?0+\b'
      - '\bnetsh(\.exe)?"?\s+.*firewall\s+(add|set)\s.*(\b3389\b|remote ?desktop|(\\(users\\public|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing|fonts))\\|(\\(te?mp|programdata|appdata|roaming|appdata\\local|downloads|desktop|documents)|%(te?mp|appdata|public|programdata)%)\\[^\\]+\.\w+("|\s|,|$)))'
  condition: open
---
title: A protection of Windows or Office was switched off
id: 4ecada66-4cc0-45cf-9ec5-becb859c5a07
description: >-
  The setting lets macros run unasked, weakens authentication, or disables a tool or check that would show an
  intruder.
author: Casework
level: medium
tags: [attack.defense-impairment, attack.t1112, attack.t1685]
falsepositives: [A policy of the organisation]
logsource: {product: windows, category: setting_change}
detection:
  weak:
    Setting|re|i:
      - '\\Security\b.*\b(VBAWarnings|AccessVBOM|Disable\w+InPV)\b.*\b(0x0*)?1\b'
      - '\b(DisableTaskMgr|DisableRegistryTools|DisableCMD|AllowProtectedRenames|AlwaysInstallElevated)\b.*\b(0x0*)?1\b'
      - '\b(DisableRestrictedAdmin|EnableVirtualizationBasedSecurity|HypervisorEnforcedCodeIntegrity\b.*Enabled|AutoShare(Server|Wks)|NoLMHash|EnableSmartScreen|LsaCfgFlags|VulnerableDriverBlocklistEnable|FirewallPolicy\\\w+\\EnableFirewall)\b.*\b(0x)?0+\b'
      - 'DsrmAdminLogonBehavior.*\b(0x0*)?2\b|LmCompatibilityLevel.*\b(0x0*)?[012]\b|__PSLockdownPolicy'
      - '\\SystemRestore\b.*\bDisable(SR|Config)\b.*\b(0x0*)?1\b'
      - '\\LanmanServer\\Parameters\b.*NullSessionPipes'
  usual:
    Image|endswith: ['\TiWorker.exe', '\poqexec.exe', '\msiexec.exe', '\services.exe', '\svchost.exe', '\MsMpEng.exe']
  condition: weak and not usual
---
title: Trust in certificates or drivers was widened
id: 315beef7-b260-4af7-8310-ebdd54fda947
description: >-
  The command adds a root certificate, allows unsigned drivers, or sets the next start to safe mode, where security
  products do not run.
author: Casework
level: medium
tags: [attack.defense-impairment, attack.t1553.004, attack.t1553.006, attack.t1688]
falsepositives: ['Deployment of the organisation''s own certificate']
logsource: {product: windows, category: any_command}
detection:
  trust:
    CommandLine|re|i:
      - '\bcertutil(\.exe)?"?\s+.*[-/]addstore\s.*\broot\b|Import-Certificate\s.*\\Root\b|\bbcdedit(\.exe)?"?\s+.*(testsigning\s+on|nointegritychecks\s+on|set\s.*safeboot)'
      - '\breg(\.exe)?"?\s+(add|copy)\s.*\\SafeBoot\\(Minimal|Network)\\'
  condition: trust
---
title: A driver that is known to be abused was loaded
id: 43f6ce02-ed2d-4059-8595-b6a2cc7154c7
description: >-
  The driver gives programs access to the kernel, and is used to stop security products or read protected memory.
author: Casework
level: high
tags: [attack.defense-impairment, attack.privilege-escalation, attack.t1685, attack.t1068]
falsepositives: [Old tools for tuning hardware]
logsource: {product: windows, category: driver_load}
detection:
  known:
    ImageLoaded|endswith: [
      '\mimidrv.sys', '\RTCore64.sys', '\gdrv.sys', '\dbutil_2_3.sys', '\kprocesshacker.sys', '\capcom.sys',
      '\iqvw64e.sys', '\zamguard64.sys', '\truesight.sys', '\mhyprot2.sys', '\WinDivert64.sys', '\winpmem.sys',
    ]
  place:
    ImageLoaded|re|i: '\\users\\public\\'
  condition: known or place
