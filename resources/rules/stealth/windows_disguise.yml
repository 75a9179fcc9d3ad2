title: A program with the name of a system program ran from elsewhere
casework_titles:
  autostart: A system program's name is set to start from elsewhere
  present: A file with the name of a system program was present elsewhere
id: a0e8f09d-fd00-41b8-bdf7-0a4639ce79c5
description: The name is that of a part of Windows, or a near copy of one, but the folder is not.
author: Casework
level: high
tags: [attack.stealth, attack.t1036.005]
falsepositives: [A second installation of Windows that is being serviced]
logsource: {product: windows, category: process_creation}
detection:
  name:
    Image|endswith: [
      '\svchost.exe', '\lsass.exe', '\services.exe', '\csrss.exe', '\smss.exe', '\winlogon.exe', '\wininit.exe',
      '\spoolsv.exe', '\taskhost.exe', '\taskhostw.exe', '\dllhost.exe', '\conhost.exe', '\rundll32.exe',
      '\regsvr32.exe', '\explorer.exe', '\lsm.exe', '\dwm.exe', '\sihost.exe', '\RuntimeBroker.exe', '\wmiprvse.exe',
      '\userinit.exe', '\ctfmon.exe', '\cmd.exe', '\powershell.exe', '\wscript.exe', '\cscript.exe', '\mshta.exe',
      '\certutil.exe',
    ]
    Image|re|i: '^[a-z]:\\'
  home:
    Image|re|i: '^[a-z]:\\(windows\\((system32|syswow64|sysnative)\\(wbem\\|windowspowershell\\v1\.0\\)?[^\\]+$|winsxs\\|servicing\\|softwaredistribution\\|explorer\.exe)|\$windows\.~bt\\|windows\.old\\windows\\)'
  near:
    Image|endswith: [
      '\svch0st.exe', '\scvhost.exe', '\svhost.exe', '\svchosts.exe', '\svchost32.exe', '\svchost64.exe',
      '\lsasss.exe', '\lssas.exe', '\lsas.exe', '\1sass.exe', '\csrs.exe', '\cssrs.exe', '\expl0rer.exe',
      '\explore.exe', '\winlogin.exe', '\rundl132.exe',
    ]
  condition: (name and not home) or near
---
title: A renamed Windows tool was run
casework_titles:
  present: A renamed Windows tool was present
id: 77528c34-dc5e-4fd4-bbb1-9728d23e0b37
description: The version information of the program names a tool that intruders use, but its file has another name.
author: Casework
level: high
tags: [attack.stealth, attack.t1036.003]
falsepositives: [Software that ships a renamed copy]
logsource: {product: windows, category: process_creation}
detection:
  tool:
    OriginalFileName: [
      cmd.exe, powershell.exe, rundll32.exe, regsvr32.exe, mshta.exe, wscript.exe, cscript.exe, certutil.exe, wmic.exe,
      bitsadmin.exe, msbuild.exe, installutil.exe, cmstp.exe, net.exe, reg.exe, schtasks.exe, whoami.exe, psexec.c,
      procdump, adfind.exe, rclone.exe, plink, netsh.exe, vssadmin.exe, curl.exe, ftp.exe, msdt.exe, finger.exe,
      sc.exe, pwsh.dll, regasm.exe, ntdsutil.exe, nltestrk.exe, wevtutil.exe, msxsl.exe, mavinject64.exe, sdelete.exe,
    ]
  usual:
    Image|re|i: '\\(cmd|powershell|rundll32|regsvr32|mshta|[wc]script|certutil|wmic|bitsadmin|msbuild|installutil|cmstp|net|reg|schtasks|whoami|psexec|procdump|adfind|rclone|(tortoise)?plink|netsh|vssadmin|curl|ftp|msdt|finger|sc|pwsh|regasm|ntdsutil|nltest|wevtutil|msxsl|mavinject|sdelete)(64a?)?\.exe$'
  condition: tool and not usual
---
title: A Windows shell or script host was copied
id: 5accd2e4-b1f3-46bc-8f97-33c35e120631
description: A copy of a shell or a script host escapes checks that go by its name.
author: Casework
level: medium
tags: [attack.stealth, attack.t1036.003]
falsepositives: [Scripts that build a recovery disk]
logsource: {product: windows, category: any_command}
detection:
  copy:
    CommandLine|re|i: '\b(copy|xcopy|copy-item|cp)\s.*\\(system32|syswow64)\\(\S+\\)?(cmd|powershell|rundll32|regsvr32|mshta|[wc]script|certutil|bitsadmin)\.exe"?\s+\S'
  condition: copy
