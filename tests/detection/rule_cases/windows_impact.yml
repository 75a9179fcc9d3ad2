The means of recovering Windows were removed:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\vssadmin.exe', CommandLine: 'vssadmin delete shadows /all /quiet'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\wbadmin.exe', CommandLine: wbadmin get versions}

A command wiped or locked a Windows disk:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\cipher.exe', CommandLine: 'cipher /w:C:'}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\cipher.exe', CommandLine: 'cipher /c a.txt'}

Many services and programs were stopped at once:
  match:
    - {EventID: 1, Image: 'C:\Windows\System32\net.exe', CommandLine: 'net stop s{n} /y', times: 10}
  miss:
    - {EventID: 1, Image: 'C:\Windows\System32\net.exe', CommandLine: 'net stop s{n} /y', times: 3}

Ransom notes were written to many folders:
  match:
    - {EventID: 11, TargetFilename: 'C:\d{n}\HOW_TO_DECRYPT.txt', times: 10}
  miss:
    - {EventID: 11, TargetFilename: 'C:\d{n}\README.txt', times: 10}
