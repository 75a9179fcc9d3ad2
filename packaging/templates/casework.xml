<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="$bundle_type">
    <comment>Casework bundle</comment>
    <sub-class-of type="application/zip"/>
    <glob pattern="*.casework"/>
  </mime-type>
</mime-info>
