"""The Prepare button."""
