"""The middle pane, which holds the transcript and the composer."""
