"""All that channels and the assistant share."""

from dataclasses import dataclass, field
from typing import Any

from im_service.desk.records import Content, Origin
from im_service.reports.recording import EventName


@dataclass(frozen=True, slots=True, kw_only=True)
class ReachEvent:
    """A shopper's message, from whichever channel."""

    channel_type: str
    channel_id: str  # which of the tenant's channels; a shopper has one open session on each
    user_id: int
    payload: Content
    origin: Origin = field(default_factory=Origin)

    @property
    def session_key(self) -> str:
        return f"{self.channel_id}:{self.user_id}"


@dataclass(frozen=True, slots=True, kw_only=True)
class ReachResponse:
    """The one outcome of a turn."""

    outcome: str  # the pipeline's, or "failed"
    text: str
    extra: dict[str, Any] = field(default_factory=dict)  # for the shopper's client: sources and the like
    events: list[tuple[EventName, dict[str, Any]]] = field(default_factory=list)  # for the log
    is_small_talk: bool = False

    @property
    def is_miss(self) -> bool:
        return self.outcome in ("no_answer", "clarify")
