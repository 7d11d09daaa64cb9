"""Sessions and messages as they are stored. The tables say what the less obvious fields mean."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal

from pipelines.language import Language

WEB = "web"

# Kinds of task. A lane's name is one of these, a colon, and what its tasks have in common.
TURN, DELIVERY, INTAKE, TOOL, JUDGE = "turn", "delivery", "intake", "tool", "judge"

Mode = Literal["ai", "human"]


class Status(IntEnum):
    WAITING = 1
    SERVING = 2
    CLOSED = 3


class Sender(IntEnum):
    SYSTEM = 0
    CUSTOMER = 1
    STAFF = 2
    AI = 3


@dataclass(slots=True, kw_only=True)
class Session:
    id: int
    tenant: str
    created_at: int
    updated_at: int
    user_id: int
    channel: str
    scope: str
    address: str
    staff_id: int
    mode: Mode
    status: int
    queue_position: int
    last_msg: str
    unread_count: int
    language: Language
    summary: str
    visitor: dict[str, Any]
    active_at: int
    first_asked_at: int
    first_replied_at: int
    queued_at: int
    owed_reply: bool
    told_away: bool
    ai_answered: bool
    rating: int
    rating_comment: str

    @property
    def key(self) -> str:
        return f"{self.channel}:{self.user_id}:{self.scope}"

    @property
    def is_with_ai(self) -> bool:
        return self.mode == "ai" and self.status == Status.SERVING

    @property
    def holder(self) -> int:
        """The member of staff who has it now, or 0. `staff_id` outlasts the close."""
        return self.staff_id if self.status == Status.SERVING else 0


@dataclass(slots=True, kw_only=True)
class Message:
    id: int
    tenant: str
    created_at: int
    updated_at: int
    session_id: int
    user_id: int
    sender_type: int
    sender_id: int
    type: str
    content: str
    extra: dict[str, Any]
    is_read: bool
    dedupe_key: str | None

    @property
    def client_id(self) -> str:
        return self.dedupe_key.split(":", 3)[3] if self.dedupe_key else ""


@dataclass(frozen=True, slots=True)
class Content:
    """What a message says."""

    text: str
    type: str = "text"
    extra: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Origin:
    """How a person's message came in."""

    client_id: str = ""  # the sender's own id for it; a repeat is not stored again
    socket: str = ""  # which must not hear its own message


def dedupe_key(channel: str, sender: Sender, sender_id: int, origin: Origin) -> str | None:
    return f"{channel}:{sender:d}:{sender_id}:{origin.client_id}" if origin.client_id else None
