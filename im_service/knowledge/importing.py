"""Storing parsed files: hidden rows in short transactions, then one that makes them all live."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, insert, select, update

from im_service.clock import now_ms
from im_service.errors import InvalidError
from im_service.knowledge.documents import RETIRED, live_document
from im_service.knowledge.files import ParsedFile
from im_service.knowledge.merging import NO_ID, Merge, merge
from im_service.knowledge.revisions import RevisionWatch
from im_service.knowledge.rows import ROW_COLUMNS, EntryRow, is_live, next_revision, reserve_ids
from im_service.storage.database import Database
from im_service.storage.tables.knowledge import documents, entries

_ROWS_A_WRITE = 500
_ATTEMPTS = 5
_ABANDONED_AFTER_MS = 6 * 3600 * 1000
_TITLES_SHOWN = 20


@dataclass(frozen=True)
class Report:
    """What an import did, or would do, to one document. Only the first few titles are listed."""

    document: str
    entries: int
    added: int
    changed: int
    removed: int
    changed_titles: list[str]
    removed_titles: list[str]
    notes: list[str]


@dataclass
class _Plan:
    file: ParsedFile
    replaces: Row[Any] | None
    merge: Merge
    is_needed: bool
    document_id: int = 0

    def report(self) -> Report:
        merge, notes = self.merge, self.file.notes
        if self.replaces and self.is_needed and self.replaces.origin not in ("", self.file.origin):
            notes = [*notes, "It replaces a document of the same name that came from another place."]
        if self.replaces and not self.replaces.enabled:
            notes = [*notes, "The document is disabled, and stays so until it is enabled."]
        return Report(
            document=self.file.name,
            entries=len(merge.rows),
            added=len(merge.added),
            changed=len(merge.changed),
            removed=len(merge.removed),
            changed_titles=merge.changed[:_TITLES_SHOWN],
            removed_titles=merge.removed[:_TITLES_SHOWN],
            notes=notes,
        )


class _OvertakenError(Exception):
    """Someone changed a document while its next edition was being written."""


class Importer:
    def __init__(self, db: Database, watch: RevisionWatch) -> None:
        self._db = db
        self._watch = watch

    async def origins(self, tenant: str) -> dict[str, str]:
        query = select(documents.c.origin, documents.c.name).where(is_live(tenant))
        return await self._db.read(lambda connection: {row[0]: row[1] for row in connection.execute(query)})

    async def preview(self, tenant: str, file: ParsedFile) -> Report:
        return (await self._db.read(_plan, tenant, file)).report()

    async def store(self, tenant: str, files: Sequence[ParsedFile]) -> list[Report]:
        for _ in range(_ATTEMPTS):
            plans = [await self._db.read(_plan, tenant, file) for file in files]
            try:
                if needed := [plan for plan in plans if plan.is_needed]:
                    await self._write(tenant, needed)
            except _OvertakenError:
                continue
            return [plan.report() for plan in plans]
        raise InvalidError("The document keeps being edited while it is imported. Try again in a moment.")

    async def _write(self, tenant: str, plans: list[_Plan]) -> None:
        try:
            for plan in plans:
                plan.document_id = await self._db.write(_open_edition, tenant, plan)
                for start in range(0, len(plan.merge.rows), _ROWS_A_WRITE):
                    rows = plan.merge.rows[start : start + _ROWS_A_WRITE]
                    await self._db.write(_insert_rows, plan.document_id, rows)
            await self._watch.write(_publish, tenant, plans)
        except BaseException:
            await asyncio.shield(self._db.write(_abandon, plans))
            raise


def _plan(connection: Connection, tenant: str, file: ParsedFile) -> _Plan:
    before: list[EntryRow] = []
    if live := live_document(connection, tenant, file.name):
        query = select(*ROW_COLUMNS).where(entries.c.document_id == live.id).order_by(entries.c.position)
        before = list(map(EntryRow._make, connection.execute(query)))
    merged = merge(before, file.drafts, now_ms())
    return _Plan(file, live, merged, is_needed=merged.rows != before)


def _open_edition(connection: Connection, tenant: str, plan: _Plan) -> int:
    statement = insert(documents).values(
        tenant=tenant,
        name=plan.file.name,
        origin=plan.file.origin,
        expires_at=now_ms() + _ABANDONED_AFTER_MS,
        enabled=plan.replaces.enabled if plan.replaces else True,
        revision=0,
        size=len(plan.merge.rows),
    )
    return int(connection.execute(statement.returning(documents.c.id)).scalar_one())


def _insert_rows(connection: Connection, document_id: int, rows: list[EntryRow]) -> None:
    ids = iter(reserve_ids(connection, sum(row.id == NO_ID for row in rows)))
    values = [row._asdict() | {"document_id": document_id, "id": row.id or next(ids)} for row in rows]
    connection.execute(insert(entries), values)


def _publish(connection: Connection, tenant: str, plans: list[_Plan]) -> None:
    revision = next_revision(connection, tenant, "entries")
    for plan in plans:
        if live_document(connection, tenant, plan.file.name) != plan.replaces:
            raise _OvertakenError
        if plan.replaces:
            connection.execute(update(documents).where(documents.c.id == plan.replaces.id).values(RETIRED))
        unswept = update(documents).where(documents.c.id == plan.document_id, documents.c.expires_at > 0)
        if not connection.execute(unswept.values(live=True, expires_at=None, revision=revision)).rowcount:
            raise _OvertakenError


def _abandon(connection: Connection, plans: list[_Plan]) -> None:
    hidden = documents.c.id.in_([plan.document_id for plan in plans]) & documents.c.live.is_(None)
    connection.execute(update(documents).where(hidden).values(RETIRED))
