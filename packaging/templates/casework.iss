[Setup]
AppId=Casework
AppName=Casework
AppVersion=$version
DefaultDirName={autopf}\Casework
DisableProgramGroupPage=yes
; For one user and with no administrator, unless the person chooses otherwise.
PrivilegesRequired=lowest
PrivilegesRequiredOverridesAllowed=dialog
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
; The oldest that Qt 6 supports.
MinVersion=10.0.17763
ChangesAssociations=yes
UninstallDisplayIcon={app}\casework-window.exe
SetupIconFile=$icon
OutputDir=$output
OutputBaseFilename=$name
Compression=lzma2/$level
SolidCompression=yes
WizardStyle=modern

[InstallDelete]
; An earlier version's libraries must not be found beside the new ones.
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "$folder\*"; DestDir: "{app}"; Flags: ignoreversion recursesubdirs

[Icons]
Name: "{autoprograms}\Casework"; Filename: "{app}\casework-window.exe"

[Registry]
Root: HKA; Subkey: "Software\Classes\.casework"; ValueType: string; ValueData: "Casework.Bundle"; Flags: uninsdeletevalue uninsdeletekeyifempty
Root: HKA; Subkey: "Software\Classes\Casework.Bundle"; ValueType: string; ValueData: "Casework bundle"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\Casework.Bundle\DefaultIcon"; ValueType: string; ValueData: "{app}\casework-window.exe,0"
Root: HKA; Subkey: "Software\Classes\Casework.Bundle\shell\open\command"; ValueType: string; ValueData: """{app}\casework-window.exe"" open ""%1"""

[Run]
Filename: "{app}\casework-window.exe"; Description: "Open Casework"; Flags: nowait postinstall skipifsilent
