"""Formulas to an expression graph, for Solve and Simulate alike. `compiling.Compiler` is the way in."""
