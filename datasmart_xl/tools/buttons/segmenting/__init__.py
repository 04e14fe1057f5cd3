"""The Segment button."""
