"""Work out a measure over some events, and word it as a sentence."""
