"""Opens a file of any format that DataSmart reads."""

from pathlib import Path

from datasmart_xl.cells.gc_pause import collection_paused
from datasmart_xl.workbook.package import Package, read_file

TEXT_ENDINGS = (".csv", ".tsv", ".txt")
OTHER_WORKBOOK_ENDINGS = (".xls", ".xlsb", ".ods")


def open_package(path: Path, name: str) -> Package:
    """A file of another format becomes an .xlsx package of its values. Messages call the file `name`."""
    content, ending = read_file(path), path.suffix.casefold()
    if ending in TEXT_ENDINGS + OTHER_WORKBOOK_ENDINGS:
        content = _imported(content, name, ending)
    return Package(content, name)


@collection_paused()
def _imported(content: bytes, name: str, ending: str) -> bytes:
    from datasmart_xl.workbook.importing.csv_files import read_csv
    from datasmart_xl.workbook.importing.packing import packed
    from datasmart_xl.workbook.importing.spreadsheets import read_spreadsheet

    if ending in TEXT_ENDINGS:
        return packed([read_csv(content, name)])
    if content.startswith(b"PK"):
        # Opening it as a package refuses one that would unpack to more than memory holds.
        Package(content, name)
    return packed(read_spreadsheet(content, name))
