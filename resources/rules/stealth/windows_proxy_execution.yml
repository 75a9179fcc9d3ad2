title: A signed Windows program ran a remote or inline script
casework_titles:
  autostart: A remote or inline script is set to start automatically
id: dae40460-ed0c-4b5f-80c4-b22b6ff4ca0f
description: Mshta, regsvr32, rundll32 or a similar program was given a script from the network or on its command line.
author: Casework
level: high
tags: [attack.stealth, attack.execution, attack.t1218.005, attack.t1218.010, attack.t1218.011, attack.t1220, attack.t1105]
falsepositives: [An old web application of the organisation]
logsource: {product: windows, category: any_command}
detection:
  script:
    CommandLine|re|i:
      - '\bmshta(\.exe)?"?\s+.*(https?:|ftp:|javascript:|vbscript:|about:|\\\\\w)|rundll32.*(javascript:|vbscript:|RunHTMLApplication)|\bhh(\.exe)?"?\s+"?https?:'
      - '[-/]i:\s*"?(https?:|ftp:|\\\\)|[-/]i:.*scrobj|scrobj\.dll.*[-/]i:|\bscript:(https?:|[a-z]:\\)|wmic.*/format\s*:\s*["'']*(https?:|\\\\|\S+\.xsl)|ms-msdt:.*(IT_BrowseForFile|\$\()'
  condition: script
---
title: Rundll32 was used to start other code
id: fe4a7ce6-77c7-4ac2-a7a7-5625438f524b
description: >-
  Rundll32 called a function that starts any program, or loaded a file that is no library or lies in a temporary
  place.
author: Casework
level: medium
tags: [attack.stealth, attack.t1218.011]
falsepositives: ['Installers, and programs that open a file by its type']
logsource: {product: windows, category: any_command}
detection:
  function:
    CommandLine|re|i: 'rundll32.*((ie)?advpack(\.dll)?\W+(LaunchINFSection|RegisterOCX|#)|pcwutl(\.dll)?\W+LaunchApplication|zipfldr(\.dll)?\W+RouteTheCall|ShellExec_RunDLL|(url|ieframe|shdocvw)(\.dll)?\W+OpenURL|FileProtocolHandler\s.*(\.(exe|hta)|file:)|desk\.cpl\W+InstallScreenSaver|SetupInfObjectInstallAction|\s[-/]sta\s+\{)'
  file:
    CommandLine|re|i:
      - '\brundll32(\.exe)?"?\s+"?([^,]*\.(txt|dat|log|png|jpg|gif|bin|db)"?\s*,|[^,]*,\s*#\d|''?\\\\+\w|[^,]*,\s*(DllRegisterServer|StartW)\b)'
      - '\b(rundll32|control)(\.exe)?"?\s+.*(\\(users\\public|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing|fonts))\\|(\\(te?mp|programdata|appdata|roaming|appdata\\local|downloads|desktop|documents)|%(te?mp|appdata|public|programdata)%)\\[^\\]+\.\w+("|\s|,|$))'
  usual:
    CommandLine|contains: [
      zzzzInvokeManagedCustomAction, PhotoViewer.dll, OpenAs_RunDLL, EDGEHTML.dll, '\Program Files', shimgvw.dll,
      cryptext.dll, NVI2.DLL,
    ]
  condition: (function or file) and not usual
---
title: A signed Windows program ran a file from a user's folder
id: 8147a396-7697-4b69-87f4-26f862560b7e
description: >-
  A program that registers, installs, compiles or shows code was pointed at a temporary place, or at a file of the
  wrong type.
author: Casework
level: medium
tags: [attack.stealth, attack.t1218.010, attack.t1218.005, attack.t1218.004, attack.t1218.009, attack.t1218.001, attack.t1127.001]
falsepositives: [Installers and developers]
logsource: {product: windows, category: any_command}
detection:
  file:
    CommandLine|re|i:
      - '\b(regsvr32|installutil|regasm|regsvcs|msbuild|hh|jsc|ilasm)(\.exe)?"?\s+.*(\\(users\\public|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing|fonts))\\|(\\(te?mp|programdata|appdata|roaming|appdata\\local|downloads|desktop|documents)|%(te?mp|appdata|public|programdata)%)\\[^\\]+\.\w+("|\s|,|$))'
      - '\bmshta(\.exe)?"?\s+.*(\\(users|programdata|te?mp|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing))\\|\.(txt|jpg|png|log|dat)\b)|\bregsvr32(\.exe)?"?\s+.*\.(txt|dat|log|png|jpg|gif|bin|tmp)("|\s|$)'
      - '/logfile=\s+/LogToConsole=false|\bmsbuild(\.exe)?"?\s+"?[^"]*\.(xml|txt)("|\s|$)'
  condition: file
