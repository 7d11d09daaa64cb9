"""Imported files, as wholes."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, delete, select, update

from im_service.clock import now_ms
from im_service.errors import NotFoundError
from im_service.knowledge.revisions import RevisionWatch
from im_service.knowledge.rows import is_live, next_revision
from im_service.storage.database import Database
from im_service.storage.tables.knowledge import documents, entries

RETIRED = {"live": None, "expires_at": 0}
_ROWS_A_DELETE = 1000


@dataclass(frozen=True)
class Document:
    name: str
    entries: int
    enabled: bool
    imported_at: int


class Documents:
    def __init__(self, db: Database, watch: RevisionWatch) -> None:
        self._db = db
        self._watch = watch

    async def all(self, tenant: str) -> list[Document]:
        query = select(documents.c.name, documents.c.size, documents.c.enabled, documents.c.created_at)
        query = query.where(is_live(tenant), documents.c.name != "").order_by(documents.c.name)
        return await self._db.read(lambda connection: [Document(*row) for row in connection.execute(query)])

    async def sizes(self, tenant: str, names: set[str]) -> dict[str, int]:
        query = select(documents.c.name, documents.c.size).where(is_live(tenant), documents.c.name.in_(names))
        return await self._db.read(lambda connection: dict(connection.execute(query).all()))

    async def set_enabled(self, tenant: str, name: str, enabled: bool) -> None:
        await self._watch.write(_change, tenant, name, {"enabled": enabled})

    async def remove(self, tenant: str, name: str) -> None:
        await self._watch.write(_change, tenant, name, RETIRED)

    async def sweep(self, tenant: str) -> None:
        """Delete replaced editions, and those that an import abandoned, in short transactions."""
        query = select(documents.c.id).where(documents.c.tenant == tenant, documents.c.expires_at < now_ms())
        for document_id in await self._db.read(lambda connection: connection.scalars(query).all()):
            while await self._db.write(_delete_some, document_id):
                pass


def live_document(connection: Connection, tenant: str, name: str) -> Row[Any] | None:
    return connection.execute(select(documents).where(is_live(tenant), documents.c.name == name)).first()


def _change(connection: Connection, tenant: str, name: str, values: dict[str, Any]) -> None:
    revision = next_revision(connection, tenant, "entries")
    statement = update(documents).where(is_live(tenant), documents.c.name == name)
    if not name or not connection.execute(statement.values(**values, revision=revision)).rowcount:
        raise NotFoundError(f"There is no document {name!r}.")


def _delete_some(connection: Connection, document_id: int) -> bool:
    expired = (documents.c.id == document_id) & (documents.c.expires_at < now_ms())
    if not connection.execute(update(documents).where(expired).values(RETIRED)).rowcount:
        return False
    belongs = entries.c.document_id == document_id
    some = select(entries.c.id).where(belongs).limit(_ROWS_A_DELETE)
    if connection.execute(delete(entries).where(belongs, entries.c.id.in_(some))).rowcount:
        return True
    connection.execute(delete(documents).where(documents.c.id == document_id))
    return False
