from typing import Any, ClassVar, Literal

from pipelines.components.stage import Record, Stage, TopK, stage
from pipelines.hits import Hits
from pipelines.turn import Turn


@stage
class Rerank(Stage):
    name = "rerank"
    outputs: ClassVar = {"hits": Hits}

    top_k: TopK = 20
    when: Literal["unsure", "always"] | None = None

    async def work(
        self, turn: Turn, record: Record, query: str = "", hits: Hits | None = None
    ) -> dict[str, Any]:
        return {"hits": Hits((hits or ())[: self.top_k])}
