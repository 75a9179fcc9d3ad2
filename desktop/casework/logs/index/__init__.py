"""Build and keep the index of a log: a DuckDB file of its parsed records, which can always be made again."""
