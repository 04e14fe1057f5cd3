"""The Forecast button."""
