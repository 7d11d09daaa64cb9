from haystack import component

from pipelines.hits import Hits, Verdict
from pipelines.index.catalog import ProductMatch
from pipelines.turn import Turn


@component
class FirstHit:
    """Stands in for `answer_gate` when that is off: whatever ranks first is the answer."""

    @component.output_types(verdict=Verdict)
    def run(
        self, turn: Turn, hits: Hits | None = None, products: ProductMatch | None = None
    ) -> dict[str, Verdict]:
        hits = hits or Hits()
        found = products.products if products and products.confidence >= 0.5 else ()
        if turn.small_talk or not (hits or found):
            return {"verdict": Verdict("no_answer", 0.0, hits)}
        return {"verdict": Verdict("answer", 1.0, hits, products=found)}
