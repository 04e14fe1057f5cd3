# ruff: noqa: F821

import io
import os
import pickle
import zipfile
from unittest import mock

import pytest

from datasmart_xl.hosts.calc import oxt
from datasmart_xl.hosts.calc.values import portable
from tests.hosts.calc.clicking import virtual_display
from tests.office import Office


@pytest.fixture(scope="session")
def _shared(tmp_path_factory, private_user_folders):
    """One LibreOffice for all tests, on a virtual screen, with the extension installed."""
    user = tmp_path_factory.mktemp("José 漢字")
    # A stand-in for the desktop's browser, which notes what it was asked to open.
    (user / "xdg-open").write_text('#!/bin/sh\necho "$1" > "$HOME/opened"\n')
    (user / "xdg-open").chmod(0o755)
    offices = []
    with virtual_display() as display:

        def running():
            if not offices or offices[-1].process.poll() is not None:
                with mock.patch.dict(
                    os.environ, HOME=str(user), PATH=f"{user}{os.pathsep}{os.environ['PATH']}"
                ):
                    offices.append(Office(extension=True, display=display))
                offices[-1].display, offices[-1].user = display, user
            return offices[-1]

        yield running
        for office in offices:
            office.close()


@pytest.fixture
def office(_shared, request):
    office, failures = _shared(), request.session.testsfailed
    yield office
    # A failed test may have left a dialog open.
    if request.session.testsfailed > failures:
        office.close()


@pytest.fixture
def book(office):
    with office.open() as book:
        yield book


def _apply(document, library, pickled):
    import concurrent.futures
    import pickle
    import sys
    from unittest import mock

    import unohelper

    sys.path.append(library)
    applied = concurrent.futures.Future()

    class Applying(unohelper.Base, uno.getClass("com.sun.star.awt.XCallback")):
        def notify(self, _):
            try:
                applied.set_result(apply(document, edits, "Test", undo))
            except Exception as failure:
                applied.set_exception(failure)

    with mock.patch("uno.getComponentContext", lambda: context):
        from datasmart_calc.applying import apply

        edits, undo = pickle.loads(pickled)
        # On Calc's own thread, as for a menu entry. That thread would otherwise paint a half-made chart.
        context.ServiceManager.createInstance("com.sun.star.awt.AsyncCallback").addCallback(Applying(), None)
        applied.result()


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extension")
    zipfile.ZipFile(io.BytesIO(oxt.build())).extractall(folder)
    return str(folder / "pythonpath")


@pytest.fixture
def apply_in_calc(book, library):
    """Applies edits to `book` with the extension's own code."""

    def apply(edits, undo=()):
        book.run(_apply, library, pickle.dumps([list(map(portable, each)) for each in (edits, undo)]))

    return apply
