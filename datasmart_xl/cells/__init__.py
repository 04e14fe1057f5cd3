"""Cell addresses, values, numbers and dates, and results as rows of cells."""
