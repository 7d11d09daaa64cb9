"""One ranking from the retrievers' two."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from pipelines.components.stage import Record, Stage, TopK, stage
from pipelines.hits import Hit, Hits
from pipelines.index.ranker import votes
from pipelines.judging.closeness import KEYWORD_SCALE, VOTE_SCALE, similarity_guessed_from
from pipelines.turn import Turn

_Weight = Annotated[float, Field(ge=0, le=100)]
_VOTERS = 10


@stage
class Fusion(Stage):
    """Adds the retrievers' scores or their reciprocal ranks, then lets similar questions vote."""

    name = "fusion"
    outputs: ClassVar = {"hits": Hits}
    essential = True

    method: Literal["score", "rrf"] = "score"
    top_k: TopK = 20
    weights: dict[Literal["dense", "keyword"], _Weight] = Field(default_factory=dict)
    """How much each retriever counts. One that is left out counts 1."""
    k: Annotated[int, Field(ge=1, le=1000)] = 60
    """RRF's constant."""
    learn: bool | None = None
    """Whether the FAQs' similar questions vote on the order. Left out, they do with `score` only."""

    async def work(
        self,
        turn: Turn,
        record: Record,
        query: str = "",
        dense: Hits | None = None,
        keyword: Hits | None = None,
    ) -> dict[str, Any]:
        dense, keyword = dense or Hits(), keyword or Hits()
        near = {hit.entry.id: hit for hit in dense}
        worded = {hit.entry.id: hit for hit in keyword}
        if turn.probe:
            unmeasured = [key for key in worded if key not in near]
            near |= {hit.entry.id: hit for hit in turn.probe.hits(turn.sources.index, unmeasured)}
        scores = self._added(near, worded) if self.method == "score" else self._by_rank(dense, keyword)
        best = sorted(scores, key=scores.__getitem__, reverse=True)[: self.top_k]
        hits = Hits(_merged(near.get(key), worded.get(key), scores[key]) for key in best)
        if self.learn or (self.learn is None and self.method == "score"):
            hits = _voted(turn, query or turn.question, hits)
        record.update(method=self.method, hits=hits.for_trace())
        return {"hits": hits}

    def _added(self, near: dict[str, Hit], worded: dict[str, Hit]) -> dict[str, float]:
        by_meaning, by_words = self.weights.get("dense", 1), self.weights.get("keyword", 1) * KEYWORD_SCALE
        scores = {key: by_meaning * hit.score for key, hit in near.items()}
        for key, hit in worded.items():
            scores.setdefault(key, by_meaning * similarity_guessed_from(hit.score))
            scores[key] += by_words * hit.score
        return scores

    def _by_rank(self, dense: Hits, keyword: Hits) -> dict[str, float]:
        scores: dict[str, float] = {}
        for weight, hits in (
            (self.weights.get("dense", 1), dense),
            (self.weights.get("keyword", 1), keyword),
        ):
            for rank, hit in enumerate(hits, start=1):
                scores[hit.entry.id] = scores.get(hit.entry.id, 0) + weight / (self.k + rank)
        return scores


def _merged(near: Hit | None, worded: Hit | None, score: float) -> Hit:
    found = [hit for hit in (near, worded) if hit]
    return Hit(found[0].entry, score, {**found[0].evidence, **found[-1].evidence}, found[0].passage)


def _voted(turn: Turn, query: str, hits: Hits) -> Hits:
    faqs = [hit for hit in hits if hit.entry.kind == "faq"]
    if not faqs:
        return hits
    cast = votes(turn.sources.index, turn.probe, query, [hit.entry for hit in faqs[:_VOTERS]])
    cast += [{"vote": 0.0, "spelling": 0.0}] * (len(faqs) - len(cast))
    # The favourite keeps its score, so that FAQs as a whole stay comparable with passages.
    most = max(measures["vote"] for measures in cast)
    rescored = [
        Hit(hit.entry, hit.score + VOTE_SCALE * (measures["vote"] - most), {**hit.evidence, **measures})
        for hit, measures in zip(faqs, cast, strict=True)
    ]
    return Hits.best([*rescored, *(hit for hit in hits if hit.entry.kind != "faq")])
