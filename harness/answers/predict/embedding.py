"""Sentence embeddings from MiniLM, run with ONNX."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from numpy.typing import NDArray
from tokenizers import CompiledTokenizer, Tokenizer

from harness.errors import HarnessError

MODEL = "Xenova/all-MiniLM-L6-v2"
FOLDER_VARIABLE = "HARNESS_EMBEDDING_MODEL"
Matrix = NDArray[np.float64]

_known: dict[str, Matrix] = {}


def embed(texts: Sequence[str]) -> Matrix:
    """Unit vectors, one row for each text."""
    for text in texts:
        if text not in _known:
            _known[text] = _embed(text)
    return np.array([_known[text] for text in texts])


def _embed(text: str) -> Matrix:
    """One text at a time: padding in a batch would let its neighbours change the last digits."""
    tokenizer, session = _model()
    ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
    mean: Matrix = session.run(None, inputs)[0][0].mean(axis=0, dtype=np.float64)
    return mean / np.linalg.norm(mean)


@cache
def _model() -> tuple[CompiledTokenizer, onnxruntime.InferenceSession]:
    tokenizer = Tokenizer.from_file(_file("tokenizer.json"))
    tokenizer.padding = None
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return tokenizer.compile(), onnxruntime.InferenceSession(_file("onnx/model.onnx"), options)


def _file(name: str) -> str:
    """From the user's folder or the cache. The hub is asked only for what neither has."""
    if folder := os.environ.get(FOLDER_VARIABLE):
        if not (path := Path(folder, name)).is_file():
            raise HarnessError(f"{FOLDER_VARIABLE} has no {name}. Point it at a copy of {MODEL}.")
        return str(path)
    if isinstance(cached := try_to_load_from_cache(MODEL, name), str):
        return cached
    try:
        return hf_hub_download(MODEL, name)
    except Exception as error:
        raise HarnessError(
            f"--predict could not download {MODEL} ({type(error).__name__}). "
            f"Connect once, or set {FOLDER_VARIABLE} to a folder that holds it."
        ) from None
