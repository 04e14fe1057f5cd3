"""Reads the formulas of an .xls, .xlsb or .ods workbook, by having LibreOffice save a copy as .xlsx."""

import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from datasmart_xl.errors import InputError
from datasmart_xl.hosts.calc import registration
from datasmart_xl.workbook.package import read_file
from datasmart_xl.workbook.snapshot import Snapshot

_PATIENCE_SECONDS = 300


def with_formulas(path: Path) -> Snapshot:
    soffice = registration.program() or shutil.which("soffice")
    advice = "Save it as .xlsx in your spreadsheet first."
    if soffice is None:
        raise InputError(
            f"This needs the formulas in {path.name}, and only its values can be read without LibreOffice. "
            + advice
        )
    with TemporaryDirectory(prefix="datasmart-") as name:
        folder = Path(name)
        copy = folder / f"workbook{path.suffix}"
        copy.write_bytes(read_file(path))
        # With a profile of its own it runs no macros, and leaves any open LibreOffice alone.
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        command = [str(soffice), profile, "--headless", "--convert-to", "xlsx", "--outdir", name, str(copy)]
        try:
            subprocess.run(
                command,
                env=registration.environment(),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_PATIENCE_SECONDS,
            )
        except subprocess.TimeoutExpired as failure:
            raise InputError(f"LibreOffice took too long to read {path.name}. {advice}") from failure
        if not copy.with_suffix(".xlsx").exists():
            raise InputError(f"LibreOffice could not read {path.name}, which may have a password. {advice}")
        return Snapshot.open(copy.with_suffix(".xlsx"), path.name)
