"""Turn parsed records into events, by the format files in `resources/logs/formats/` and in the analyst's home."""
