"""What one tenant's pipeline may read and call."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from pipelines.entry import Entry
from pipelines.index.catalog import Catalog
from pipelines.index.knowledge import KnowledgeIndex
from pipelines.models.chat import ChatClient
from pipelines.models.embedder import Embedder, Vectors
from pipelines.models.reranker import Reranker
from pipelines.models.serper import Serper
from pipelines.tools import OfferedTool


class VectorStore(Protocol):
    async def nearest(self, query_vector: Vectors, top_k: int) -> list[str]:
        """The ids of the entries nearest to one vector, best first."""


@dataclass(frozen=True, kw_only=True)
class Sources:
    index: KnowledgeIndex
    catalog: Catalog = field(default_factory=Catalog)
    embedder: Embedder | None = None
    reranker: Reranker | None = None
    vector_store: VectorStore | None = None
    chat: ChatClient | None = None
    web_search: Serper | None = None
    tools: Sequence[OfferedTool] = ()  # those that this shopper may use
    # Whether these entries still stand as the index has them; asked before a model reads them.
    confirm: Callable[[Sequence[Entry]], Awaitable[bool]] | None = None
