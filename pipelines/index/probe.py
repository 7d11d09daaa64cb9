"""A question as vectors, and how near each entry lies to it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pipelines.hits import Hit
from pipelines.index.knowledge import KnowledgeIndex
from pipelines.models.embedder import Embedder, Vectors

_UNRELATED = (
    "How do I reset the timer on this?",
    "The bus leaves early on Sundays.",
    "Is green tea bitter?",
    "My brother plays the violin",
    "这座桥是哪年建的？",
    "明天可能会下雪",
    "怎么给小猫剪指甲",
    "会议改到三楼了",
)
_CENTRE_SHARE = 0.2
_floors: dict[str, float] = {}


async def unrelated_cosine(embedder: Embedder) -> float:
    """What this model gives two texts that have nothing in common: 0.1 for some models, 0.75 for others."""
    if embedder.name not in _floors:
        vectors = await embedder.embed_queries(_UNRELATED)
        cosines = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
        _floors[embedder.name] = min(float(cosines.mean()), 0.95)
    return _floors[embedder.name]


@dataclass(frozen=True, slots=True)
class Probe:
    wordings: Vectors  # the question, then its other wordings
    hypothesis: Vectors  # one row or none, as is `context`
    context: Vectors
    context_weight: float
    floor: float

    @classmethod
    async def of(
        cls,
        embed: Callable[[Sequence[str]], Awaitable[Vectors]],
        floor: float,
        wordings: Sequence[str],
        hypothesis: str,
        context: str,
        context_weight: float,
    ) -> Self:
        vectors = await embed([*wordings, *filter(None, (hypothesis, context))])
        end = len(wordings) + bool(hypothesis)
        parts = vectors[: len(wordings)], vectors[len(wordings) : end], vectors[end:]
        return cls(*parts, context_weight, floor)

    def similarity(self, cosines: Vectors) -> Vectors:
        """Cosines on a scale that all models share: 0 for unrelated texts and 1 for the same text."""
        scaled: Vectors = (cosines - self.floor) / (1 - self.floor)
        return scaled

    def directions(self) -> Vectors:
        """The vectors to search with."""
        lean: Vectors = self.context_weight * self.context.sum(axis=0)
        return np.concatenate([self.wordings, self.hypothesis]) + lean

    def hits(self, index: KnowledgeIndex, entry_ids: Sequence[str]) -> list[Hit]:
        """A hit for each of these entries that has vectors, in the same order."""
        found = [
            (entry, rows)
            for entry_id in entry_ids
            if (entry := index.get(entry_id)) and (rows := index.vectors.of(entry_id)) is not None
        ]
        if not found:
            return []
        starts = np.cumsum([0, *(len(rows) for _, rows in found)])
        asked = np.concatenate([self.wordings, self.hypothesis, self.context])
        units = np.concatenate([rows for _, rows in found])
        cosines = units @ asked.T
        sums = np.add.reduceat(units, starts[:-1])
        centres = self.similarity(sums @ asked[0] / np.linalg.norm(sums, axis=1))
        best_cosines = np.maximum.reduceat(cosines, starts[:-1])
        best = self.similarity(best_cosines)
        searches = len(asked) - len(self.context)
        # Another wording or a made-up answer can lift an entry, but only halfway.
        scores = (best[:, 0] + best[:, :searches].max(axis=1)) / 2
        scores += _CENTRE_SHARE * (centres - best[:, 0])
        scores += self.context_weight * best[:, searches:].sum(axis=1)
        # Only what the shopper meant is evidence: a made-up answer and earlier turns are not.
        meant = best_cosines[:, : len(self.wordings)].max(axis=1)
        measures = np.stack([scores, meant, self.similarity(meant), centres], axis=1).tolist()
        return [
            Hit(entry, score, {"cosine": cosine, "similarity": similarity, "centre": centre})
            for (entry, _), (score, cosine, similarity, centre) in zip(found, measures, strict=True)
        ]
