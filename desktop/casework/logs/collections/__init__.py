"""Collections of a host's files: their layouts, and what they show about the host."""
