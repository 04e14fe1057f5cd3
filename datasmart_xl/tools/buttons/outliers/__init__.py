"""The Find outliers button."""
