"""Sentence embeddings from MiniLM, run with ONNX."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub.constants import HF_HUB_CACHE
from numpy.typing import NDArray
from tokenizers import CompiledTokenizer, Tokenizer

from harness import progress
from harness.errors import HarnessError
from harness.store.index import stamp_of
from harness.store.store import Store

MODEL = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
FOLDER_VARIABLE = "HARNESS_EMBEDDING_MODEL"
Matrix = NDArray[np.float64]
_FILES = "tokenizer.json", "onnx/model.onnx"
_BATCH = 32


def model_stamp() -> tuple[object, ...]:
    """Return a value that changes whenever the model may have, without loading the model."""
    if not os.environ.get(FOLDER_VARIABLE):
        return MODEL, REVISION
    stats = ((path, Path(path).stat()) for path in map(_file, _FILES))
    return tuple((path, stat.st_size, stat.st_ctime_ns) for path, stat in stats)


class Embeddings:
    """Unit vectors of texts. With a store, its index keeps them as plain numbers."""

    def __init__(self, store: Store | None = None) -> None:
        self.store = store
        self._vectors: dict[str, Matrix] = {}

    def of(self, texts: Sequence[str]) -> Matrix:
        """Return the texts' vectors. They bypass `Store.derived`, which takes twice as long."""
        vectors, model = self._vectors, stamp_of(model_stamp())
        index = self.store.index if self.store else None
        for text in texts:
            if index and text not in vectors and (data := index.get(f"embedding/{text}", model)):
                vectors[text] = np.frombuffer(data)
        if new := [text for text in dict.fromkeys(texts) if text not in vectors]:
            for text, vectors[text] in embed(new):
                if index:
                    index.put(f"embedding/{text}", model, vectors[text].tobytes())
        return np.array([vectors[text] for text in texts])


def embed(texts: Iterable[str]) -> Iterator[tuple[str, Matrix]]:
    """Yield each text with its unit vector.

    A batch holds texts of one length, because padding would change a vector's last digits.
    """
    tokenizer, session = _model(model_stamp())
    by_length: dict[int, list[tuple[str, list[int]]]] = defaultdict(list)
    for text in texts:
        tokens = list(tokenizer.encode(text).ids)
        by_length[len(tokens)].append((text, tokens))
    batches = [s[at : at + _BATCH] for s in by_length.values() for at in range(0, len(s), _BATCH)]
    for batch in progress.counted(batches, "batches of questions embedded"):
        ids = np.array([tokens for _, tokens in batch], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        means = session.run(None, inputs)[0].mean(axis=1, dtype=np.float64)
        for (text, _), mean in zip(batch, means, strict=True):
            yield text, mean / np.linalg.norm(mean)


@cache
def _model(stamp: object) -> tuple[CompiledTokenizer, onnxruntime.InferenceSession]:
    vocabulary, weights = map(_file, _FILES)
    tokenizer = Tokenizer.from_file(vocabulary)
    tokenizer.padding = None
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # Higher levels take longer to load, and run no faster.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    return tokenizer.compile(), onnxruntime.InferenceSession(weights, options)


def _file(name: str) -> str:
    """Return a model file from the user's folder or the cache, and download it only if need be."""
    if folder := os.environ.get(FOLDER_VARIABLE):
        if not (path := Path(folder, name)).is_file():
            raise HarnessError(f"{FOLDER_VARIABLE} has no {name}. Point it at a copy of {MODEL}.")
        return str(path)
    # The hub's own look-up takes longer to import than the model takes to load.
    cached = Path(HF_HUB_CACHE, f"models--{MODEL.replace('/', '--')}", "snapshots", REVISION, name)
    if cached.is_file():
        return str(cached)
    from huggingface_hub import hf_hub_download

    try:
        return hf_hub_download(MODEL, name, revision=REVISION)
    except Exception as error:
        raise HarnessError(
            f"--predict could not download {MODEL} ({type(error).__name__}). "
            f"Connect once, or set {FOLDER_VARIABLE} to a folder that holds it."
        ) from None
