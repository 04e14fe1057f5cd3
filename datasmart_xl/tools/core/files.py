"""Files that a tool writes beside its edits."""

import re
from contextlib import suppress
from itertools import count
from pathlib import Path

from platformdirs import user_documents_path

from datasmart_xl.errors import InputError


def write_new_file(wanted: str | None, stem: str, suffix: str, content: bytes) -> Path:
    """Never overwrites. With no name `wanted`, the file goes in Documents, named after `stem`."""
    if wanted:
        path = Path(wanted.strip().strip('"')).expanduser().absolute()
        path = path if path.suffix.lower() == suffix else path.with_name(path.name + suffix)
    else:
        folder = user_documents_path() if user_documents_path().is_dir() else Path.home()
        stem = "DataSmart " + re.sub(r"\W+", " ", stem).strip()
        paths = (folder / f"{stem}{f' {copy}' if copy > 1 else ''}{suffix}" for copy in count(1))
        path = next(path for path in paths if not path.exists())
    try:
        file = path.open("xb")
    except FileExistsError:
        raise InputError(f"{path} already exists. Delete it, or give another name.") from None
    except (OSError, ValueError) as failure:
        raise InputError(
            f"{path} could not be written: {getattr(failure, 'strerror', failure)}."
        ) from failure
    try:
        with file:
            file.write(content)
    except OSError as failure:
        with suppress(OSError):
            path.unlink()
        raise InputError(f"{path} could not be written: {failure.strerror}.") from failure
    return path
