"""The buttons that analyse or change a workbook."""
