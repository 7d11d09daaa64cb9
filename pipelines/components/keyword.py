"""Retrieval by the words themselves."""

import asyncio
from functools import cached_property
from typing import Annotated, Any, ClassVar

from pydantic import Field

from pipelines.components.stage import Record, Share, Stage, TopK, stage
from pipelines.hits import Hit, Hits
from pipelines.index.knowledge import KnowledgeIndex
from pipelines.index.synonyms import Synonyms
from pipelines.index.text import terms
from pipelines.turn import Turn

_ENTRIES_A_MILLISECOND = 5_000
_Word = Annotated[str, Field(min_length=1, max_length=100, coerce_numbers_to_str=True)]


@stage
class Keyword(Stage):
    """BM25, scaled so that about 1 means an entry has every word of the question."""

    name = "keyword"
    outputs: ClassVar = {"hits": Hits}

    top_k: TopK = 30
    synonyms: list[Annotated[list[_Word], Field(min_length=2)]] = Field(default_factory=list)
    """Groups of words or phrases that mean the same, such as `[运费, 邮费, 快递费]`."""
    context_weight: Share = 0.3
    """How much the earlier turns count, beside the question's 1."""

    @cached_property
    def _synonyms(self) -> Synonyms:
        return Synonyms(self.synonyms)

    async def work(
        self,
        turn: Turn,
        record: Record,
        query: str = "",
        context: str = "",
        variants: list[str] | None = None,
        hypothesis: str = "",
    ) -> dict[str, Any]:
        query, index = query or turn.question, turn.sources.index
        turn.wordings = [query, *self._synonyms.rewordings(query), *(variants or ())]
        hints = f"{context}\n{hypothesis}".strip()
        if len(index) < _ENTRIES_A_MILLISECOND:
            hits = self._search(index, turn.wordings, hints)
        else:
            hits = await asyncio.to_thread(self._search, index, turn.wordings, hints)
        record["hits"] = hits.for_trace()
        return {"hits": hits}

    def _search(self, index: KnowledgeIndex, wordings: list[str], hints: str) -> Hits:
        hinted = _weights(index, hints, self.context_weight)
        best: dict[str, Hit] = {}
        for wording in wordings:
            weights = hinted | {t: w + hinted.get(t, 0) for t, w in _weights(index, wording, 1).items()}
            for entry, score in index.search_keywords(weights, self.top_k):
                if entry.id not in best or score > best[entry.id].score:
                    best[entry.id] = Hit(entry, score, {"keywords": score})
        return Hits.best(best.values(), self.top_k)


def _weights(index: KnowledgeIndex, text: str, share: float) -> dict[str, float]:
    rarity = index.keywords.rarity(dict.fromkeys(terms(text)))
    return dict.fromkeys(rarity, share / (sum(rarity.values()) or 1))
