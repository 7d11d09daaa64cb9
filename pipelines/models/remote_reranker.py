"""Rerank services: Cohere's form, which Jina, vLLM, Xinference and llama.cpp share, and TEI's."""

import math
from collections.abc import Sequence
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, FiniteFloat, TypeAdapter

from pipelines.models.connections import RerankConnection
from pipelines.models.endpoint import Endpoint, RefusedError

_BATCH = 32  # TEI's default limit


class _Score(BaseModel):
    index: int
    score: FiniteFloat | None = Field(None, validation_alias=AliasChoices("relevance_score", "score"))


class _Results(BaseModel):
    results: list[_Score]


_REPLY: TypeAdapter[_Results | list[_Score]] = TypeAdapter(_Results | list[_Score])


class RemoteReranker:
    is_local = False

    def __init__(self, connection: RerankConnection, endpoint: Endpoint) -> None:
        self._model = connection.model
        self._endpoint = endpoint
        self._api = connection.api
        self._scale = connection.scores

    async def score(self, query: str, passages: Sequence[str]) -> list[float]:
        scores: list[float] = []
        for start in range(0, len(passages), _BATCH):
            scores += await self._score_batch(query, passages[start : start + _BATCH])
        if self._scale is None and any(not 0 <= score <= 1 for score in scores):
            self._scale = "logit"
        return scores if self._scale == "logit" else [_log_odds(score) for score in scores]

    async def _score_batch(self, query: str, passages: Sequence[str]) -> list[float]:
        try:
            reply = await self._endpoint.call(self._body(self._api, query, passages), _REPLY)
        except RefusedError as refusal:
            if self._api or refusal.status not in (400, 422):
                raise
            reply = await self._endpoint.call(self._body("tei", query, passages), _REPLY)
            self._api = "tei"
        results = reply.results if isinstance(reply, _Results) else reply
        scores = {result.index: result.score for result in results if result.score is not None}
        if scores.keys() != set(range(len(passages))):
            raise self._endpoint.failure("did not send a score for each passage")
        return [scores[index] for index in range(len(passages))]

    def _body(self, api: str | None, query: str, passages: Sequence[str]) -> dict[str, Any]:
        if api == "tei":
            return {"query": query, "texts": passages, "truncate": True}
        model = {"model": self._model} if self._model else {}
        return {"query": query, "documents": passages, "top_n": len(passages), **model}


def _log_odds(probability: float) -> float:
    probability = min(max(probability, 1e-6), 1 - 1e-6)
    return math.log(probability / (1 - probability))
