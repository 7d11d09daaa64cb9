"""Tenants, and the identities that Replydesk itself issues."""

from sqlalchemy import JSON, BigInteger, Column, Integer, String, Table, UniqueConstraint

from im_service.clock import now_ms
from im_service.storage.schema import metadata, tenant_table

tenants = Table(
    "tenants",
    metadata,
    Column("name", String, primary_key=True),
    Column("created_at", BigInteger, nullable=False, default=now_ms),
    Column("jwt_secret", String, nullable=False),
    Column("options", JSON, nullable=False),
)

# A shop's own users keep the shop's ids, which are positive, and need no row here. Everyone else
# goes by the negative of their row's id, so the two kinds never collide.
identities = tenant_table(
    "identities",
    Column("source", String, nullable=False),  # "guest", "account" or a channel
    Column("external_id", String, nullable=False),  # an account's user name
    Column("linked_user_id", BigInteger),  # the customer that the shop says this is
    Column("role", String),
    Column("password_hash", String),
    Column("link_hash", String),  # of the one-time sign-in link
    Column("link_expires_at", BigInteger),
    Column("token_version", Integer, nullable=False, default=0),  # raised to revoke tokens
    UniqueConstraint("tenant", "source", "external_id"),
)
