"""The line between long work and whoever watches it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from datasmart_xl.errors import Cancelled


@dataclass
class Progress:
    """The work writes `text` and `fraction`; the watcher reads them and may set `cancelled`.

    A search reads `cancelled` itself and returns its best so far. Other work calls `step`.
    """

    text: str = ""
    fraction: float | None = None
    cancelled: bool = False

    def report(self, text: str, fraction: float | None = None) -> None:
        self.text, self.fraction = text, fraction

    def step(self, text: str, fraction: float | None = None) -> None:
        """Report, or give up if the user has cancelled."""
        if self.cancelled:
            raise Cancelled
        self.report(text, fraction)


_watcher: ContextVar[Progress | None] = ContextVar("watcher", default=None)


@contextmanager
def watched_by(progress: Progress) -> Iterator[None]:
    """Lets a button follow and cancel the models that its cell functions fit."""
    token = _watcher.set(progress)
    try:
        yield
    finally:
        _watcher.reset(token)


def report_step(text: str, fraction: float) -> None:
    """Tells the watcher, if there is one, and raises `Cancelled` if the user has asked to stop."""
    if progress := _watcher.get():
        progress.step(text, fraction)
