"""The Events view: one grid over all the events of a case, with its filter bar and its histogram."""
