"""The shop's catalogue, as a source of its own."""

from typing import Any, ClassVar

from pipelines.components.stage import NotNeeded, Record, Stage, TopK, stage
from pipelines.index.catalog import ProductMatch
from pipelines.turn import Turn


@stage
class Products(Stage):
    """Finds the products on sale that the question is about, by title, SKU and attributes."""

    name = "products"
    outputs: ClassVar = {"products": ProductMatch}

    top_k: TopK = 3

    async def work(self, turn: Turn, record: Record, query: str = "") -> dict[str, Any]:
        raise NotNeeded("no catalogue")
