title: Security log cleared
id: 485f9664-ba0e-4d97-a8aa-c4f2a90902b7
description: The Windows Security log was emptied, which removes the record of what happened before.
author: Casework
level: high
falsepositives: [An administrator who prepares a machine image]
tags: [attack.defense-impairment, attack.t1685.005]
logsource:
  product: windows
  service: security
detection:
  cleared:
    EventID: 1102
  condition: cleared
