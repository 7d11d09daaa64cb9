"""Sees that a message with several requests gets an answer to each."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, ClassVar

from pydantic import Field

from pipelines.components.stage import NotNeeded, Record, Seconds, Stage, stage
from pipelines.generation.requests import requests_in
from pipelines.hits import Hits
from pipelines.reply import Outcome, Reply
from pipelines.turn import Turn


@stage
class Review(Stage):
    """Runs the pipeline for each request of a message, and completes a reply that leaves one out."""

    name = "review"
    outputs: ClassVar = {"reply": Reply}
    essential = True  # the runs that it starts keep to the deadline themselves, and end in cited entries

    timeout: Seconds = 300.0
    """Left as it is, only the turn's deadline limits the stage."""
    max_requests: Annotated[int, Field(ge=2, le=10)] = 5
    """A message with more requests than this is answered as a whole."""

    async def work(self, turn: Turn, record: Record, reply: Reply | None = None) -> dict[str, Any]:
        if reply is None:
            raise NotNeeded("no reply to review")
        requests = [] if turn.is_part or reply.calls else requests_in(turn.question)
        if not requests:
            return {"reply": reply}
        if len(requests) > self.max_requests:
            raise NotNeeded(f"more than {self.max_requests} requests")
        replies = await asyncio.gather(*(turn.ask(request) for request in requests))
        parts = dict(zip(requests, replies, strict=True))
        record["requests"] = [
            {"request": request, "outcome": part.outcome.value, "trace": list(part.trace)}
            for request, part in parts.items()
        ]
        if waiting := next((part for part in replies if part.calls), None):
            return {"reply": waiting}  # all are answered when the result is back
        record["covered"] = all(_covers(reply, part) for part in replies)
        if record["covered"] or all(part.outcome != Outcome.ANSWER for part in replies):
            return {"reply": reply}
        return {"reply": _joined(reply, parts)}


def _cited(reply: Reply) -> set[str]:
    return {citation.id for citation in reply.citations} | {product.id for product in reply.products}


def _covers(whole: Reply, part: Reply) -> bool:
    if whole.outcome != Outcome.ANSWER:
        return False
    if part.outcome == Outcome.ANSWER:
        return _cited(part) <= _cited(whole)
    # Too vague to be answered alone, yet nearest to the very entry that the reply gives.
    return bool(part.hits) and part.hits[0].entry.id in _cited(whole)


def _joined(whole: Reply, parts: dict[str, Reply]) -> Reply:
    """Each request, with its own reply. Requests that got the same reply share it."""
    asked_by_text: dict[str, list[str]] = {}
    for request, part in parts.items():
        asked_by_text.setdefault(part.text, []).append(request)
    sections = [f"{' '.join(requests)}\n{text}" for text, requests in asked_by_text.items()]
    replies: Sequence[Reply] = list(parts.values())
    # Whoever sends the reply checks its entries through the hits, so those must hold all that it names.
    hits = {hit.entry.id: hit for hit in whole.hits}
    for part in replies:
        named = {citation.id for citation in (*part.citations, *part.suggestions)}
        hits |= {hit.entry.id: hit for hit in part.hits if hit.entry.id in named - hits.keys()}
    return replace(
        whole,
        outcome=Outcome.ANSWER,
        text="\n\n".join(sections if len(sections) > 1 else asked_by_text),
        confidence=min(part.confidence for part in replies if part.outcome == Outcome.ANSWER),
        citations=tuple(dict.fromkeys(citation for part in replies for citation in part.citations)),
        hits=Hits(hits.values()),
        suggestions=tuple(dict.fromkeys(offer for part in replies for offer in part.suggestions)),
        products=tuple({product.id: product for part in replies for product in part.products}.values()),
    )
