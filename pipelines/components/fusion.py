"""One ranking from the retrievers' two."""

import math
from statistics import fmean
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from pipelines.components.stage import Record, Stage, TopK, stage
from pipelines.hits import Hit, Hits
from pipelines.index.ranker import votes
from pipelines.turn import Turn

_Weight = Annotated[float, Field(ge=0, le=100)]
# What a keyword score of 1 is worth in similarity. Words tell more about passages than about short FAQs.
_KEYWORDS_FOR_FAQS = 0.3
_KEYWORDS_FOR_PASSAGES = 0.7
_VOTERS = 8
_LEARNED_SHARE = 0.85
# An entry with many questions lies nearer to everything, and would take what belongs to one with few.
_SIZE_HANDICAP = 0.1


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
        passages = sum(hit.entry.kind == "passage" for hit in worded.values()) / (len(worded) or 1)
        worth = _KEYWORDS_FOR_FAQS + passages * (_KEYWORDS_FOR_PASSAGES - _KEYWORDS_FOR_FAQS)
        by_meaning, by_words = self.weights.get("dense", 1), self.weights.get("keyword", 1) * worth
        scores = {key: by_meaning * hit.score for key, hit in near.items()}
        for key, hit in worded.items():
            # An entry that has no vectors yet competes with the similarity that its words suggest.
            scores.setdefault(key, by_meaning * min(0.2 + 0.4 * hit.score, 0.9))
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
    return Hit(found[0].entry, score, {**found[0].evidence, **found[-1].evidence})


def _voted(turn: Turn, query: str, hits: Hits) -> Hits:
    """The best FAQs in their learned order. They keep their places, and so their standing among passages."""
    places = [place for place, hit in enumerate(hits) if hit.entry.kind == "faq"][:_VOTERS]
    voters = [hits[place] for place in places]
    if not voters:
        return hits
    cast = votes(turn.sources.index, turn.probe, query, [hit.entry for hit in voters])
    # One question an entry teaches nothing that similarity does not already say.
    share = _LEARNED_SHARE * fmean(min(len(hit.entry.similar_questions), 3) / 3 for hit in voters)
    blended = [
        (1 - share) * hit.score
        + share * (measures["vote"] + hit.evidence.get("centre", 0))
        - _SIZE_HANDICAP * math.log1p(len(hit.entry.similar_questions))
        for hit, measures in zip(voters, cast, strict=True)
    ]
    reordered = list(hits)
    for place, at in zip(places, sorted(range(len(voters)), key=lambda at: -blended[at]), strict=True):
        reordered[place] = Hit(voters[at].entry, hits[place].score, {**voters[at].evidence, **cast[at]})
    return Hits(reordered)
