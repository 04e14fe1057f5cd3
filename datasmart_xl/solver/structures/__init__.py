"""Kinds of model that are recognised from the expression graph and have a method of their own."""
