"""What the engine needs of any embedding model, local or remote."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]  # one row of unit length for each text


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Stored with every vector. Two embedders share a name only if their vectors can be compared."""

    @property
    def window(self) -> int:
        """How many tokens of a text the model reads."""

    async def embed_queries(self, texts: Sequence[str]) -> Vectors: ...

    async def embed_passages(self, texts: Sequence[str]) -> Vectors: ...