---
title: A program disguised as a document was run
casework_titles:
  present: A program disguised as a document was present
  created: A program disguised as a document was created
id: fb47b035-7a2c-4bef-b16e-e81db5ca912a
description: The name of the program has the extension of a document, or a character that reverses it.
author: Casework
level: high
tags: [attack.stealth, attack.execution, attack.t1036.007, attack.t1036.002, attack.t1204.002]
falsepositives: [None are known]
logsource: {product: windows, category: process_creation}
detection:
  name:
    Image|re|i: '\.(docx?|xlsx?|pptx?|pdf|rtf|txt|jpe?g|png|gif)([\s_]*\.(exe|scr|com|pif))?$|\x{202E}'
  condition: name
---
title: A core Windows process had the wrong parent
id: fbe7be68-c680-4286-8036-5c07dcb5f6c7
description: Windows starts these processes in a fixed order, so another parent suggests a hollowed or false copy.
author: Casework
level: medium
tags: [attack.stealth, attack.t1036.005, attack.t1055.012]
falsepositives: [Security software]
logsource: {product: windows, category: process_creation}
detection:
  core:
    Image|endswith: [
      '\svchost.exe', '\lsass.exe', '\services.exe', '\winlogon.exe', '\csrss.exe', '\smss.exe', '\wininit.exe',
    ]
    ParentImage|re|i: '\.exe$'
  usual:
    ParentImage|endswith: [
      '\services.exe', '\wininit.exe', '\smss.exe', '\svchost.exe', '\MsMpEng.exe', '\mrt.exe', '\rpcnet.exe',
      '\ngen.exe', '\TiWorker.exe',
    ]
  condition: core and not usual
---
title: A library was loaded from a place where it does not belong
id: 4c04c71c-d167-4ab8-bd19-fb3b1b3d114c
description: >-
  A library with the name of one of Windows was loaded from a writable folder, or a system program loaded an unsigned
  one.
author: Casework
level: medium
tags: [attack.stealth, attack.persistence, attack.privilege-escalation, attack.t1574.001]
falsepositives: [Programs that ship their own copy of a library]
logsource: {product: windows, category: image_load}
detection:
  named:
    ImageLoaded|endswith: [
      '\version.dll', '\winmm.dll', '\wininet.dll', '\winhttp.dll', '\cryptbase.dll', '\cryptsp.dll', '\dwmapi.dll',
      '\uxtheme.dll', '\userenv.dll', '\secur32.dll', '\sspicli.dll', '\netutils.dll', '\wtsapi32.dll', '\propsys.dll',
      '\profapi.dll', '\mpsvc.dll', '\mpclient.dll', '\amsi.dll', '\edputil.dll', '\dismcore.dll', '\comctl32.dll',
      '\ntwdblib.dll', '\iphlpapi.dll', '\wer.dll', '\msi.dll', '\shcore.dll', '\bthprops.cpl', '\wwlib.dll',
      '\wbemcomn.dll', '\mswsock.dll', '\dbgcore.dll',
    ]
  writable:
    ImageLoaded|re|i: '\\(users|programdata|te?mp|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing))\\|\\windows \\|\.exe\.local\\'
  unsigned:
    Signed: false
  signed:
    Signed: true
  system:
    Image|re|i: '^[a-z]:\\windows ?\\(system32|syswow64)\\'
  inside:
    ImageLoaded|re|i: '\\windows\\(system32|syswow64)\\(\w+\\)?[^\\]+\.dll$'
  usual:
    Image|endswith: ['\msiexec.exe', '\rundll32.exe', '\regsvr32.exe', '\powershell.exe', '\spoolsv.exe']
  defender:
    ImageLoaded|contains: '\Windows Defender\'
  unchecked:
    SignatureStatus: [Expired, Valid]
  condition: not defender and ((named and writable and not signed) or (system and unsigned and (writable or (inside and named)) and not usual and not unchecked))
