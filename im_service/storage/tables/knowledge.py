"""Knowledge, its vectors and the product catalogue."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Index,
    Integer,
    LargeBinary,
    String,
    Table,
    TypeDecorator,
    UniqueConstraint,
)

from im_service.storage.schema import metadata, tenant_table


class Lines(TypeDecorator[tuple[str, ...]]):
    """One-line texts. Unlike JSON, they can be searched with LIKE and load at no cost."""

    impl = String
    cache_ok = True

    def process_bind_param(self, value: tuple[str, ...] | None, dialect: Dialect) -> str:
        return "\n".join(value or ())

    def process_result_value(self, value: Any, dialect: Dialect) -> tuple[str, ...]:
        return tuple(value.split("\n")) if value else ()


# Indexes compare these with the numbers that they have caught up to.
revisions = Table(
    "knowledge_revisions",
    metadata,
    Column("tenant", String, primary_key=True),
    Column("entries", BigInteger, nullable=False),
    Column("vectors", BigInteger, nullable=False),
)

# One row. An entry keeps its id from one edition of its document to the next, so no key can count them.
entry_ids = Table("entry_ids", metadata, Column("last", BigInteger, nullable=False))

# A row for each edition. Entries written by staff belong to the document whose name is empty.
documents = tenant_table(
    "documents",
    Column("name", String, nullable=False),
    Column("live", Boolean),  # true, or null while it is being written and after it was replaced
    Column("expires_at", BigInteger),  # when an edition that is not live may be deleted
    Column("enabled", Boolean, nullable=False),
    Column("revision", BigInteger, nullable=False),  # the tenant's, when this last changed
    Column("size", Integer, nullable=False),  # in entries
    Column("origin", String, nullable=False),  # the file's full path, unless it was uploaded
    UniqueConstraint("tenant", "live", "name"),
)

entries = Table(
    "entries",
    metadata,
    Column("document_id", BigInteger, primary_key=True),
    Column("id", BigInteger, primary_key=True),
    Column("version", Integer, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("updated_at", BigInteger, nullable=False),
    Column("content_key", String, nullable=False),  # names its vectors
    Column("own_id", String, nullable=False),  # from the sheet's id column
    Column("file_title", String, nullable=False),
    Column("occurrence", Integer, nullable=False),  # tells apart the entries that share the two above
    Column("position", Integer, nullable=False),
    Column("kind", String, nullable=False),
    Column("location", String, nullable=False),
    Column("title", String, nullable=False),
    Column("text", String, nullable=False),
    Column("similar_questions", Lines, nullable=False),
    Column("tags", Lines, nullable=False),
    Column("enabled", Boolean, nullable=False),
    Column("sort", BigInteger),  # null: by position
    # As last imported. What differs from these is the staff's, and outlasts the next import.
    Column("file_questions", Lines, nullable=False),
    Column("file_tags", Lines, nullable=False),
    Column("file_enabled", Boolean, nullable=False),
    Index(None, "id"),
)

# The vectors of one model. A reindex fills a second set, which then takes the place of the first.
vector_sets = tenant_table(
    "vector_sets",
    Column("model", String, nullable=False),
    Column("state", String),  # "live" or "building"; null once replaced
    Column("dimensions", Integer, nullable=False, default=0),
    Column("revision", BigInteger, nullable=False, default=0),  # of its newest vectors
    Column("filled_revision", BigInteger, nullable=False, default=0),  # of the entries that it last covered
    Column("mirror", String, nullable=False, default=""),  # the Qdrant collection that has a copy
    Column("mirrored_revision", BigInteger, nullable=False, default=0),
    UniqueConstraint("tenant", "model", "state"),
)

vectors = Table(
    "vectors",
    metadata,
    Column("set_id", BigInteger, primary_key=True),
    Column("content_key", String, primary_key=True),
    Column("revision", BigInteger, nullable=False),
    Column("units", Integer, nullable=False),
    Column("matrix", LargeBinary, nullable=False),  # little-endian float32, a row for each unit
    Index(None, "set_id", "revision"),
)

# A catalogue is only ever replaced and loaded whole, so it is one value.
catalogs = Table(
    "catalogs",
    metadata,
    Column("tenant", String, primary_key=True),
    Column("revision", BigInteger, nullable=False, default=0),
    Column("file_name", String, nullable=False, default=""),
    Column("url", String, nullable=False, default=""),
    Column("currency", String, nullable=False, default=""),
    Column("every_minutes", BigInteger, nullable=False, default=0),
    Column("next_sync_at", BigInteger),
    Column("loaded_at", BigInteger, nullable=False, default=0),
    Column("error", String, nullable=False, default=""),
    Column("products", LargeBinary, nullable=False, default=b""),  # compressed JSON
)
