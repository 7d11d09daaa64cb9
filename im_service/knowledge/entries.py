"""Single entries, as staff list and edit them."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field, StringConstraints
from sqlalchemy import (
    Connection,
    Select,
    String,
    bindparam,
    delete,
    func,
    insert,
    or_,
    select,
    type_coerce,
    update,
)

from im_service.clock import now_ms
from im_service.errors import InvalidError, NotFoundError
from im_service.knowledge.documents import live_document
from im_service.knowledge.merging import new_row
from im_service.knowledge.revisions import RevisionWatch
from im_service.knowledge.rows import (
    IS_SERVED,
    ROW_COLUMNS,
    EntryRow,
    StoredEntry,
    as_stored,
    is_live,
    next_revision,
    reserve_ids,
    select_live,
    select_stored,
)
from im_service.storage.database import Database
from im_service.storage.tables.knowledge import documents, entries
from pipelines.entry import Entry
from pipelines.index.units import content_key
from pipelines.readers.draft import Draft
from pipelines.readers.text import clean, one_line


def _lines(items: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, items)))


_MOST_LINES = 2000
_Line = Annotated[str, StringConstraints(max_length=1000), AfterValidator(one_line)]
_Lines = Annotated[tuple[_Line, ...], Field(max_length=_MOST_LINES), AfterValidator(_lines)]

_SERVED = select_stored(bindparam("tenant")).where(IS_SERVED, entries.c.id.in_(bindparam("ids")))


class EntryFields(BaseModel):
    """What staff may write. None leaves a field as it is."""

    title: _Line | None = None
    text: Annotated[str, StringConstraints(max_length=100_000), AfterValidator(clean)] | None = None
    similar_questions: _Lines | None = None
    tags: _Lines | None = None
    enabled: bool | None = None
    sort: Annotated[int, Field(ge=-(2**53), le=2**53)] | None = None


class Entries:
    def __init__(self, db: Database, watch: RevisionWatch) -> None:
        self._db = db
        self._watch = watch

    async def get(self, tenant: str, entry_id: int) -> StoredEntry:
        return await self._db.read(_get, tenant, entry_id)

    async def all(self, tenant: str, document: str | None = None) -> list[StoredEntry]:
        """In the order of their files, disabled ones included."""
        query = _in_file_order(select_stored(tenant), document)
        return await self._db.read(lambda connection: as_stored(connection.execute(query)))

    async def served(self, tenant: str) -> list[StoredEntry]:
        query = _in_file_order(select_stored(tenant).where(IS_SERVED), None)
        return await self._db.read(lambda connection: as_stored(connection.execute(query)))

    async def questions(self, tenant: str, document: str | None = None) -> list[EntryRow]:
        """The entries that an export holds. Those of a disabled document count as disabled."""

        def read(connection: Connection) -> list[EntryRow]:
            if document and live_document(connection, tenant, document) is None:
                raise NotFoundError(f"There is no document {document!r}.")
            columns = [IS_SERVED if column is entries.c.enabled else column for column in ROW_COLUMNS]
            query = _in_file_order(select_live(tenant, *columns), document).where(entries.c.kind == "faq")
            return list(map(EntryRow._make, connection.execute(query)))

        return await self._db.read(read)

    async def page(
        self, tenant: str, *, keyword: str = "", document: str | None = None, offset: int = 0, limit: int = 20
    ) -> tuple[list[StoredEntry], int]:
        """Some entries, and how many there are in all."""
        filters = [] if document is None else [documents.c.name == document]
        if keyword := clean(keyword):
            searched = (entries.c.title, entries.c.text, entries.c.tags, entries.c.similar_questions)
            filters.append(
                or_(*(type_coerce(c, String).icontains(keyword, autoescape=True) for c in searched))
            )
        order = (func.coalesce(entries.c.sort, entries.c.position), entries.c.id.desc())
        ids = select_live(tenant, entries.c.id).where(*filters).order_by(*order).offset(offset).limit(limit)

        def read(connection: Connection) -> tuple[list[StoredEntry], int]:
            listed = select_stored(tenant).where(entries.c.id.in_(connection.scalars(ids).all()))
            total = connection.scalar(select_live(tenant, func.count()).where(*filters))
            return as_stored(connection.execute(listed.order_by(*order))), total or 0

        return await self._db.read(read)

    async def create(self, tenant: str, fields: EntryFields) -> StoredEntry:
        return await self._watch.write(_create, tenant, fields)

    async def update(self, tenant: str, entry_id: int, fields: EntryFields) -> StoredEntry:
        return await self._watch.write(_update, tenant, entry_id, fields)

    async def add_questions(self, tenant: str, entry_id: int, questions: Sequence[str]) -> StoredEntry:
        def add(connection: Connection, tenant: str) -> StoredEntry:
            next_revision(connection, tenant, "entries")  # which also makes other editors wait
            row = _get(connection, tenant, entry_id).row
            known = (*row.similar_questions, *(question for question in questions if question != row.title))
            if len(set(known)) > _MOST_LINES:
                raise InvalidError(f"An entry has at most {_MOST_LINES:,} similar questions.")
            return _update(connection, tenant, entry_id, EntryFields(similar_questions=_lines(known)))

        return await self._watch.write(add, tenant)

    async def delete(self, tenant: str, entry_id: int) -> None:
        await self._watch.write(_delete, tenant, entry_id)


def are_served(connection: Connection, tenant: str, used: Sequence[Entry]) -> bool:
    """Whether each of these is still stored, enabled and worded so."""
    ids = [int(entry.id) for entry in used]
    found = as_stored(connection.execute(_SERVED, {"tenant": tenant, "ids": ids}))
    served = {(str(stored.id), stored.row.title, stored.row.text) for stored in found}
    return all((entry.id, entry.title, entry.text) in served for entry in used)


def _in_file_order(query: Select[Any], document: str | None) -> Select[Any]:
    query = query.order_by(documents.c.name, entries.c.position, entries.c.id)
    return query if document is None else query.where(documents.c.name == document)


def _get(connection: Connection, tenant: str, entry_id: int) -> StoredEntry:
    query = select_stored(tenant).where(entries.c.id == entry_id)
    if not 0 < entry_id < 2**63 or not (found := as_stored(connection.execute(query))):
        raise NotFoundError(f"There is no entry {entry_id}.")
    return found[0]


def _create(connection: Connection, tenant: str, fields: EntryFields) -> StoredEntry:
    revision = next_revision(connection, tenant, "entries")
    if live_document(connection, tenant, "") is None:
        blank = {"name": "", "origin": "", "live": True, "enabled": True, "revision": 0, "size": 0}
        connection.execute(insert(documents).values(tenant=tenant, **blank))
    document_id = _touch(connection, tenant, "", revision, grown_by=1)
    title = fields.title or ""
    namesakes = (entries.c.document_id == document_id) & (entries.c.file_title == title)
    occurrence = connection.scalar(select(func.max(entries.c.occurrence) + 1).where(namesakes)) or 0
    row = new_row(Draft("faq", title, ""), now_ms(), occurrence=occurrence)
    values = _edited(StoredEntry(row._replace(id=reserve_ids(connection, 1)[0]), ""), fields)
    connection.execute(insert(entries).values(document_id=document_id, **values))
    return _get(connection, tenant, values["id"])


def _update(connection: Connection, tenant: str, entry_id: int, fields: EntryFields) -> StoredEntry:
    revision = next_revision(connection, tenant, "entries")
    stored = _get(connection, tenant, entry_id)
    document_id = _touch(connection, tenant, stored.document, revision)
    this = (entries.c.document_id == document_id) & (entries.c.id == entry_id)
    connection.execute(update(entries).where(this).values(_edited(stored, fields)))
    return _get(connection, tenant, entry_id)


def _delete(connection: Connection, tenant: str, entry_id: int) -> None:
    revision = next_revision(connection, tenant, "entries")
    document_id = _touch(
        connection, tenant, _get(connection, tenant, entry_id).document, revision, grown_by=-1
    )
    connection.execute(delete(entries).where(entries.c.document_id == document_id, entries.c.id == entry_id))


def _edited(stored: StoredEntry, fields: EntryFields) -> dict[str, Any]:
    row = stored.row._replace(**fields.model_dump(exclude_none=True))
    if not row.title or not row.text:
        raise InvalidError("An entry needs a title and content.")
    changes = {"version": row.version + 1, "updated_at": now_ms(), "content_key": content_key(row.as_entry())}
    return row._asdict() | changes


def _touch(connection: Connection, tenant: str, name: str, revision: int, grown_by: int = 0) -> int:
    statement = update(documents).where(is_live(tenant), documents.c.name == name)
    statement = statement.values(revision=revision, size=documents.c.size + grown_by)
    return int(connection.execute(statement.returning(documents.c.id)).scalar_one())
