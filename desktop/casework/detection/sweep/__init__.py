"""Search all events for a list of indicators, in one pass."""
