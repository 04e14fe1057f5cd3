"""The Communities button."""
