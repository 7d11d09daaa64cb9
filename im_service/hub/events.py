"""All that channels and the assistant share."""

from dataclasses import dataclass, field
from typing import Any

from im_service.desk.attachments import Upload
from im_service.desk.records import Content, Origin
from im_service.reports.recording import EventName
from pipelines.tools import ToolCall


@dataclass(frozen=True, slots=True, kw_only=True)
class ReachEvent:
    """A shopper's message, from whichever channel."""

    channel_type: str
    channel_id: str  # which of the tenant's channels; a shopper has one open session a scope on each
    user_id: int
    payload: Content
    origin: Origin = field(default_factory=Origin)
    scope: str = ""
    address: str = ""  # where the channel sends the replies
    upload: Upload | None = None  # the payload's attachment, already stored
    wants_person: bool = False  # whatever the words say

    @property
    def session_key(self) -> str:
        return f"{self.channel_id}:{self.user_id}:{self.scope}"


@dataclass(frozen=True, slots=True, kw_only=True)
class ReachResponse:
    """What a shopper is told: the one outcome of a turn, or a person's reply."""

    outcome: str  # the pipeline's, "failed" or "busy"; empty for what a person or the desk says
    text: str
    extra: dict[str, Any] = field(default_factory=dict)  # for the shopper's client: sources and the like
    events: list[tuple[EventName, dict[str, Any]]] = field(default_factory=list)  # for the log
    is_small_talk: bool = False
    question: str = ""
    calls: tuple[ToolCall, ...] = ()
    error: str = ""  # why it failed, for staff

    @property
    def is_miss(self) -> bool:
        return self.outcome in ("no_answer", "clarify")
