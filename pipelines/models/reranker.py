"""What the engine needs of any reranking model, local or remote."""

from collections.abc import Sequence
from typing import Protocol


class Reranker(Protocol):
    is_local: bool  # and so small, and as slow as this machine

    async def score(self, query: str, passages: Sequence[str]) -> list[float]:
        """The log-odds that each passage answers the query, in the passages' order."""
