"""Functions that analyse text and have no side effects."""
