"""The one reading of a range as a table: its header, its summary rows and the role of each column."""
