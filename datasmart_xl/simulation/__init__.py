"""Monte Carlo simulation of a workbook that RAND drives."""
