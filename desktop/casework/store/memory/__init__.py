"""Store case memory: its tables, the history of its items, and reads of bounded size."""
