"""Filter, sort, count and describe a case's events for a front end. Browsing makes no evidence."""
