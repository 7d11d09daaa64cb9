"""A pipeline's reply as the shopper gets it and the log keeps it."""

import logging
from dataclasses import asdict
from typing import Any

from im_service.desk import phrases
from im_service.hub.events import ReachResponse
from im_service.reports.recording import EventName
from pipelines.errors import ReplydeskError
from pipelines.language import language_of
from pipelines.reply import Outcome, Reply
from pipelines.small_talk import small_talk_of

logger = logging.getLogger(__name__)


def response_of(question: str, reply: Reply, version: int, latency_ms: int) -> ReachResponse:
    shown: dict[str, tuple[Any, ...]] = {
        "citations": reply.citations,
        "suggestions": reply.suggestions,
        "products": reply.products,
    }
    extra: dict[str, Any] = {name: [asdict(item) for item in items] for name, items in shown.items() if items}
    is_small_talk = reply.outcome == Outcome.ANSWER and not extra and bool(small_talk_of(question))
    facts = {
        "query": question,
        "outcome": str(reply.outcome),
        "small_talk": is_small_talk,
        "confidence": round(reply.confidence, 4),
        "cited": [citation.id for citation in reply.citations],
        "pipeline_version": version,
    }
    events: list[tuple[EventName, dict[str, Any]]] = [
        ("web_search", _web_search(line))
        for line in reply.trace
        if line["stage"] == "web_search" and "query" in line
    ]
    own_sources = [
        citation for citation in reply.citations if not citation.id.startswith(("http://", "https://"))
    ]
    if parts := len(own_sources) or len(reply.products):
        events.append(("rag_hit", {"extra": {"query": question, "parts": parts}}))
    events.append(("ai_reply", {"latency_ms": latency_ms, "extra": facts, "meta": {"trace": reply.trace}}))
    return ReachResponse(
        outcome=str(reply.outcome),
        text=reply.text.replace("\0", ""),
        extra=extra | {"pipeline_version": version},
        events=events,
        is_small_talk=is_small_talk,
        question=question,
        calls=reply.calls,
    )


def reason_of(error: Exception) -> str:
    """Words that staff may see. An unforeseen error may quote anything, so it goes to the log."""
    if isinstance(error, ReplydeskError):
        return str(error)
    logger.error("A task failed", exc_info=error)
    return type(error).__name__


def apology(
    question: str, error: str, latency_ms: int, phrase: phrases.Phrase = phrases.APOLOGY
) -> ReachResponse:
    details = {"success": 0, "latency_ms": latency_ms, "extra": {"query": question, "error": error}}
    text = phrase[language_of([question])]
    return ReachResponse(outcome="failed", text=text, events=[("ai_failed", details)], error=error)


def _web_search(line: dict[str, Any]) -> dict[str, Any]:
    meta = {name: line[name] for name in ("query", "count", "provider", "error") if name in line}
    return {"success": int("error" not in line), "latency_ms": round(line["ms"]), "meta": meta}
