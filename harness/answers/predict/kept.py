"""What a fit works out, in the store's index. It is held as plain numbers, never as a pickle."""

from collections.abc import Callable, Sequence

import numpy as np

from harness.answers.predict.embedding import Matrix, embed, model_stamp
from harness.store.store import Store


class Kept:
    """Without a store, embeddings last only as long as this does."""

    def __init__(self, store: Store | None = None) -> None:
        self._store, self._name = store, ""
        self._vectors: dict[str, Matrix] = {}

    def __reduce__(self) -> tuple[object, ...]:
        """A cluster's worker has no workspace to write to."""
        return Kept, ()

    def under(self, name: str) -> "Kept":
        """With the same embeddings, and a place for one matrix."""
        other = Kept(self._store)
        other._name, other._vectors = name, self._vectors
        return other

    def embeddings(self, texts: Sequence[str]) -> Matrix:
        """Unit vectors, one row for each text."""
        store, vectors, model = self._store, self._vectors, model_stamp()
        for text in texts:
            if store and text not in vectors and (data := store.kept(f"embedding/{text}", model)):
                vectors[text] = np.frombuffer(data)
        if new := [text for text in dict.fromkeys(texts) if text not in vectors]:
            for text, vectors[text] in embed(new):
                if store:
                    store.keep(f"embedding/{text}", vectors[text].tobytes(), model)
        return np.array([vectors[text] for text in texts])

    def square(self, texts: Sequence[str], make: Callable[[], Matrix]) -> Matrix:
        """A matrix with a row and a column for each text, which depends on nothing else."""
        if not self._store or not self._name:
            return make()
        data = self._store.listed_bytes(
            self._name, [], lambda: make().tobytes(), texts, model_stamp()
        )
        return np.frombuffer(data).reshape(len(texts), len(texts))
