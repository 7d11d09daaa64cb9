"""Retrieval by meaning."""

import asyncio
import logging
from typing import Annotated, Any, ClassVar

from pydantic import Field

from pipelines.components.keyword import Keyword
from pipelines.components.stage import NotNeeded, Record, Share, Stage, TopK, stage
from pipelines.hits import Hits
from pipelines.index.probe import Probe, unrelated_cosine
from pipelines.models.embedder import Vectors
from pipelines.turn import Turn

logger = logging.getLogger(__name__)

_ROWS_A_MILLISECOND = 5_000


@stage
class Dense(Stage):
    """Finds the entries whose vectors are nearest: in Qdrant if there is one, or else in memory.

    With no vectors to search and no `keyword` stage beside it, it searches by keyword itself.
    """

    name = "dense"
    outputs: ClassVar = {"hits": Hits}

    top_k: TopK = 20
    min_cosine: Annotated[float, Field(ge=-1, le=1)] = 0.0
    """Entries further from the question than this are dropped."""
    context_weight: Share = 0.3
    """How much the earlier turns count, beside the question's 1."""

    async def work(
        self,
        turn: Turn,
        record: Record,
        query: str = "",
        context: str = "",
        variants: list[str] | None = None,
        hypothesis: str = "",
    ) -> dict[str, Any]:
        index, embedder, query = turn.sources.index, turn.sources.embedder, query or turn.question
        if embedder is None:
            raise NotNeeded("no embedding model")
        if embedder.name != index.model or not len(index.vectors):
            raise NotNeeded("nothing is embedded with this model yet")
        if not query:
            raise NotNeeded("no question")
        wordings = [query, *(variants or ())]
        floor = await unrelated_cosine(embedder)
        turn.probe = await Probe.of(turn.embed, floor, wordings, hypothesis, context, self.context_weight)
        near = [key for way in turn.probe.directions() for key in await self._nearest(turn, record, way)]
        found = turn.probe.hits(index, list(dict.fromkeys(near)))
        hits = Hits.best((hit for hit in found if hit.evidence["cosine"] >= self.min_cosine), self.top_k)
        record["hits"] = hits.for_trace()
        return {"hits": hits}

    async def run_async(self, turn: Turn, **inputs: Any) -> dict[str, Any]:
        found = await Stage.run_async(self, turn, **inputs)
        if found or "keyword" in turn.stages:
            return found
        record = next(line for line in reversed(turn.trace) if line["stage"] == self.name)
        record["store"] = "keywords"
        return await Keyword(top_k=self.top_k).work(turn, record, **inputs)

    async def _nearest(self, turn: Turn, record: Record, direction: Vectors) -> list[str]:
        if turn.sources.vector_store and "fallback" not in record:
            try:
                # The rest of the stage's time is kept for the search in memory.
                async with asyncio.timeout(min(self.timeout, turn.seconds_left) / 3):
                    record["store"] = "qdrant"
                    return await turn.sources.vector_store.nearest(direction, self.top_k)
            except Exception as error:
                record["fallback"] = str(error) or "Qdrant timed out"
                logger.warning("Searching in memory instead of Qdrant: %s", record["fallback"])
        record["store"] = "memory"
        vectors = turn.sources.index.vectors
        if vectors.row_count < _ROWS_A_MILLISECOND:
            return vectors.nearest(direction, self.top_k)
        return await asyncio.to_thread(vectors.nearest, direction, self.top_k)
