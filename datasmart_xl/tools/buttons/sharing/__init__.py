"""The Share button: a model as a scoring sheet in plain formulas."""
