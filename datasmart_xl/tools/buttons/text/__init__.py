"""The buttons for columns of text."""
