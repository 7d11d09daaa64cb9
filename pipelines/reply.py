"""What a turn comes to."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from pipelines.hits import ByReference, Hits
from pipelines.product import Product
from pipelines.tools import ToolCall


class Outcome(StrEnum):
    ANSWER = "answer"  # a greeting gets one too, with no citation
    CLARIFY = "clarify"
    NO_ANSWER = "no_answer"
    TOOL_CALL = "tool_call"  # the text says that it is being looked up


@dataclass(frozen=True, slots=True)
class Citation:
    id: str  # an entry's or product's id, or a web page's address
    title: str
    source: str = ""
    location: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply(ByReference):
    outcome: Outcome
    text: str
    confidence: float = 0.0
    citations: tuple[Citation, ...] = ()
    suggestions: tuple[Citation, ...] = ()  # "did you mean"
    products: tuple[Product, ...] = ()
    calls: tuple[ToolCall, ...] = ()
    hits: Hits = field(default_factory=Hits)  # the ranking, filled even when there is no answer
    trace: tuple[dict[str, Any], ...] = ()  # each {"stage", "ms", ...}, ready for JSON
