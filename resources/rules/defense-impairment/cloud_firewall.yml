title: A cloud firewall was opened to everyone
id: d397d156-7ef8-521c-9187-ea26880dad64
author: Casework
description: A rule now lets any address on the internet reach a port other than those of the web.
level: medium
falsepositives: [A service that is meant to be public]
tags: [attack.defense-impairment, attack.t1686.001]
logsource: {product: casework, service: cloud}
detection:
  aws:
    event_type: [AuthorizeSecurityGroupIngress, ModifySecurityGroupRules, AuthorizeDBSecurityGroupIngress]
    raw|contains: [0.0.0.0/0, '::/0']
  aws_web:
    requestParameters|re: '(?i)"toPort": ?(80|443)\b'
  aws_other:
    requestParameters|re: '(?i)"ipProtocol": ?"-1"|"(from|to)Port": ?(\d|[0-79]\d|8[1-9]|[0-35-9]\d\d|4[0-35-9]\d|44[0-24-9]|\d{4,5})\b'
  google:
    event_type|endswith: [firewalls.insert, firewalls.patch, firewalls.update]
    raw|contains: [0.0.0.0/0, '::/0']
  google_closed:
    - protoPayload.request.denieds|exists: true
    - protoPayload.request.direction: EGRESS
  google_web:
    protoPayload.request.alloweds.ports: ['80', '443']
  google_other:
    protoPayload.request.alloweds.ports|re: '-|^(\d|[0-79]\d|8[1-9]|[0-35-9]\d\d|4[0-35-9]\d|44[0-24-9]|\d{4,5})$'
  azure:
    event_type|endswith: /securityRules/write
    raw|re: '(?i)sourceAddressPrefix(es)?[\\":\[ ]{1,16}(\*|Internet|Any)[\\"]|0\.0\.0\.0/0'
  azure_closed:
    raw|re: '(?i)access\W{1,12}Deny|direction\W{1,12}Outbound|destinationPortRange[\\": ]{1,12}(80|443)[\\"]'
  failed:
    outcome: failure
  condition: >-
    not failed and ((aws and (aws_other or not aws_web)) or (azure and not azure_closed)
    or (google and not google_closed and (google_other or not google_web)))
