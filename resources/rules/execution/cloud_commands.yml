title: A command was run on a cloud machine through the provider
id: 15e9af64-6abe-5606-a1ed-6a0698483bd3
author: Casework
description: A script was sent to a virtual machine through the cloud's own agent, which runs it with full rights and needs no login to the machine.
level: medium
falsepositives: [Administration and deployment]
tags: [attack.execution, attack.t1651]
logsource: {product: casework, service: cloud}
detection:
  sent:
    - event_type: [SendCommand, CreateAssociation]
      requestParameters|contains: [AWS-RunShellScript, AWS-RunPowerShellScript, AWS-RunRemoteScript]
    - event_type|endswith: [/runCommand/action, /runCommands/write]
    - event_type: Run Command on Virtual Machine
    - event_type|endswith: /virtualMachines/extensions/write
      target|contains: CustomScript
  worked:
    outcome: success
  service:
    sourceIPAddress|endswith: .amazonaws.com
  condition: sent and worked and not service
---
title: A session was opened on a cloud machine through the provider
id: 20a7ff6a-6ab9-5dba-b507-150d24a6565d
author: Casework
description: Someone reached a virtual machine's shell or console through the cloud's own service.
level: low
falsepositives: [Administration]
tags: [attack.lateral-movement, attack.t1021.008]
logsource: {product: casework, service: cloud}
detection:
  opened:
    - event_type: [StartSession, SendSSHPublicKey]
    - event_type|endswith: /serialPorts/connect/action
  worked:
    outcome: success
  condition: opened and worked
