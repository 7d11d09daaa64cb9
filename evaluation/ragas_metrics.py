"""ragas's four metrics, on the pipeline's own chat model and embedder. It needs the extra `ragas`."""

import asyncio
import json
import math
import os
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from evaluation.judge import Exchange
from pipelines.errors import ReplydeskError
from pipelines.models.chat import ChatClient
from pipelines.models.embedder import Embedder

os.environ["RAGAS_DO_NOT_TRACK"] = "true"  # read once, and only this spelling counts

from ragas.embeddings.base import BaseRagasEmbedding
from ragas.llms.base import InstructorBaseRagasLLM
from ragas.metrics import collections


class _Model(InstructorBaseRagasLLM):
    def __init__(self, chat: ChatClient) -> None:
        self._chat = chat

    async def agenerate(self, prompt: str, response_model: Any) -> Any:
        form = f"Reply only with JSON of this schema: {json.dumps(response_model.model_json_schema())}"
        reply = await self._chat.complete(
            [{"role": "system", "content": form}, {"role": "user", "content": prompt}],
            max_tokens=2048,
            background=True,
        )
        return response_model.model_validate_json(
            reply.text[reply.text.find("{") : reply.text.rfind("}") + 1]
        )

    def generate(self, prompt: str, response_model: Any) -> Any:
        return asyncio.run(self.agenerate(prompt, response_model))


class _Embedding(BaseRagasEmbedding):
    def __init__(self, embedder: Embedder) -> None:
        super().__init__()
        self._embedder = embedder

    async def aembed_text(self, text: str, **_: Any) -> list[float]:
        return list(map(float, (await self._embedder.embed_queries([text]))[0]))

    def embed_text(self, text: str, **_: Any) -> list[float]:
        return asyncio.run(self.aembed_text(text))


async def ragas_figures(
    chat: ChatClient, embedder: Embedder, judged: Sequence[tuple[Exchange, str]]
) -> dict[str, float]:
    """Each exchange comes with the reference answer, which may be empty. A failure is counted, not scored."""
    model = _Model(chat)
    faithfulness, relevancy = (
        collections.Faithfulness(model),
        collections.AnswerRelevancy(model, _Embedding(embedder)),
    )
    precision, recall = collections.ContextPrecisionWithReference(model), collections.ContextRecall(model)
    asked: list[tuple[str, Any]] = []
    for exchange, reference in judged:
        question, sources = exchange.question, list(exchange.sources)
        asked.append(("faithfulness", faithfulness.ascore(question, exchange.answer, sources)))
        asked.append(("answer_relevancy", relevancy.ascore(question, exchange.answer)))
        if reference:
            asked.append(("context_precision", precision.ascore(question, reference, sources)))
            asked.append(("context_recall", recall.ascore(question, sources, reference)))
    values: dict[str, list[float]] = {}
    results = await asyncio.gather(*(score for _, score in asked), return_exceptions=True)
    for (name, _), result in zip(asked, results, strict=True):
        if isinstance(result, BaseException) and not isinstance(result, ValueError | ReplydeskError):
            raise result
        if not isinstance(result, BaseException) and not math.isnan(result.value):
            values.setdefault(f"ragas_{name}", []).append(result.value)
    failures = len(asked) - sum(map(len, values.values()))
    return {**{name: fmean(each) for name, each in values.items()}, "ragas_failures": failures}
