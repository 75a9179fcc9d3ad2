"""What the model's tools look up from one record, account, host or address. This runs in a worker."""
