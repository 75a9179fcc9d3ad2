"""The desktop window. It is a front end to the workspace, and the only code that imports Qt."""
