"""Models that remember their answers, for putting the same cases to many pipelines."""

import dataclasses
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import numpy as np

from pipelines.models.embedder import Embedder, Vectors
from pipelines.models.reranker import Reranker
from pipelines.sources import Sources


async def _recalled(
    known: dict[str, Any], texts: Sequence[str], compute: Callable[[list[str]], Awaitable[Any]]
) -> list[Any]:
    if new := [text for text in dict.fromkeys(texts) if text not in known]:
        known.update(zip(new, await compute(new), strict=True))
    return [known[text] for text in texts]


class _Embedder:
    def __init__(self, embedder: Embedder) -> None:
        self.name, self.window, self._embedder = embedder.name, embedder.window, embedder
        self._queries: dict[str, Vectors] = {}
        self._passages: dict[str, Vectors] = {}

    async def embed_queries(self, texts: Sequence[str]) -> Vectors:
        return np.stack(await _recalled(self._queries, texts, self._embedder.embed_queries))

    async def embed_passages(self, texts: Sequence[str]) -> Vectors:
        return np.stack(await _recalled(self._passages, texts, self._embedder.embed_passages))


class _Reranker:
    def __init__(self, reranker: Reranker) -> None:
        self.is_local, self._reranker = reranker.is_local, reranker
        self._scores: dict[str, dict[str, float]] = {}

    async def score(self, query: str, passages: Sequence[str]) -> list[float]:
        return await _recalled(
            self._scores.setdefault(query, {}), passages, lambda new: self._reranker.score(query, new)
        )


def remembering(sources: Sources) -> Sources:
    embedder, reranker = sources.embedder, sources.reranker
    return dataclasses.replace(
        sources,
        embedder=_Embedder(embedder) if embedder else None,
        reranker=_Reranker(reranker) if reranker else None,
    )
