"""Group the matches of rules into a few ranked incidents, each told as steps in time order."""
