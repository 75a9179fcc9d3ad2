"""Views of evidence in the right pane: one call or source, the list of all calls, and the activity charts."""
