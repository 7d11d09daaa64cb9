"""Vectors in a Qdrant collection: a point for each unit, under the content key of its entry."""

import asyncio
import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from haystack import Document
from haystack.document_stores.types import DuplicatePolicy
from haystack.utils import Secret
from haystack_integrations.components.retrievers.qdrant import QdrantEmbeddingRetriever
from haystack_integrations.document_stores.qdrant import QdrantDocumentStore

from pipelines.errors import ReplydeskError
from pipelines.models.embedder import Vectors

T = TypeVar("T")

LOCAL = ":memory:"  # the client's own stand-in for a server
_TIMEOUT_SECONDS = 10
_KEYS_A_DELETE = 1000

# The client converts every number in Python, even in its async form, so it runs off the event loop.
# With threads of its own, a server that hangs holds up nothing else.
_threads = ThreadPoolExecutor(8, "qdrant")


class QdrantUnavailableError(ReplydeskError):
    pass


class QdrantVectors:
    def __init__(self, url: str, api_key: str | None, collection: str, dimensions: int) -> None:
        self.address = f"{url.rstrip('/')}/collections/{collection}"
        self._store = QdrantDocumentStore(
            location=url,
            api_key=Secret.from_token(api_key) if api_key else None,
            index=collection,
            embedding_dim=dimensions,
            timeout=_TIMEOUT_SECONDS,
            progress_bar=False,
            payload_fields_to_index=[]
            if url == LOCAL
            else [{"field_name": "meta.key", "field_schema": "keyword"}],
            client_kwargs={"check_compatibility": False},
        )
        self._retriever = QdrantEmbeddingRetriever(self._store, group_by="meta.key", group_size=1)
        self._connecting = threading.Lock()

    async def nearest(self, query: Vectors, top_k: int) -> list[str]:
        """The keys whose best unit is nearest, best first."""
        found = await self._call(lambda: self._retriever.run(query.tolist(), top_k=top_k)["documents"])
        return [document.meta["key"] for document in found]

    async def write(self, matrices: Mapping[str, Vectors]) -> None:
        def write() -> None:
            points = [
                Document(id=f"{key}/{number}", embedding=row, meta={"key": key, "units": len(matrix)})
                for key, matrix in matrices.items()
                for number, row in enumerate(matrix.tolist())
            ]
            self._store.write_documents(points, DuplicatePolicy.OVERWRITE)

        await self._call(write)

    async def delete(self, keys: Sequence[str]) -> None:
        def delete() -> None:
            for start in range(0, len(keys), _KEYS_A_DELETE):
                some = list(keys[start : start + _KEYS_A_DELETE])
                self._store.delete_by_filter({"field": "meta.key", "operator": "in", "value": some})

        await self._call(delete)

    async def count(self) -> int:
        return await self._call(self._store.count_documents)

    async def keys(self) -> tuple[set[str], set[str]]:
        """The keys that have all their units, and those of which a write was cut short."""
        points = await self._call(self._store.filter_documents)
        counts = Counter((point.meta["key"], point.meta["units"]) for point in points)
        complete = {key for (key, units), count in counts.items() if count == units}
        return complete, {key for key, _ in counts} - complete

    async def drop(self) -> None:
        # The document store can empty its collection, but not remove it.
        await self._call(
            lambda: self._store._client and self._store._client.delete_collection(self._store.index)
        )

    async def aclose(self) -> None:
        await asyncio.wrap_future(_threads.submit(self._store.close))

    async def _call(self, work: Callable[[], T]) -> T:
        def call() -> T:
            try:
                with self._connecting:
                    self._store._initialize_client()
                return work()
            except Exception as error:  # the client has no common base for its errors
                # Connecting again makes the collection, should the server have lost it.
                self._store.close()
                raise QdrantUnavailableError(
                    "Qdrant cannot be reached or refused a request; check its address and key."
                ) from error

        return await asyncio.wrap_future(_threads.submit(call))
