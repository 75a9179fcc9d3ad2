"""Store a case on disk: its tables, its hash-chained ledger and the bytes of its evidence."""
