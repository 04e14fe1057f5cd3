"""Parts of formulas that are calculated in Python, because IronCalc would get them wrong."""
