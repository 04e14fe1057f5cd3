"""What lets a result be built again in place: its record in the workbook, and how its data has moved."""
