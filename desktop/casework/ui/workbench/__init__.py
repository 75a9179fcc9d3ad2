"""The table window, where the analyst filters and queries a log without a model."""