---
title: A Windows utility was used to start another program
id: e51e63cf-39e6-4b1e-9aef-670e6fd26cdb
description: >-
  A signed utility or script was given the arguments that make it run other code, which gets past lists of allowed
  programs.
author: Casework
level: medium
tags: [attack.stealth, attack.t1218, attack.t1202, attack.t1216, attack.t1218.003, attack.t1218.007, attack.t1218.008]
falsepositives: [Old scripts of administrators]
logsource: {product: windows, category: any_command}
detection:
  utility:
    CommandLine|re|i:
      - '\bcmstp(\.exe)?"?\s+.*(/s|/au|\.inf)\b|\bodbcconf(\.exe)?"?\s+.*(regsvr|[-/]f\s)|\bmsiexec(\.exe)?"?\s+.*([-/][iq].*https?://|[-/][yz]\s.*\\(users|programdata|te?mp|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing))\\)|\bpcalua(\.exe)?"?\s+.*-a\s|\binfdefaultinstall(\.exe)?"?\s+\S|\bmsxsl(\.exe)?"?\s+\S'
      - '\bforfiles(\.exe)?"?\s+.*[-/]c\s+"?(\S+\.exe|powershell)|\bconhost(\.exe)?"?\s+(--headless\s+)?"?(cmd|powershell|[a-z]:\\\S+\.exe)|\bscriptrunner(\.exe)?"?\s+.*-appvscript|\bwuauclt(\.exe)?"?\s+.*UpdateDeploymentProvider.*\\(users|programdata|te?mp|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing))\\|\bftp(\.exe)?"?\s+.*-s:'
      - 'SyncAppvPublishingServer.*;|\bregister-cimprovider(\.exe)?"?\s+.*-path|workflow\.compiler(\.exe)?"?\s+\S|\bverclsid(\.exe)?"?\s+.*/c\s.*\\(users|programdata|te?mp|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing))\\|\bwlrmdr(\.exe)?"?\s+.*-u\s+\S+\.exe|\b(ttdinject|tttracer)(\.exe)?"?\s+.*\.exe|\brasautou(\.exe)?"?\s+.*-d\s|\btracker(\.exe)?"?\s+.*/d\s'
      - 'winrm(\.vbs|\.cmd)?"?\s+i\w*\s+create\s.*win32_|manage-bde\.wsf.*comspec|comspec.*manage-bde\.wsf|\bcdb(\.exe)?"?\s+.*-cf\s|\bdnscmd(\.exe)?"?\s+.*serverlevelplugindll|\bmsdt(\.exe)?"?\s+.*(/af|/cab)\s.*\\(users|programdata|te?mp|perflogs|\$recycle\.bin|windows\\(tasks|debug|tracing))\\|\bcmd(\.exe)?"?\s+.*/\.\./\.\./'
      - '\b(ssh|sftp|scp)(\.exe)?"?\s+.*(Proxy|Local)Command=\W*(cmd|powershell|mshta|[a-z]:\\windows\\)'
  condition: utility
---
title: A file was decoded with certutil
id: 8431d5e9-c89c-4b3f-9208-57b7ad90cbee
description: Certutil turns text into a program and back, which gets files past filters.
author: Casework
level: medium
tags: [attack.stealth, attack.t1140, attack.t1027]
falsepositives: [Scripts that handle certificates]
logsource: {product: windows, category: any_command}
detection:
  decode:
    CommandLine|re|i: 'certutil.*\s[-/](de|en)code(hex)?\s'
  condition: decode
---
title: A script engine was loaded to run a scriptlet or stylesheet
id: 0a6d6e66-50b9-475a-b95b-cebd6e5a6460
description: Regsvr32, cmstp and msxsl load a script engine only when they are made to run a script.
author: Casework
level: medium
tags: [attack.stealth, attack.execution, attack.t1218.010, attack.t1220]
falsepositives: [Registration of an old script component]
logsource: {product: windows, category: image_load}
detection:
  engine:
    Image|endswith: ['\regsvr32.exe', '\cmstp.exe', '\msxsl.exe']
    ImageLoaded|endswith: ['\scrobj.dll', '\jscript.dll', '\vbscript.dll']
  condition: engine
