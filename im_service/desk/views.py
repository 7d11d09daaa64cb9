"""Records as clients see them: flags are 0 or 1, times are local, and nested objects are JSON text."""

from typing import Any, Self

from pydantic import BaseModel, Field
from pydantic_core import to_json
from sqlalchemy import Row

from im_service.clock import rfc3339
from im_service.desk.content import with_file_url
from im_service.desk.records import Message, Mode, Session
from im_service.tenants import Tenant


def json_text(value: Any) -> str:
    return to_json(value).decode() if value else ""


class Record(BaseModel):
    id: int
    created_at: str
    updated_at: str

    @classmethod
    def of(cls, record: Row[Any] | Session | Message, tenant: Tenant, **overrides: Any) -> Self:
        """Each field is the record's attribute of the same name, unless it is overridden."""
        fields = {name: getattr(record, name) for name in cls.model_fields if hasattr(record, name)}
        times = {name: rfc3339(fields[name], tenant.zone) for name in ("created_at", "updated_at")}
        return cls.model_validate(fields | times | overrides)


class SessionView(Record):
    user_id: int
    staff_id: int
    channel: str
    scope: str
    mode: Mode
    status: int = Field(description="1 waiting, 2 in service, 3 closed.")
    queue_position: int
    last_msg: str
    unread_count: int = Field(description="The customer's messages that staff have not read.")
    summary: str = Field(description="What happened before the hand-off. Only staff see it.")
    rating: int = Field(description="1 to 5, or 0.")
    rating_comment: str
    visitor_id: str = ""
    visitor_ip: str = ""
    visitor_location: str = ""
    visitor_browser: str = ""
    visitor_os: str = ""
    visitor_language: str = ""
    visitor_referrer: str = ""
    visitor_url: str = ""
    visitor_device: str = ""
    visitor_extra: str = ""


class MessageView(Record):
    session_id: int
    sender_type: int = Field(description="0 system, 1 customer, 2 staff, 3 AI.")
    sender_id: int
    type: str
    content: str
    extra: str = Field(description="JSON text, or empty.")
    is_read: int
    client_id: str


class NoteView(Record):
    session_id: int
    staff_id: int
    content: str


def session_view(session: Session, tenant: Tenant, *, for_staff: bool) -> SessionView:
    visitor = {f"visitor_{name.removeprefix('visitor_')}": value for name, value in session.visitor.items()}
    visitor["visitor_extra"] = json_text(session.visitor.get("extra"))
    return SessionView.of(session, tenant, summary=session.summary if for_staff else "", **visitor)


def message_view(message: Message, tenant: Tenant, base_url: str) -> MessageView:
    extra = json_text(with_file_url(message.extra, base_url))
    return MessageView.of(message, tenant, extra=extra, is_read=int(message.is_read))
