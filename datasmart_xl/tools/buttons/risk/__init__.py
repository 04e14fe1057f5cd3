"""Uncertain inputs and Simulate."""
