"""Forecasts of one series or many, and checks on them."""
