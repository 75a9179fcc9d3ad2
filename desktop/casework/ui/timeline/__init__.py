"""The Timeline tab: a histogram of the case's events that can be zoomed, and a list of those events."""
