"""Files of other formats, read as an .xlsx workbook that holds their values."""
