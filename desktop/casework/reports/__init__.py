"""Export a case as a report, as data for other programs, or as a sealed bundle. Each format has its own module."""