---
title: A library that Windows looks for but lacks was planted
id: d7468d26-d16d-4bbe-a434-dc017d699d36
description: Services and programs that elevate try to load these files, which are not there on a usual installation.
author: Casework
level: high
tags: [attack.stealth, attack.persistence, attack.privilege-escalation, attack.t1574.001]
falsepositives: [Installation of an Oracle client]
logsource: {product: windows, category: file_event}
detection:
  missing:
    TargetFilename|endswith: [
      '\wlbsctrl.dll', '\TSMSISrv.dll', '\TSVIPSrv.dll', '\WptsExtensions.dll', '\ualapi.dll', '\phoneinfo.dll',
      '\WindowsCoreDeviceInfo.dll', '\SprintCSP.dll', '\wow64log.dll', '\System32\oci.dll', '\wbem\wbemcomn.dll',
      '\sysprep\cryptbase.dll', '\migwiz\cryptbase.dll', '\System32\ntwdblib.dll',
    ]
  folder:
    TargetFilename|contains: [':\Windows \', '.exe.local\']
  usual:
    Image|endswith: ['\TiWorker.exe', '\poqexec.exe', '\wuauclt.exe']
  condition: (missing or folder) and not usual
---
title: Code was hidden in or run from an alternate data stream
id: 476fdbc5-f95a-45d2-b17f-79683936b51f
description: A stream of an NTFS file does not show in a listing of its folder.
author: Casework
level: medium
tags: [attack.stealth, attack.t1564.004]
falsepositives: [None are known]
logsource: {product: windows, category: any_command}
detection:
  stream:
    CommandLine|re|i: '\w\.\w{2,4}:\w+\.(exe|dll|vbs|js|ps1|bat|hta)\b|-stream\s+\S+.*\b(iex|invoke-expression)\b|::\$index_allocation'
  condition: stream
---
title: A file was hidden as a system file
id: 8715a321-d475-4016-8698-586cc33f1d83
description: >-
  A program or script was marked as hidden, or something in a user's folder as hidden and part of the system.
author: Casework
level: medium
tags: [attack.stealth, attack.t1564.001]
falsepositives: [Installers]
logsource: {product: windows, category: any_command}
detection:
  hide:
    CommandLine|re|i: '\battrib(\.exe)?"?\s+.*(\+h.*\.(exe|dll|vbs|js|ps1|bat)\b|(\+h\s+\+s|\+s\s+\+h).*(\\(users|programdata|te?mp|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing))\\|%te?mp%))'
  usual:
    CommandLine|contains: desktop.ini
  condition: hide and not usual
---
title: The time of a program or script was set back
id: d4cd13f4-4d55-4ded-b32f-f50d65d42cd0
description: A script host, or a program in a user's folder, changed when an executable file appears to have been made.
author: Casework
level: medium
tags: [attack.stealth, attack.t1070.006]
falsepositives: [Installers and archivers]
logsource: {product: windows, category: file_change}
detection:
  changed:
    TargetFilename|endswith: ['.exe', '.dll', '.sys', '.ps1', '.bat', '.vbs', '.aspx', '.php', '.jsp']
    Image|re|i: '\\(powershell|pwsh|cmd|rundll32|[wc]script|w3wp)\.exe$|(\\(users\\public|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing|fonts))\\|(\\(te?mp|programdata|appdata|roaming|appdata\\local|downloads|desktop|documents)|%(te?mp|appdata|public|programdata)%)\\[^\\]+\.\w+("|\s|,|$))'
  usual:
    Image|contains: [setup, install, update, '.tmp']
  condition: changed and not usual
---
title: A command forged file times or erased traces
id: 665a3086-addb-490f-98ec-e812660efb5c
description: >-
  The command sets the times of a file, or removes command history, prefetch files, the change journal or its own
  program.
author: Casework
level: medium
tags: [attack.stealth, attack.t1070.006, attack.t1070.003, attack.t1070.004]
falsepositives: [Cleaning scripts and uninstallers]
logsource: {product: windows, category: any_command}
detection:
  erase:
    CommandLine|re|i:
      - '\.(CreationTime|LastWriteTime|LastAccessTime)(Utc)?\s*=\s*(["''(]|\[datetime)|\bfsutil(\.exe)?"?\s+usn\s+deletejournal|\b(del|rm|remove-item)\s.*(\\prefetch\\|ConsoleHost_history|HistorySavePath)|HistorySaveStyle\s+SaveNothing'
      - '\b(ping|timeout|choice)\s.*&\s*del\s.*\.exe|\breg(\.exe)?"?\s+delete\s.*(RunMRU|Terminal Server Client)'
  condition: erase
