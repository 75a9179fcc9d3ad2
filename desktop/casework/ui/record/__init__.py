"""The Record pane, and the actions on records and values that the grid shares with it."""
