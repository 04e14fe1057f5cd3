"""The Baskets button."""
