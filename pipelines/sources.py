"""What one tenant's pipeline may read and call."""

from dataclasses import dataclass, field

from pipelines.index.catalog import Catalog
from pipelines.index.knowledge import KnowledgeIndex
from pipelines.models.embedder import Embedder
from pipelines.models.reranker import Reranker


@dataclass(frozen=True, kw_only=True)
class Sources:
    index: KnowledgeIndex
    catalog: Catalog = field(default_factory=Catalog)
    embedder: Embedder | None = None
    reranker: Reranker | None = None
