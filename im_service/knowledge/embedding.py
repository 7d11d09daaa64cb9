"""Making the vectors that entries lack. What is done is stored at once, so the work survives a restart."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, false

from im_service.knowledge import vector_sets as sets
from im_service.knowledge.mirror import Mirror
from im_service.knowledge.revisions import RevisionWatch
from im_service.knowledge.rows import read_revisions, select_live
from im_service.knowledge.vector_sets import VectorSet
from im_service.storage.database import Database
from im_service.storage.tables.knowledge import entries
from pipelines.errors import ModelUnavailableError
from pipelines.index.units import embed_entries
from pipelines.models.embedder import Embedder

OnProgress = Callable[[int, int], object]  # entries done, and to do in all

_BATCH = 64
_ROUND = 32 * _BATCH
_KEYS_A_DELETE = 200


@dataclass(frozen=True)
class Progress:
    total: int
    indexed: int  # has its vectors in SQL and, where that is used, in Qdrant
    reindexed: int | None = None  # while a reindex is under way


class Embedding:
    def __init__(self, db: Database, watch: RevisionWatch, mirror: Mirror) -> None:
        self._db = db
        self._watch = watch
        self._mirror = mirror
        self._turns: dict[tuple[str, str], asyncio.Lock] = defaultdict(asyncio.Lock)

    async def complete(self, tenant: str, embedder: Embedder, on_progress: OnProgress | None = None) -> None:
        """Returns once every entry has its vectors, and a reindex that was begun is finished."""
        model = sets.model_of(embedder)
        async with self._turns[tenant, model]:
            if await self._db.read(sets.find_set, tenant, model) is None:
                await self._db.write(sets.open_set, tenant, model, "live")
            try:
                await self._complete(tenant, embedder, "live", on_progress)
            except sets.OtherDimensionsError:
                await self.begin_reindex(tenant, embedder)
            try:
                await self._complete(tenant, embedder, "building", on_progress)
            except sets.OtherDimensionsError:
                if building := await self._db.read(sets.find_set, tenant, model, "building"):
                    await self._db.write(sets.change_set, building.id, state=None)
                raise ModelUnavailableError("The embedding model changed during a reindex.") from None
            for retired in await self._db.read(sets.retired_sets, tenant):
                await self._delete(retired.id, await self._db.read(sets.stored_keys, retired.id))
                await self._mirror.drop(tenant, retired)
                await self._db.write(sets.delete_set, retired.id)

    async def begin_reindex(self, tenant: str, embedder: Embedder) -> None:
        await self._db.write(sets.open_set, tenant, sets.model_of(embedder), "building")

    async def progress(self, tenant: str, embedder: Embedder | None) -> Progress:
        is_indexed = await self._is_indexed(tenant, embedder)

        def count(connection: Connection) -> Progress:
            building = embedder and sets.find_set(connection, tenant, sets.model_of(embedder), "building")
            return Progress(
                sets.count_entries(connection, tenant),
                sets.count_entries(connection, tenant, is_indexed),
                sets.count_entries(connection, tenant, sets.has_vector(building.id)) if building else None,
            )

        return await self._db.read(count)

    async def indexed_among(self, tenant: str, embedder: Embedder | None, ids: Sequence[int]) -> set[int]:
        is_indexed = await self._is_indexed(tenant, embedder)
        query = select_live(tenant, entries.c.id).where(entries.c.id.in_(ids), is_indexed)
        return await self._db.read(lambda connection: set(connection.scalars(query)))

    async def _is_indexed(self, tenant: str, embedder: Embedder | None) -> ColumnElement[bool]:
        live = await self._db.read(sets.find_set, tenant, sets.model_of(embedder)) if embedder else None
        return sets.has_vector(live.id, await self._mirror.reached(tenant, live)) if live else false()

    async def _complete(
        self, tenant: str, embedder: Embedder, state: sets.State, on_progress: OnProgress | None
    ) -> None:
        target = await self._db.read(sets.find_set, tenant, sets.model_of(embedder), state)
        if target is None:
            return
        unused: list[str] = []
        covered = target.filled_revision
        while covered != (revision := (await self._db.read(read_revisions, tenant)).entries):
            if not await self._fill(tenant, embedder, target, on_progress):
                return
            # An entry that takes one of these up again raises the revision, and so gets another round.
            unused += (keys := await self._db.read(sets.unused_keys, tenant, target.id))
            await self._delete(target.id, keys)
            covered = revision
        if covered != target.filled_revision:
            await self._db.write(sets.change_set, target.id, filled_revision=covered)
        await self._mirror.update(tenant, target.id, unused)
        if state == "building":
            await self._watch.write(sets.swap_in, tenant, target.id)

    async def _fill(
        self, tenant: str, embedder: Embedder, target: VectorSet, on_progress: OnProgress | None
    ) -> bool:
        """False if another process has replaced the set meanwhile."""
        done = 0
        while ids := await self._db.read(sets.next_to_embed, tenant, target.id, _ROUND):
            if not (current := await self._db.read(sets.get_set, target.id)) or current.state is None:
                return False
            total = done + await self._db.read(sets.count_entries, tenant, ~sets.has_vector(target.id))
            revision = (await self._watch.current(tenant)).entries
            for start in range(0, len(ids), _BATCH):
                if on_progress:
                    on_progress(done, total)
                await self._embed(tenant, embedder, target.id, batch := ids[start : start + _BATCH])
                done += len(batch)
                if (await self._watch.current(tenant)).entries != revision:
                    break  # an edit does not wait behind a long import
        if on_progress and done:
            on_progress(done, done)
        return True

    async def _embed(self, tenant: str, embedder: Embedder, set_id: int, ids: Sequence[int]) -> None:
        found = await self._db.read(sets.still_to_embed, tenant, set_id, ids)
        if by_key := {stored.row.content_key: stored.entry for stored in found}:
            matrices = await embed_entries(embedder, list(by_key.values()))
            await self._watch.write(
                sets.save_vectors, tenant, set_id, dict(zip(by_key, matrices, strict=True))
            )

    async def _delete(self, set_id: int, keys: Sequence[str]) -> None:
        for start in range(0, len(keys), _KEYS_A_DELETE):
            await self._db.write(sets.delete_vectors, set_id, keys[start : start + _KEYS_A_DELETE])
