"""An entry as SQL holds it, and the revisions by which indexes learn of changes."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, and_, bindparam, select, update

from im_service.storage.schema import upsert
from im_service.storage.tables.knowledge import documents, entries, entry_ids, revisions
from pipelines.entry import Entry


class EntryRow(NamedTuple):
    """The columns of `entries`, apart from its document."""

    id: int
    version: int
    created_at: int
    updated_at: int
    content_key: str
    own_id: str
    file_title: str
    occurrence: int
    position: int
    kind: Literal["faq", "passage"]
    location: str
    title: str
    text: str
    similar_questions: tuple[str, ...]
    tags: tuple[str, ...]
    enabled: bool
    sort: int | None
    file_questions: tuple[str, ...]
    file_tags: tuple[str, ...]
    file_enabled: bool

    def as_entry(self, document: str = "") -> Entry:
        return Entry(
            id=str(self.id),
            title=self.title,
            text=self.text,
            kind=self.kind,
            similar_questions=self.similar_questions,
            tags=self.tags,
            source=document,
            location=self.location,
        )


class StoredEntry(NamedTuple):
    row: EntryRow
    document: str  # empty for an entry that staff wrote

    @property
    def id(self) -> int:
        return self.row.id

    @property
    def entry(self) -> Entry:
        return self.row.as_entry(self.document)

    @property
    def key(self) -> str:
        """The same wherever and however often the file is imported."""
        key = self.row.own_id or f"{self.document}#{self.row.file_title}"
        return f"{key}~{self.row.occurrence + 1}" if self.row.occurrence else key


class Revisions(NamedTuple):
    entries: int = 0
    vectors: int = 0


ROW_COLUMNS = [entries.c[name] for name in EntryRow._fields]
WITH_DOCUMENTS = entries.join(documents, entries.c.document_id == documents.c.id)
IS_SERVED = and_(entries.c.enabled, documents.c.enabled)

_REVISIONS = select(revisions.c.entries, revisions.c.vectors).where(revisions.c.tenant == bindparam("tenant"))


def is_live(tenant: Any) -> ColumnElement[bool]:
    return and_(documents.c.tenant == tenant, documents.c.live.is_(True))


def select_live(tenant: Any, *columns: Any) -> Select[Any]:
    """From the tenant's entries, without those of an import that is under way or was replaced."""
    return select(*columns).select_from(WITH_DOCUMENTS).where(is_live(tenant))


def select_stored(tenant: Any) -> Select[Any]:
    return select_live(tenant, *ROW_COLUMNS, documents.c.name)


def as_stored(rows: Iterable[Sequence[Any]]) -> list[StoredEntry]:
    return [StoredEntry(EntryRow._make(row[:-1]), row[-1]) for row in rows]


def read_revisions(connection: Connection, tenant: str) -> Revisions:
    return Revisions(*connection.execute(_REVISIONS, {"tenant": tenant}).first() or ())


def next_revision(connection: Connection, tenant: str, of: Literal["entries", "vectors"]) -> int:
    """Call it first in a write: the row's lock makes a tenant's changes commit in order."""
    first = upsert(connection, revisions).values({"tenant": tenant, "entries": 0, "vectors": 0, of: 1})
    raised = first.on_conflict_do_update(index_elements=["tenant"], set_={of: revisions.c[of] + 1})
    return int(connection.execute(raised.returning(revisions.c[of])).scalar_one())


def reserve_ids(connection: Connection, count: int) -> range:
    statement = update(entry_ids).values(last=entry_ids.c.last + count).returning(entry_ids.c.last)
    last = connection.execute(statement).scalar_one()
    return range(last - count + 1, last + 1)
