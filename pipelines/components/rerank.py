"""A second opinion on the best few hits, from a model that reads question and entry together."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from pipelines.components.stage import Record, Share, Stage, TopK, stage
from pipelines.entry import Entry
from pipelines.hits import Hit, Hits
from pipelines.index.pieces import excerpt
from pipelines.judging.confidence import confidence_of
from pipelines.judging.evidence import evidence_for
from pipelines.turn import Turn

_SCORE_A_LOGIT = 0.1
_LOCAL_WEIGHT, _REMOTE_WEIGHT = 0.3, 0.6
_LOCAL_TOKENS, _REMOTE_TOKENS = 90, 400
# A hit that is further behind the first than this is hardly ever lifted above it.
_WITHIN_REACH = 0.12
_HOPELESS, _SURE = 0.02, 0.9


def is_worth_reranking(entry: Entry) -> bool:
    """Similar questions tell more than a small cross-encoder does, and so does nothing but a title."""
    return entry.kind == "passage" or (bool(entry.text) and len(entry.similar_questions) < 2)


@stage
class Rerank(Stage):
    """Blends a reranker's scores into the ranking: those of the rerank connection, or of the local model."""

    name = "rerank"
    outputs: ClassVar = {"hits": Hits}

    top_k: TopK = 20
    """How many hits are handed on."""
    candidates: Annotated[int, Field(ge=1, le=100)] = 5
    """How many hits are scored at most."""
    weight: Share | None = None
    """The reranker's say, where 1 is the last word. Left out, 0.3 for the local model and else 0.6."""
    when: Literal["unsure", "always"] | None = None
    """`unsure` scores only what could change the outcome. Left out, that holds for the local model only."""

    async def work(
        self, turn: Turn, record: Record, query: str = "", hits: Hits | None = None
    ) -> dict[str, Any]:
        query, hits, reranker = query or turn.question, hits or Hits(), turn.sources.reranker
        is_local = reranker is not None and reranker.is_local
        count = min(self.candidates, len(hits))
        if reranker is None or not hits or turn.small_talk:
            record["skipped"] = "nothing to rerank" if reranker else "no rerank model"
        elif (self.when or ("unsure" if is_local else "always")) == "unsure" and not (
            count := _in_doubt(turn, query, hits[:count])
        ):
            record["skipped"] = "the first stage is sure"
        else:
            wanted, tokens = turn.sources.index.weights(query), _LOCAL_TOKENS if is_local else _REMOTE_TOKENS
            passages = [excerpt(hit.entry.text, wanted, tokens) for hit in hits[:count]]
            texts = [f"{hit.entry.title}\n{text}".strip() for hit, text in zip(hits, passages, strict=False)]
            logits = await reranker.score(query, texts)
            usual = _LOCAL_WEIGHT if is_local else _REMOTE_WEIGHT
            hits = _blended(hits, logits, usual if self.weight is None else self.weight)
            record.update(scored=count, hits=hits[: self.top_k].for_trace())
        return {"hits": hits[: self.top_k]}


def _in_doubt(turn: Turn, query: str, hits: Hits) -> int:
    """How many of the first hits are worth scoring."""
    if not is_worth_reranking(hits[0].entry):
        return 0
    if not _HOPELESS < confidence_of(evidence_for(turn, query, hits)) < _SURE:
        return 0
    return sum(hit.score >= hits[0].score - _WITHIN_REACH for hit in hits)


def _blended(hits: Hits, logits: list[float], weight: float) -> Hits:
    # Measured from the lowest, so that no scored hit falls behind one that was not scored.
    lifts = [weight * _SCORE_A_LOGIT * (logit - min(logits)) for logit in logits]
    scored = [
        Hit(hit.entry, (1 - weight) * hit.score + lift, {**hit.evidence, "rerank": logit})
        for hit, lift, logit in zip(hits, lifts, logits, strict=False)
    ]
    rest = [Hit(hit.entry, (1 - weight) * hit.score, hit.evidence) for hit in hits[len(logits) :]]
    return Hits.best(scored + rest)
