"""What all tables share."""

from typing import Any

from sqlalchemy import BigInteger, Column, Connection, Integer, MetaData, String, Table
from sqlalchemy.dialects import postgresql, sqlite

from im_service.clock import now_ms

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_N_name)s",
    }
)

# SQLite counts up only in a column declared INTEGER, which has 64 bits there.
Id = BigInteger().with_variant(Integer, "sqlite")


def tenant_table(name: str, *columns: Any) -> Table:
    """A table whose rows have an id that is never reused, a tenant and two timestamps."""
    return Table(
        name,
        metadata,
        Column("id", Id, primary_key=True),
        Column("tenant", String, nullable=False),
        Column("created_at", BigInteger, nullable=False, default=now_ms),
        Column("updated_at", BigInteger, nullable=False, default=now_ms, onupdate=now_ms),
        *columns,
        sqlite_autoincrement=True,
    )


def upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that has `on_conflict_do_update` and `on_conflict_do_nothing` on either database."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)
