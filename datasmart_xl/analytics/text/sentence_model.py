"""The pretrained model that turns a text into a vector of its meaning. Nothing here uses the network."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from datasmart_xl.analytics.progress import report_step
from datasmart_xl.analytics.threads import chunks, parallel_map
from datasmart_xl.errors import InputError
from datasmart_xl.folders import home

Vectors = NDArray[np.float32]

WEIGHTS, TOKENIZER = "model.onnx", "tokenizer.json"
_MOST_TOKENS, MOST_CHARACTERS = 256, 2000
_KEPT_BYTES = 64 * 2**20
_TEXTS_A_PIECE, _TEXTS_A_STEP = 32, 512
# A model cuts the words of a language that it does not know into many more pieces than this.
_PIECES_A_KNOWN_WORD = 1.45


def model_folder() -> Path:
    return home() / "text-model"


def is_installed() -> bool:
    return all((model_folder() / name).is_file() for name in (WEIGHTS, TOKENIZER))


class SentenceModel:
    """A sentence transformer in ONNX form, whose tokens' vectors are averaged."""

    def __init__(self, folder: Path, stamp: int = 0) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        try:
            weights = (folder / WEIGHTS).read_bytes()
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        except Exception as failure:
            # Both libraries raise classes of their own that share no other base.
            raise InputError(
                f"The text model in {folder} cannot be read. Run: datasmart-xl install"
            ) from failure
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.stamp = stamp
        self._kept: OrderedDict[int, bytes] = OrderedDict()
        self._lock = threading.Lock()

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A row of length 1 for each text. The most recent texts are remembered, so each is embedded once."""
        with self._lock:
            known = {text: self._kept.get(hash(text)) for text in texts}
            missing = [text for text, vector in known.items() if vector is None]
            for step in chunks(len(missing), _TEXTS_A_STEP):
                report_step(f"Reading {len(missing):,} texts", step.start / len(missing))
                batch = missing[step]
                pieces = parallel_map(
                    self._embedded, (batch[at] for at in chunks(len(batch), _TEXTS_A_PIECE))
                )
                known.update(zip(batch, (vector for piece in pieces for vector in piece), strict=True))
            self._remember(known)
        packed = b"".join(known[text] or b"" for text in texts)
        return np.frombuffer(packed, np.float16).reshape(len(texts), -1).astype(np.float32)

    def knows_the_language(self, texts: Sequence[str]) -> bool:
        words = [word for text in texts for word in text[:MOST_CHARACTERS].split() if word.isalpha()]
        pieces = sum(len(self._tokenizer.encode(word, add_special_tokens=False).ids) for word in words)
        return 0 < pieces < _PIECES_A_KNOWN_WORD * len(words)

    def _embedded(self, texts: Sequence[str]) -> list[bytes]:
        """One at a time: a quantised model scales a whole batch alike, so texts would change each other."""
        vectors = []
        for text in texts:
            ids = np.array([self._tokenizer.encode(text[:MOST_CHARACTERS]).ids], np.int64)
            feeds = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            mean = self._session.run(None, {name: feeds[name] for name in self._inputs})[0][0].mean(axis=0)
            vectors.append((mean / np.linalg.norm(mean)).astype(np.float16).tobytes())
        return vectors

    def _remember(self, vectors: dict[str, bytes | None]) -> None:
        for text, vector in vectors.items():
            assert vector is not None
            self._kept[hash(text)] = vector
            self._kept.move_to_end(hash(text))
            if len(self._kept) * len(vector) > _KEPT_BYTES:
                self._kept.popitem(last=False)


def installed_model() -> SentenceModel:
    if not is_installed():
        raise InputError(
            'The text model is not installed. Give the method "words", or run: datasmart-xl install'
        )
    return _loaded(model_folder(), (model_folder() / WEIGHTS).stat().st_mtime_ns)


_loaded = lru_cache(maxsize=1)(SentenceModel)
