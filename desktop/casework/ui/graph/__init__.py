"""The Graph tab. It draws the case's entities as cards and their relations as arrows, with links to evidence."""
