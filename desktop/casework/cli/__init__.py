"""The command line. It is a front end to the workspace, and holds no business logic."""
