"""Any server that speaks OpenAI's /embeddings."""

import asyncio
import hashlib
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, FiniteFloat, TypeAdapter

from pipelines.models.connections import EmbeddingConnection
from pipelines.models.embedder import Vectors
from pipelines.models.endpoint import Endpoint


class _Row(BaseModel):
    index: int = 0
    embedding: list[FiniteFloat]


class _Embeddings(BaseModel):
    data: list[_Row]


_EMBEDDINGS = TypeAdapter(_Embeddings)


class RemoteEmbedder:
    def __init__(self, connection: EmbeddingConnection, endpoint: Endpoint) -> None:
        self._connection = connection
        self._endpoint = endpoint
        self.window = connection.window
        # Two servers may give one name to different models, and prefixes and windows change the vectors.
        identity = f"{connection.url}\n{connection.passage_prefix}\n{connection.window}"
        self.name = f"{connection.model}@{hashlib.sha256(identity.encode()).hexdigest()[:8]}"

    async def embed_queries(self, texts: Sequence[str]) -> Vectors:
        return await self._embed([self._connection.query_prefix + text for text in texts], background=False)

    async def embed_passages(self, texts: Sequence[str]) -> Vectors:
        return await self._embed([self._connection.passage_prefix + text for text in texts], background=True)

    async def _embed(self, texts: list[str], *, background: bool) -> Vectors:
        if not texts:
            return np.zeros((0, 0), np.float32)
        size = self._connection.batch_size or self._connection.server.batch_size
        calls = [
            asyncio.ensure_future(self._embed_batch(texts[start : start + size], background))
            for start in range(0, len(texts), size)
        ]
        try:
            batches = await asyncio.gather(*calls)
        finally:
            for call in calls:
                call.cancel()
        if len({batch.shape[1] for batch in batches}) > 1:
            raise self._endpoint.failure("sent vectors of different lengths")
        return np.concatenate(batches)

    async def _embed_batch(self, texts: list[str], background: bool) -> Vectors:
        body = {"model": self._connection.model, "input": texts, "encoding_format": "float"}
        reply = await self._endpoint.call(body, _EMBEDDINGS, background=background)
        rows = [row.embedding for row in sorted(reply.data, key=lambda row: row.index)]
        if len(rows) != len(texts) or len({len(row) for row in rows}) != 1 or not rows[0]:
            raise self._endpoint.failure("did not send one vector for each text")
        vectors = np.array(rows, np.float32)
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return vectors
