"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _required(name: str, type: Any) -> sa.Column[Any]:
    return sa.Column(name, type, nullable=False)


def _tenant_columns() -> list[sa.Column[Any]]:
    return [
        _required("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite")),
        _required("tenant", sa.String),
        _required("created_at", sa.BigInteger),
        _required("updated_at", sa.BigInteger),
    ]


def upgrade() -> None:
    op.create_table(
        "attachments",
        *_tenant_columns(),
        _required("session_id", sa.BigInteger),
        _required("path", sa.String),
        _required("name", sa.String),
        _required("size", sa.BigInteger),
        _required("mime", sa.String),
        sa.PrimaryKeyConstraint("id", name="pk_attachments"),
        sa.UniqueConstraint("tenant", "path", name="uq_attachments_tenant_path"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_attachments_session_id", "attachments", ["session_id"])
    op.create_table(
        "auto_replies",
        *_tenant_columns(),
        _required("keyword", sa.String),
        _required("match_type", sa.String),
        _required("reply", sa.String),
        _required("sort", sa.BigInteger),
        _required("status", sa.BigInteger),
        sa.PrimaryKeyConstraint("id", name="pk_auto_replies"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "cases",
        *_tenant_columns(),
        _required("key", sa.String),
        _required("written", sa.JSON),
        sa.PrimaryKeyConstraint("id", name="pk_cases"),
        sa.UniqueConstraint("tenant", "key", name="uq_cases_tenant_key"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "catalogs",
        _required("tenant", sa.String),
        _required("revision", sa.BigInteger),
        _required("file_name", sa.String),
        _required("url", sa.String),
        _required("currency", sa.String),
        _required("every_minutes", sa.BigInteger),
        sa.Column("next_sync_at", sa.BigInteger(), nullable=True),
        _required("loaded_at", sa.BigInteger),
        _required("error", sa.String),
        _required("products", sa.LargeBinary),
        sa.PrimaryKeyConstraint("tenant", name="pk_catalogs"),
    )
    op.create_table(
        "channels",
        *_tenant_columns(),
        _required("kind", sa.String),
        _required("settings", sa.JSON),
        _required("is_trusted", sa.Boolean),
        _required("state", sa.JSON),
        sa.PrimaryKeyConstraint("id", name="pk_channels"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "dead_letters",
        *_tenant_columns(),
        _required("lane", sa.String),
        _required("session_id", sa.BigInteger),
        _required("message_id", sa.BigInteger),
        _required("trace_id", sa.String),
        _required("payload", sa.JSON),
        _required("error", sa.String),
        sa.PrimaryKeyConstraint("id", name="pk_dead_letters"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_dead_letters_tenant_id", "dead_letters", ["tenant", "id"])
    op.create_table(
        "documents",
        *_tenant_columns(),
        _required("name", sa.String),
        sa.Column("live", sa.Boolean(), nullable=True),
        sa.Column("expires_at", sa.BigInteger(), nullable=True),
        _required("enabled", sa.Boolean),
        _required("revision", sa.BigInteger),
        _required("size", sa.Integer),
        _required("origin", sa.String),
        sa.PrimaryKeyConstraint("id", name="pk_documents"),
        sa.UniqueConstraint("tenant", "live", "name", name="uq_documents_tenant_live_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "entries",
        _required("document_id", sa.BigInteger),
        _required("id", sa.BigInteger),
        _required("version", sa.Integer),
        _required("created_at", sa.BigInteger),
        _required("updated_at", sa.BigInteger),
        _required("content_key", sa.String),
        _required("own_id", sa.String),
        _required("file_title", sa.String),
        _required("occurrence", sa.Integer),
        _required("position", sa.Integer),
        _required("kind", sa.String),
        _required("location", sa.String),
        _required("title", sa.String),
        _required("text", sa.String),
        _required("similar_questions", sa.String),
        _required("tags", sa.String),
        _required("enabled", sa.Boolean),
        sa.Column("sort", sa.BigInteger(), nullable=True),
        _required("file_questions", sa.String),
        _required("file_tags", sa.String),
        _required("file_enabled", sa.Boolean),
        sa.PrimaryKeyConstraint("document_id", "id", name="pk_entries"),
    )
    op.create_index("ix_entries_id", "entries", ["id"])
    op.create_table("entry_ids", _required("last", sa.BigInteger))
    op.create_table(
        "events",
        *_tenant_columns(),
        _required("event", sa.String),
        _required("source", sa.String),
        _required("success", sa.Integer),
        _required("trace_id", sa.String),
        _required("session_id", sa.BigInteger),
        _required("user_id", sa.BigInteger),
        _required("staff_id", sa.BigInteger),
        _required("message_id", sa.BigInteger),
        _required("latency_ms", sa.BigInteger),
        _required("extra", sa.JSON),
        _required("meta", sa.JSON),
        sa.PrimaryKeyConstraint("id", name="pk_events"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "ix_events_tenant_event_source_success_id", "events", ["tenant", "event", "source", "success", "id"]
    )
    op.create_index("ix_events_tenant_session_id", "events", ["tenant", "session_id"])
    op.create_index(
        "ix_events_tenant_staff_id_event_source_success_id",
        "events",
        ["tenant", "staff_id", "event", "source", "success", "id"],
    )
    op.create_index("ix_events_tenant_trace_id", "events", ["tenant", "trace_id"])
    op.create_index("ix_events_tenant_user_id", "events", ["tenant", "user_id"])
    op.create_table(
        "feedback",
        *_tenant_columns(),
        _required("session_id", sa.BigInteger),
        _required("message_id", sa.BigInteger),
        _required("source", sa.String),
        sa.Column("rating", sa.Integer(), nullable=True),
        sa.Column("faithfulness", sa.Float(), nullable=True),
        sa.Column("relevance", sa.Float(), nullable=True),
        _required("comment", sa.String),
        _required("query", sa.String),
        _required("answer", sa.String),
        sa.PrimaryKeyConstraint("id", name="pk_feedback"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_feedback_session_id", "feedback", ["session_id"])
    op.create_index("ix_feedback_tenant_id", "feedback", ["tenant", "id"])
    op.create_table(
        "identities",
        *_tenant_columns(),
        _required("source", sa.String),
        _required("external_id", sa.String),
        sa.Column("linked_user_id", sa.BigInteger(), nullable=True),
        sa.Column("role", sa.String(), nullable=True),
        sa.Column("password_hash", sa.String(), nullable=True),
        sa.Column("link_hash", sa.String(), nullable=True),
        sa.Column("link_expires_at", sa.BigInteger(), nullable=True),
        _required("token_version", sa.Integer),
        sa.PrimaryKeyConstraint("id", name="pk_identities"),
        sa.UniqueConstraint(
            "tenant", "source", "external_id", name="uq_identities_tenant_source_external_id"
        ),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "knowledge_revisions",
        _required("tenant", sa.String),
        _required("entries", sa.BigInteger),
        _required("vectors", sa.BigInteger),
        sa.PrimaryKeyConstraint("tenant", name="pk_knowledge_revisions"),
    )
    op.create_table(
        "messages",
        *_tenant_columns(),
        _required("session_id", sa.BigInteger),
        _required("user_id", sa.BigInteger),
        _required("sender_type", sa.BigInteger),
        _required("sender_id", sa.BigInteger),
        _required("type", sa.String),
        _required("content", sa.String),
        _required("extra", sa.JSON),
        _required("is_read", sa.Boolean),
        sa.Column("dedupe_key", sa.String(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_messages"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_messages_session_id_id", "messages", ["session_id", "id"])
    op.create_index("ix_messages_tenant_user_id_id", "messages", ["tenant", "user_id", "id"])
    op.create_index(
        "uq_messages_once",
        "messages",
        ["tenant", "dedupe_key"],
        unique=True,
        sqlite_where=sa.text("dedupe_key IS NOT NULL"),
        postgresql_where=sa.text("dedupe_key IS NOT NULL"),
    )
    op.create_table(
        "notes",
        *_tenant_columns(),
        _required("session_id", sa.BigInteger),
        _required("staff_id", sa.BigInteger),
        _required("content", sa.String),
        sa.PrimaryKeyConstraint("id", name="pk_notes"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_notes_session_id", "notes", ["session_id"])
    op.create_table(
        "outbox",
        *_tenant_columns(),
        _required("session_id", sa.BigInteger),
        _required("dispatches", sa.JSON),
        sa.PrimaryKeyConstraint("id", name="pk_outbox"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_outbox_tenant_id", "outbox", ["tenant", "id"])
    op.create_table(
        "pipeline_files",
        _required("tenant", sa.String),
        _required("text", sa.String),
        _required("number", sa.Integer),
        sa.PrimaryKeyConstraint("tenant", name="pk_pipeline_files"),
    )
    op.create_table(
        "pipeline_versions",
        _required("tenant", sa.String),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        _required("created_at", sa.BigInteger),
        _required("text", sa.String),
        _required("origin", sa.String),
        _required("author", sa.String),
        _required("note", sa.String),
        _required("trusted", sa.JSON),
        sa.PrimaryKeyConstraint("tenant", "number", name="pk_pipeline_versions"),
    )
    op.create_table(
        "reviewed_gaps",
        *_tenant_columns(),
        _required("key", sa.String),
        sa.PrimaryKeyConstraint("id", name="pk_reviewed_gaps"),
        sa.UniqueConstraint("tenant", "key", name="uq_reviewed_gaps_tenant_key"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "saved_replies",
        *_tenant_columns(),
        _required("shortcut", sa.String),
        _required("content", sa.String),
        sa.PrimaryKeyConstraint("id", name="pk_saved_replies"),
        sa.UniqueConstraint("tenant", "shortcut", name="uq_saved_replies_tenant_shortcut"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "secrets",
        _required("tenant", sa.String),
        _required("name", sa.String),
        _required("url", sa.String),
        _required("value", sa.String),
        _required("updated_at", sa.BigInteger),
        sa.PrimaryKeyConstraint("tenant", "name", "url", name="pk_secrets"),
    )
    op.create_table(
        "sessions",
        *_tenant_columns(),
        _required("user_id", sa.BigInteger),
        _required("channel", sa.String),
        _required("scope", sa.String),
        _required("address", sa.String),
        _required("staff_id", sa.BigInteger),
        _required("mode", sa.String),
        _required("status", sa.BigInteger),
        _required("queue_position", sa.BigInteger),
        _required("last_msg", sa.String),
        _required("unread_count", sa.BigInteger),
        _required("language", sa.String),
        _required("summary", sa.String),
        _required("visitor", sa.JSON),
        _required("active_at", sa.BigInteger),
        _required("first_asked_at", sa.BigInteger),
        _required("first_replied_at", sa.BigInteger),
        _required("queued_at", sa.BigInteger),
        _required("owed_reply", sa.Boolean),
        _required("told_away", sa.Boolean),
        _required("ai_answered", sa.Boolean),
        _required("rating", sa.BigInteger),
        _required("rating_comment", sa.String),
        sa.PrimaryKeyConstraint("id", name="pk_sessions"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "ix_sessions_tenant_staff_id_status_updated_at",
        "sessions",
        ["tenant", "staff_id", "status", "updated_at"],
    )
    op.create_index("ix_sessions_tenant_status_updated_at", "sessions", ["tenant", "status", "updated_at"])
    op.create_index("ix_sessions_tenant_updated_at", "sessions", ["tenant", "updated_at"])
    op.create_index("ix_sessions_tenant_user_id_id", "sessions", ["tenant", "user_id", "id"])
    op.create_index(
        "uq_sessions_open",
        "sessions",
        ["tenant", "user_id", "channel", "scope"],
        unique=True,
        sqlite_where=sa.text("status < 3"),
        postgresql_where=sa.text("status < 3"),
    )
    op.create_table(
        "staff",
        *_tenant_columns(),
        _required("admin_id", sa.BigInteger),
        _required("max_load", sa.BigInteger),
        _required("is_online", sa.Boolean),
        _required("chose_offline", sa.Boolean),
        _required("nodes", sa.JSON),
        _required("removed", sa.Boolean),
        _required("seen_at", sa.BigInteger),
        sa.PrimaryKeyConstraint("id", name="pk_staff"),
        sa.UniqueConstraint("tenant", "admin_id", name="uq_staff_tenant_admin_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "tallies",
        _required("tenant", sa.String),
        _required("staff_id", sa.BigInteger),
        _required("quarter", sa.Integer),
        _required("name", sa.String),
        _required("source", sa.String),
        _required("success", sa.Integer),
        _required("times", sa.BigInteger),
        _required("amount", sa.BigInteger),
        sa.PrimaryKeyConstraint(
            "tenant", "staff_id", "quarter", "name", "source", "success", name="pk_tallies"
        ),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tasks",
        *_tenant_columns(),
        _required("lane", sa.String),
        _required("session_id", sa.BigInteger),
        _required("message_id", sa.BigInteger),
        _required("trace_id", sa.String),
        _required("payload", sa.JSON),
        _required("lease", sa.String),
        _required("lease_until", sa.BigInteger),
        _required("attempts", sa.Integer),
        sa.PrimaryKeyConstraint("id", name="pk_tasks"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_tasks_tenant_lane_id", "tasks", ["tenant", "lane", "id"])
    op.create_table(
        "tenants",
        _required("name", sa.String),
        _required("created_at", sa.BigInteger),
        _required("jwt_secret", sa.String),
        _required("options", sa.JSON),
        sa.PrimaryKeyConstraint("name", name="pk_tenants"),
    )
    op.create_table(
        "transfers",
        *_tenant_columns(),
        _required("session_id", sa.BigInteger),
        _required("from_staff_id", sa.BigInteger),
        _required("to_staff_id", sa.BigInteger),
        _required("remark", sa.String),
        sa.PrimaryKeyConstraint("id", name="pk_transfers"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_transfers_session_id", "transfers", ["session_id"])
    op.create_table(
        "vector_sets",
        *_tenant_columns(),
        _required("model", sa.String),
        sa.Column("state", sa.String(), nullable=True),
        _required("dimensions", sa.Integer),
        _required("revision", sa.BigInteger),
        _required("filled_revision", sa.BigInteger),
        _required("mirror", sa.String),
        _required("mirrored_revision", sa.BigInteger),
        sa.PrimaryKeyConstraint("id", name="pk_vector_sets"),
        sa.UniqueConstraint("tenant", "model", "state", name="uq_vector_sets_tenant_model_state"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "vectors",
        _required("set_id", sa.BigInteger),
        _required("content_key", sa.String),
        _required("revision", sa.BigInteger),
        _required("units", sa.Integer),
        _required("matrix", sa.LargeBinary),
        sa.PrimaryKeyConstraint("set_id", "content_key", name="pk_vectors"),
    )
    op.create_index("ix_vectors_set_id_revision", "vectors", ["set_id", "revision"])
    op.create_table(
        "verdicts",
        *_tenant_columns(),
        _required("key", sa.String),
        _required("faithfulness", sa.Float),
        _required("relevance", sa.Float),
        sa.PrimaryKeyConstraint("id", name="pk_verdicts"),
        sa.UniqueConstraint("tenant", "key", name="uq_verdicts_tenant_key"),
        sqlite_autoincrement=True,
    )
    op.execute("INSERT INTO entry_ids (last) VALUES (0)")
