"""The event log, its running totals, and feedback."""

from sqlalchemy import JSON, BigInteger, Column, Float, Index, Integer, String, Table

from im_service.storage.schema import metadata, tenant_table

events = tenant_table(
    "events",
    Column("event", String, nullable=False),
    Column("source", String, nullable=False),
    Column("success", Integer, nullable=False),
    Column("trace_id", String, nullable=False),
    Column("session_id", BigInteger, nullable=False),
    Column("user_id", BigInteger, nullable=False),
    Column("staff_id", BigInteger, nullable=False),
    Column("message_id", BigInteger, nullable=False),
    Column("latency_ms", BigInteger, nullable=False),
    Column("extra", JSON, nullable=False),
    Column("meta", JSON, nullable=False),
    Index(None, "tenant", "event", "source", "success", "id"),
    Index(None, "tenant", "staff_id", "event", "source", "success", "id"),
    Index(None, "tenant", "trace_id"),
    Index(None, "tenant", "session_id"),
    Index(None, "tenant", "user_id"),
)

# Totals by quarter of an hour, the step in which every time zone's days begin. They are written
# with the events, so reports never read the log itself. Staff id 0 holds the whole tenant's, and
# quarter -1 those of all time.
tallies = Table(
    "tallies",
    metadata,
    Column("tenant", String, primary_key=True),
    Column("staff_id", BigInteger, primary_key=True),
    Column("quarter", Integer, primary_key=True),
    Column("name", String, primary_key=True),
    Column("source", String, primary_key=True),
    Column("success", Integer, primary_key=True),
    Column("times", BigInteger, nullable=False),
    Column("amount", BigInteger, nullable=False),
    sqlite_with_rowid=False,
)

feedback = tenant_table(
    "feedback",
    Column("session_id", BigInteger, nullable=False),
    Column("message_id", BigInteger, nullable=False, default=0),
    Column("source", String, nullable=False),
    Column("rating", Integer),
    Column("faithfulness", Float),
    Column("relevance", Float),
    Column("comment", String, nullable=False, default=""),
    Column("query", String, nullable=False, default=""),
    Column("answer", String, nullable=False, default=""),
    Index(None, "tenant", "id"),
    Index(None, "session_id"),
)
