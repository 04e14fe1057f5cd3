"""The DataSmart process, which does all the work. It starts on first use and ends when its pipe closes."""

import contextlib
import json
import os
import pickle
import subprocess
import threading
from pathlib import Path
from typing import Any

SETTINGS = json.loads(Path(__file__).with_name("settings.json").read_text(encoding="utf-8"))
_PROTOCOL = 5
_BROKEN = (OSError, EOFError, pickle.UnpicklingError)
_CANNOT_START = "DataSmart cannot start its Python. Run the installer again, or run: datasmart-xl doctor"
_STOPPED = "DataSmart's Python stopped before it had an answer. Nothing was changed. Try again."


class Failure(Exception):
    """Holds a message for the user."""


class Child:
    def __init__(self) -> None:
        self._process: Any = None
        self._lock = threading.Lock()

    def ask(self, request: str, *arguments: Any) -> Any:
        with self._lock:
            if not self._answers():
                self._start()
            try:
                succeeded, reply = self._exchange(request, arguments)
            except _BROKEN:
                self.stop()
                raise Failure(_STOPPED) from None
        if not succeeded:
            raise Failure(reply)
        return reply

    def tell(self, request: str) -> None:
        """For a request that is not worth starting Python for."""
        if self._process is not None and self._process.poll() is None:
            self.ask(request)

    def stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.wait()
            with contextlib.suppress(OSError):
                self._process.stdin.close()

    def _answers(self) -> bool:
        """Asked, not polled: a process that was just killed counts as running until its last thread ends."""
        if self._process is None or self._process.poll() is not None:
            return False
        try:
            self._exchange("ready", ())
        except _BROKEN:
            self.stop()
            return False
        return True

    def _start(self) -> None:
        # Calc points these at its own Python.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        try:
            self._process = subprocess.Popen(
                SETTINGS["command"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=environment,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
            self._exchange("ready", ())
        except _BROKEN:
            self.stop()
            raise Failure(_CANNOT_START) from None

    def _exchange(self, request: str, arguments: tuple[Any, ...]) -> Any:
        pickle.dump((request, arguments), self._process.stdin, _PROTOCOL)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)


CHILD = Child()
