"""Models that predict an outcome, and measures of how well they do."""
