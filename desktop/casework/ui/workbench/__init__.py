"""A log as a table, to filter and query with no model."""
