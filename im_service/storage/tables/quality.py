"""Test cases, the gaps that have been dealt with, and the judge's verdicts."""

from sqlalchemy import JSON, Column, Float, String, UniqueConstraint

from im_service.storage.schema import tenant_table

cases = tenant_table(
    "cases",
    Column("key", String, nullable=False),
    Column("written", JSON, nullable=False),
    UniqueConstraint("tenant", "key"),
)

# These two hold hashes and no shopper's words.
reviewed_gaps = tenant_table(
    "reviewed_gaps", Column("key", String, nullable=False), UniqueConstraint("tenant", "key")
)

verdicts = tenant_table(
    "verdicts",
    Column("key", String, nullable=False),
    Column("faithfulness", Float, nullable=False),
    Column("relevance", Float, nullable=False),
    UniqueConstraint("tenant", "key"),
)
