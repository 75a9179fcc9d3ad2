"""Read logs of every supported format into tables, and query them. Only this package imports DuckDB."""
