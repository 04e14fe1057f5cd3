"""Fetching the text model. This is the only code of ours that uses the network, and it sends no data."""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from datasmart_xl.analytics.text.sentence_model import (
    TOKENIZER,
    WEIGHTS,
    SentenceModel,
    installed_model,
    is_installed,
    model_folder,
)
from datasmart_xl.errors import InputError
from datasmart_xl.hosts.checks import Check

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2@751bff37182d3f1213fa05d7196b954e230abad9"
# Where models keep their weights, the quickest kind first.
_WEIGHT_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_NAME_FILE = "name.txt"


def install_text_model(say: Callable[[str], object], source: str | None = None) -> None:
    """`source` is a folder, or a name on huggingface.co with an optional @revision.

    With none, a working model is kept, and a failure to fetch the default one is only reported.
    """
    if source is None and is_installed() and text_model_check().passed:
        return
    say(f"Fetching the text model {(source or DEFAULT_MODEL).partition('@')[0]}.")
    try:
        _replace_model(source or DEFAULT_MODEL)
    except InputError as problem:
        if source:
            raise
        say(f"{problem} Texts will be compared by their words alone until you run: datasmart-xl install")


def text_model_check() -> Check:
    name = "Texts can be compared"
    if not is_installed():
        return Check(name, True, "by their words only; datasmart-xl install fetches the model for meaning")
    try:
        installed_model().embed(["A trial."])
        return Check(name, True, f"by {(model_folder() / _NAME_FILE).read_text(encoding='utf-8')}")
    except (InputError, OSError) as problem:
        return Check(name, False, str(problem), "Run: datasmart-xl install")


def _replace_model(source: str) -> None:
    """The model in use stays until the new one is whole and has been tried."""
    try:
        model_folder().parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=model_folder().parent) as scratch:
            files = Path(source) if Path(source).is_dir() else _download(source, Path(scratch, "download"))
            weights = next((files / name for name in _WEIGHT_FILES if (files / name).is_file()), None)
            if weights is None or not (files / TOKENIZER).is_file():
                raise InputError(f"It has no {TOKENIZER}, or none of {', '.join(_WEIGHT_FILES)}.")
            new = Path(scratch, "model")
            new.mkdir()
            shutil.copyfile(weights, new / WEIGHTS)
            shutil.copyfile(files / TOKENIZER, new / TOKENIZER)
            (new / _NAME_FILE).write_text(source, encoding="utf-8")
            SentenceModel(new).embed(["A trial."])
            shutil.rmtree(model_folder(), ignore_errors=True)
            new.rename(model_folder())
    except Exception as failure:
        # The hub's client and the model's runtime each raise many kinds.
        reason = str(failure).strip().partition("\n")[0].rstrip(".")
        raise InputError(f"The text model could not be installed: {reason}.") from failure


def _download(source: str, folder: Path) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    name, _, revision = source.partition("@")
    hf_hub_download(name, TOKENIZER, revision=revision or None, local_dir=folder)
    for weights in _WEIGHT_FILES:
        try:
            hf_hub_download(name, weights, revision=revision or None, local_dir=folder)
        except EntryNotFoundError:
            continue
        break
    return folder
