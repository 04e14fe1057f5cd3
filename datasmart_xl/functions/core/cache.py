"""Fitted models, kept by the content of what they were fitted to."""

import functools
import hashlib
import pickle
import threading
from collections import OrderedDict
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, ParamSpec, TypeVar

from datasmart_xl.analytics.threads import chunks, parallel_map

MAX_BYTES = 512 * 2**20
_ENTRY_OVERHEAD = 2048
_BYTES_A_PIECE = 4 * 2**20

Arguments = ParamSpec("Arguments")
Model = TypeVar("Model")

_models: OrderedDict[bytes, tuple[Any, int]] = OrderedDict()
_lock = threading.Lock()
_held_bytes = 0


def cached(fit: Callable[Arguments, Model]) -> Callable[Arguments, Model]:
    """Remember what `fit` returns, which callers must then not change.

    Pass it arrays, lists and plain values, never a `Grid` or `Table`: those carry an address.
    """

    @functools.wraps(fit)
    def lookup(*arguments: Arguments.args, **named: Arguments.kwargs) -> Model:
        key = _fingerprint((fit.__module__, fit.__qualname__, arguments, named))
        with _lock:
            if key in _models:
                _models.move_to_end(key)
                return _models[key][0]
        model = fit(*arguments, **named)
        _keep(key, model)
        return model

    return lookup


def clear() -> None:
    global _held_bytes
    with _lock:
        _models.clear()
        _held_bytes = 0


def _keep(key: bytes, model: Any) -> None:
    global _held_bytes
    buffers: list[int] = []
    pickled: list[int] = []
    pickle.Pickler(
        SimpleNamespace(write=lambda chunk: pickled.append(len(chunk))),
        protocol=5,
        buffer_callback=lambda buffer: buffers.append(buffer.raw().nbytes),
    ).dump(model)
    # Arrays take what they pickle to; Python's own objects take several times more.
    size = sum(buffers) + 8 * sum(pickled) + _ENTRY_OVERHEAD
    with _lock:
        if size > MAX_BYTES or key in _models:
            return
        _models[key] = (model, size)
        _held_bytes += size
        while _held_bytes > MAX_BYTES:
            _held_bytes -= _models.popitem(last=False)[1][1]


def _digests(array: memoryview) -> bytes:
    """The hashes of an array's pieces, so that a large one is hashed on every core."""
    pieces = chunks(len(array), _BYTES_A_PIECE)
    return b"".join(parallel_map(lambda piece: hashlib.sha256(array[piece]).digest(), pieces))


def _fingerprint(value: Any) -> bytes:
    digest = hashlib.sha256()
    pickler = pickle.Pickler(
        SimpleNamespace(write=digest.update),
        protocol=5,
        buffer_callback=lambda buffer: digest.update(_digests(buffer.raw())),
    )
    # Without its memo, a pickle is the same whether or not equal strings are one object.
    pickler.fast = True
    pickler.dump(value)
    return digest.digest()
