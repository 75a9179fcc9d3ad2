title: A Linux command opened a tunnel
casework_titles:
  autostart: A tunnel is set to start automatically on Linux
id: d56ac99e-43d6-465e-b0ae-563cc8e4af9e
description: A command opened a reverse tunnel or a proxy, through which someone outside can reach the inside network.
author: Casework
level: medium
falsepositives: [Developers and remote support]
tags: [attack.command-and-control, attack.t1572, attack.t1090]
logsource: {product: linux, category: process_creation}
detection:
  tool:
    Image|endswith: [
      /chisel, /ngrok, /frpc, /ligolo, /gost, /iodine, /dnscat, /gs-netcat, /sshuttle, /proxychains, /proxychains4
    ]
  command:
    CommandLine|re:
      - '\b(auto)?ssh +([^|;]* )?-[fNnTqCg]*(R *(\S+:)?\d+(:| )|D *(\S+:)?\d+)'
      - '(?i)\bsocat\b.*tcp\d?-l(isten)?:.* tcp\d?:'
      - '\bcloudflared +tunnel\b.*--url'
      - ' client .* R:(socks|\d+)'
  condition: tool or command
