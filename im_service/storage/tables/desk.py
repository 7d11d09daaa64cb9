"""Conversations, the people who hold them, and the work and frames that they cause."""

from typing import Any

from sqlalchemy import JSON, BigInteger, Boolean, Column, Index, Integer, String, UniqueConstraint, text

from im_service.storage.schema import tenant_table


def _text(name: str) -> Column[str]:
    return Column(name, String, nullable=False, default="")


def _number(name: str) -> Column[int]:
    return Column(name, BigInteger, nullable=False, default=0)


def _flag(name: str) -> Column[bool]:
    return Column(name, Boolean, nullable=False, default=False)


def _partial_index(name: str, *columns: str, where: str, **options: Any) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where), **options)


sessions = tenant_table(
    "sessions",
    _number("user_id"),
    _text("channel"),  # "web", or a kind and its id, such as "telegram.3"
    _text("scope"),
    _text("address"),  # the shopper's id on that channel
    _number("staff_id"),
    _text("mode"),
    _number("status"),
    _number("queue_position"),
    _text("last_msg"),
    _number("unread_count"),
    _text("language"),
    _text("summary"),
    Column("visitor", JSON, nullable=False),
    _number("active_at"),  # the last message or change of hands
    _number("first_asked_at"),
    _number("first_replied_at"),
    _number("queued_at"),  # 0 until the session first goes to people
    _flag("owed_reply"),  # handed over, and no person has written since
    _flag("told_away"),  # that nobody is on, since it last joined the queue
    _flag("ai_answered"),  # the AI's latest turn, small talk aside, was an answer
    _number("rating"),
    _text("rating_comment"),
    _partial_index(
        "uq_sessions_open", "tenant", "user_id", "channel", "scope", where="status < 3", unique=True
    ),
    Index(None, "tenant", "user_id", "id"),
    Index(None, "tenant", "updated_at"),
    Index(None, "tenant", "status", "updated_at"),
    Index(None, "tenant", "staff_id", "status", "updated_at"),
)

messages = tenant_table(
    "messages",
    _number("session_id"),
    _number("user_id"),  # the session's customer, whose replay spans sessions
    _number("sender_type"),
    _number("sender_id"),
    _text("type"),
    _text("content"),
    Column("extra", JSON, nullable=False),
    _flag("is_read"),
    Column("dedupe_key", String),  # the channel, the sender, and the sender's own id for the message
    Index(None, "session_id", "id"),
    Index(None, "tenant", "user_id", "id"),
    _partial_index("uq_messages_once", "tenant", "dedupe_key", where="dedupe_key IS NOT NULL", unique=True),
)

staff = tenant_table(
    "staff",
    _number("admin_id"),
    _number("max_load"),
    _flag("is_online"),
    _flag("chose_offline"),
    Column("nodes", JSON, nullable=False),  # server process -> when it last saw a socket of theirs
    _flag("removed"),  # kept, so that connecting does not undo a manager's decision
    _number("seen_at"),
    UniqueConstraint("tenant", "admin_id"),
)

transfers = tenant_table(
    "transfers",
    _number("session_id"),
    _number("from_staff_id"),
    _number("to_staff_id"),
    _text("remark"),
    Index(None, "session_id"),
)

# Apart from the messages, so that no route or channel can show one to a customer by mistake.
notes = tenant_table(
    "notes", _number("session_id"), _number("staff_id"), _text("content"), Index(None, "session_id")
)

auto_replies = tenant_table(
    "auto_replies", _text("keyword"), _text("match_type"), _text("reply"), _number("sort"), _number("status")
)

saved_replies = tenant_table(
    "saved_replies", _text("shortcut"), _text("content"), UniqueConstraint("tenant", "shortcut")
)

attachments = tenant_table(
    "attachments",
    _number("session_id"),
    _text("path"),
    _text("name"),
    _number("size"),
    _text("mime"),
    UniqueConstraint("tenant", "path"),
    Index(None, "session_id"),
)

# Work that must happen: a turn, a tool call, a delivery. The row goes when it has an outcome.
tasks = tenant_table(
    "tasks",
    _text("lane"),  # its kind, a colon, and whatever keeps it in order with others
    _number("session_id"),
    _number("message_id"),
    _text("trace_id"),
    Column("payload", JSON, nullable=False),
    _text("lease"),
    _number("lease_until"),
    Column("attempts", Integer, nullable=False, default=0),
    Index(None, "tenant", "lane", "id"),
)

dead_letters = tenant_table(
    "dead_letters",
    _text("lane"),
    _number("session_id"),
    _number("message_id"),
    _text("trace_id"),
    Column("payload", JSON, nullable=False),
    _text("error"),
    Index(None, "tenant", "id"),
)

channels = tenant_table(
    "channels",
    _text("kind"),
    Column("settings", JSON, nullable=False),
    _flag("is_trusted"),  # the operator gave its addresses
    Column("state", JSON, nullable=False),  # the adapter's own, such as a cursor
)

# What sockets must be told, written with the change that it reports and kept for a few minutes.
outbox = tenant_table(
    "outbox",
    _number("session_id"),
    Column("dispatches", JSON, nullable=False),
    Index(None, "tenant", "id"),
)
