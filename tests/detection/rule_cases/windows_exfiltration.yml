A Windows command sent files to another site:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\rclone.exe', CommandLine: 'rclone.exe copy D:\Data remote:a'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\rclone.exe', CommandLine: rclone.exe version}
