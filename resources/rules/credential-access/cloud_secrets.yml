title: A cloud secret was read
id: 6cf82736-0e36-5db2-a385-e8d3621bc0a3
author: Casework
level: informational
name: cloud_secret_read
logsource: {product: casework, service: cloud}
detection:
  read:
    - event_type: [GetSecretValue, BatchGetSecretValue, SecretGet]
    - event_type: [GetParameter, GetParameters, GetParametersByPath]
      requestParameters.withDecryption: true
    - event_type|endswith: [.AccessSecretVersion, /storageAccounts/listKeys/action]
  service:
    sourceIPAddress|endswith: .amazonaws.com
  condition: read and not service
---
title: One account read many cloud secrets
id: baef7a76-7a5d-58db-acaa-c1252b71a8cd
author: Casework
description: One account asked for 15 different secrets or storage keys, or more, within ten minutes.
level: medium
falsepositives: [A deployment or an application that loads its settings]
tags: [attack.credential-access, attack.t1555.006]
correlation:
  type: value_count
  rules: [cloud_secret_read]
  group-by: [actor]
  timespan: 10m
  condition: {field: cloud_object, gte: 15}
---
title: The password or start-up data of a cloud machine was asked for
id: e7b37e1b-969d-54fc-a950-97ea014f62c9
author: Casework
level: informational
name: cloud_machine_secret_read
logsource: {product: casework, service: cloud}
detection:
  read:
    - event_type: GetPasswordData
    - event_type: DescribeInstanceAttribute
      requestParameters.attribute: userData
  service:
    sourceIPAddress|endswith: .amazonaws.com
  condition: read and not service
---
title: One account asked for the passwords or start-up data of many cloud machines
id: 526b4a4b-8262-520d-a4a5-6e66cc8b4772
author: Casework
description: One account asked ten machines or more for their administrator's password or their start-up script, which often holds secrets.
level: medium
falsepositives: [A tool that audits or manages the configuration]
tags: [attack.credential-access, attack.t1552.005]
correlation:
  type: value_count
  rules: [cloud_machine_secret_read]
  group-by: [actor]
  timespan: 10m
  condition: {field: target, gte: 10}
---
title: A cloud machine's credentials were used from an address
id: ef863ec4-58e8-5e96-9fd7-87f4d04f4087
author: Casework
level: informational
name: cloud_instance_credentials_used
logsource: {product: casework, service: cloud}
detection:
  used:
    actor|re: ':assumed-role/.*/i-[0-9a-f]{8,17}$'
    source_ip|exists: true
  # A call through a VPC endpoint shows the machine's private address, and others its public one.
  endpoint:
    vpcEndpointId|exists: true
  condition: used and not endpoint
---
title: A cloud machine's credentials were used from more than one address
id: e1cce1f0-1797-5174-8c05-473ae6257c1e
author: Casework
description: The credentials that belong to one virtual machine were used from two addresses within an hour, as when they were taken from its metadata service.
level: medium
falsepositives: [A machine whose public address changed, A machine with both IPv4 and IPv6]
tags: [attack.credential-access, attack.t1552.005, attack.t1078.004]
correlation:
  type: value_count
  rules: [cloud_instance_credentials_used]
  group-by: [actor]
  timespan: 1h
  condition: {field: source_ip, gte: 2}
