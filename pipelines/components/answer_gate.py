from typing import Any, ClassVar

from pipelines.components.stage import Record, Share, Stage, stage
from pipelines.hits import Hits, Verdict
from pipelines.index.catalog import ProductMatch
from pipelines.turn import Turn


@stage
class AnswerGate(Stage):
    name = "answer_gate"
    outputs: ClassVar = {"verdict": Verdict}
    essential = True

    threshold: Share = 0.5
    suggest_above: Share = 0.2

    async def work(
        self,
        turn: Turn,
        record: Record,
        query: str = "",
        hits: Hits | None = None,
        products: ProductMatch | None = None,
    ) -> dict[str, Any]:
        hits = hits or Hits()
        sure = (
            max(0, min(1, hits[0].evidence.get("similarity", hits[0].evidence.get("keywords", 0))))
            if hits
            else 0.0
        )
        return {
            "verdict": Verdict(
                "answer" if sure >= self.threshold and not turn.small_talk else "no_answer", sure, hits
            )
        }
