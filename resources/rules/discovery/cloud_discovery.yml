title: A cloud call was refused
id: aa7340d6-766b-5c0b-967d-59505d610540
author: Casework
level: informational
name: cloud_call_refused
logsource: {product: casework, service: cloud}
detection:
  refused:
    outcome: failure
    reason|contains: [access denied, permission denied, AuthorizationFailed, Forbidden]
  service:
    sourceIPAddress|endswith: .amazonaws.com
  condition: refused and not service
---
title: One account was refused many different cloud calls
id: 89bc7c2e-2002-5817-8435-2421f2f62dec
author: Casework
description: One account was refused ten different operations or more within ten minutes, as when someone tries out what a stolen key may do.
level: medium
falsepositives: [A user with few rights who browses the console, An audit tool that lacks rights]
tags: [attack.discovery, attack.t1580, attack.t1526]
correlation:
  type: value_count
  rules: [cloud_call_refused]
  group-by: [actor]
  timespan: 10m
  condition: {field: event_type, gte: 10}
---
title: Cloud resources were listed
id: 774a92f2-ab8b-5441-8594-de9e4da34dde
author: Casework
level: informational
name: cloud_resources_listed
logsource: {product: casework, service: cloud}
detection:
  listed:
    - event_type|startswith: [List, Describe, GetAccount]
    - event_type|endswith: [.list, .aggregatedList]
  service:
    sourceIPAddress|endswith: .amazonaws.com
  condition: listed and not service
---
title: One account listed many kinds of cloud resource
id: df6da6d7-88b3-5f40-8cf1-e2c4a09a2cc1
author: Casework
description: One account used 40 different operations that list or describe resources, or more, within ten minutes.
level: low
falsepositives: [The console, Tools for inventory and deployment]
tags: [attack.discovery, attack.t1580, attack.t1526]
correlation:
  type: value_count
  rules: [cloud_resources_listed]
  group-by: [actor]
  timespan: 10m
  condition: {field: event_type, gte: 40}
---
title: A tool for attacking cloud accounts was used
id: 23db2224-9c9e-51d9-8749-b612e8dba9bf
author: Casework
description: The client named itself as a tool that maps a tenant, tests stolen keys or attacks it, or as a system made for such work.
level: medium
falsepositives: [An authorised test]
tags: [attack.discovery, attack.t1526, attack.t1087.004]
logsource: {product: casework, service: cloud}
detection:
  tool:
    cloud_user_agent|re: '(?i)azurehound|aadinternals|roadtools|roadrecon|trufflehog|cloudfox|\bpacu\b|[-.+/]kali|fasthttp'
  condition: tool
