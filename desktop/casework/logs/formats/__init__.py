"""The code that splits a file into records, or completes their fields, where a format file cannot say how."""
