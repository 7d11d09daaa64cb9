"""Pipeline versions, and the keys that they refer to."""

from sqlalchemy import JSON, BigInteger, Column, Integer, String, Table

from im_service.clock import now_ms
from im_service.storage.schema import metadata

# Rows are only ever added; a tenant's highest number is live.
pipeline_versions = Table(
    "pipeline_versions",
    metadata,
    Column("tenant", String, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("created_at", BigInteger, nullable=False),
    Column("text", String, nullable=False),
    Column("origin", String, nullable=False),
    Column("author", String, nullable=False),
    Column("note", String, nullable=False),
    Column("trusted", JSON, nullable=False),  # those of its addresses that the operator gave
)

# What each tenant's file held when it was last published, and the version that it became.
pipeline_files = Table(
    "pipeline_files",
    metadata,
    Column("tenant", String, primary_key=True),
    Column("text", String, nullable=False),
    Column("number", Integer, nullable=False),
)

secrets = Table(
    "secrets",
    metadata,
    Column("tenant", String, primary_key=True),
    Column("name", String, primary_key=True),
    Column("url", String, primary_key=True),
    Column("value", String, nullable=False),
    Column("updated_at", BigInteger, nullable=False, default=now_ms),
)
