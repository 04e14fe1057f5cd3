"""Lets a button follow and cancel the models that its cell functions fit."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from datasmart_xl.analytics.progress import Progress

_watcher: ContextVar[Progress | None] = ContextVar("watcher", default=None)


@contextmanager
def watched_by(progress: Progress) -> Iterator[None]:
    token = _watcher.set(progress)
    try:
        yield
    finally:
        _watcher.reset(token)


def report_step(text: str, fraction: float) -> None:
    """Tells the watcher, if there is one, and raises `Cancelled` if the user has asked to stop."""
    if progress := _watcher.get():
        progress.step(text, fraction)
