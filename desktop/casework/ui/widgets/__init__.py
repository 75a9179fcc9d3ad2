"""Parts that every pane uses: the theme, plain-text controls, dialogs and the task runner."""
