"""The shop's catalogue, as a source of its own."""

import asyncio
from typing import Any, ClassVar

from pipelines.components.stage import NotNeeded, Record, Stage, TopK, stage
from pipelines.index.catalog import ProductMatch
from pipelines.turn import Turn

_PRODUCTS_A_MILLISECOND = 500


@stage
class Products(Stage):
    """Finds the products on sale that the question is about, by title, SKU and attributes."""

    name = "products"
    outputs: ClassVar = {"products": ProductMatch}

    top_k: TopK = 3
    as_tool: bool = False
    """Whether the chat model may also look products up by itself."""

    async def work(self, turn: Turn, record: Record, query: str = "") -> dict[str, Any]:
        catalog, query = turn.sources.catalog, query or turn.question
        if not catalog or turn.small_talk:
            raise NotNeeded("small talk" if catalog else "no catalogue")
        if len(catalog) < _PRODUCTS_A_MILLISECOND:
            match = catalog.match(query, self.top_k)
        else:
            match = await asyncio.to_thread(catalog.match, query, self.top_k)
        score = round(match.confidence, 4)
        record["hits"] = [{"id": each.id, "title": each.title, "score": score} for each in match.products]
        return {"products": match}
