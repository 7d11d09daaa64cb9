"""One tenant's index in memory, and how it catches up with SQL."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select

from im_service.knowledge import vector_sets as sets
from im_service.knowledge.rows import IS_SERVED, Revisions, as_stored, is_live, read_revisions, select_stored
from im_service.knowledge.vector_sets import VectorSet
from im_service.storage.tables.knowledge import documents, entries
from pipelines.index.knowledge import KnowledgeIndex
from pipelines.models.embedder import Embedder, Vectors

_BATCH = 5000


class _Held(NamedTuple):
    """What the index has of a document."""

    revision: int
    versions: dict[int, int]  # by entry id


class Replica:
    """`catch_up` blocks, and runs in one thread at a time. The index can be searched meanwhile."""

    def __init__(self, tenant: str, embedder: Embedder | None) -> None:
        self.index = KnowledgeIndex(embedder.name if embedder else None)
        self.revisions = Revisions(-1, -1)
        self.vector_set: VectorSet | None = None
        self._tenant = tenant
        self._model = sets.model_of(embedder) if embedder else None
        self._documents: dict[int, _Held] = {}
        self._key_of: dict[str, str] = {}
        self._ids_of: dict[str, set[str]] = {}

    def ids_with(self, content_key: str) -> tuple[str, ...]:
        return tuple(self._ids_of.get(content_key, ()))

    def catch_up(self, connection: Connection, on_size: Callable[[int], object]) -> bool:
        """False if a reindex has replaced the vectors, which calls for a new replica.

        `on_size` is told early how many entries and vectors there are to load.
        """
        revisions = read_revisions(connection, self._tenant)
        vector_set = sets.find_set(connection, self._tenant, self._model) if self._model else None
        if self.vector_set and (vector_set is None or vector_set.id != self.vector_set.id):
            return False
        held = self._documents if revisions.entries == self.revisions.entries else self._read_held(connection)
        before, after = _versions_only_in(self._documents, held), _versions_only_in(held, self._documents)
        changed = [entry_id for entry_id, version in after.items() if before.get(entry_id) != version]
        seen = self.vector_set.revision if self.vector_set else 0
        new_keys = sets.stored_keys(connection, vector_set.id, seen) if vector_set and self._ids_of else []
        on_size(max(len(changed), len(new_keys)))

        if removed := [str(entry_id) for entry_id in before if entry_id not in after]:
            self.index.apply(removed=removed)
            for entry_id in removed:
                self._forget(entry_id)
        new_keys = [key for key in new_keys if key in self._ids_of]
        for start in range(0, len(new_keys), _BATCH):
            self.index.apply(vectors=self._vectors(connection, vector_set, new_keys[start : start + _BATCH]))
        for start in range(0, len(changed), _BATCH):
            self._load(connection, vector_set, changed[start : start + _BATCH])
        self._documents, self.vector_set, self.revisions = held, vector_set, revisions
        return True

    def _read_held(self, connection: Connection) -> dict[int, _Held]:
        held = {}
        live = select(documents.c.id, documents.c.revision).where(is_live(self._tenant))
        served = select(entries.c.id, entries.c.version).where(
            entries.c.document_id == documents.c.id, IS_SERVED
        )
        for document_id, revision in connection.execute(live).all():
            if (known := self._documents.get(document_id)) is None or known.revision != revision:
                rows = connection.execute(served.where(documents.c.id == document_id))
                known = _Held(revision, dict(rows.all()))
            held[document_id] = known
        return held

    def _load(self, connection: Connection, vector_set: VectorSet | None, ids: Sequence[int]) -> None:
        found = as_stored(connection.execute(select_stored(self._tenant).where(entries.c.id.in_(ids))))
        loaded = [stored.entry for stored in found]
        keys = [stored.row.content_key for stored in found] if self._model else []
        for entry, key in zip(loaded, keys, strict=False):
            self._forget(entry.id)
            self._key_of[entry.id] = key
            self._ids_of.setdefault(key, set()).add(entry.id)
        self.index.apply(entries=loaded, vectors=self._vectors(connection, vector_set, keys))

    def _forget(self, entry_id: str) -> None:
        if key := self._key_of.pop(entry_id, None):
            self._ids_of[key].remove(entry_id)
            if not self._ids_of[key]:
                del self._ids_of[key]

    def _vectors(
        self, connection: Connection, vector_set: VectorSet | None, keys: Sequence[str]
    ) -> dict[str, Vectors]:
        found = sets.load_vectors(connection, vector_set.id, keys) if vector_set else ()
        return {entry_id: matrix for key, matrix in found for entry_id in self.ids_with(key)}


def _versions_only_in(these: dict[int, _Held], others: dict[int, _Held]) -> dict[int, int]:
    versions: dict[int, int] = {}
    for document_id, held in these.items():
        if others.get(document_id) is not held:
            versions.update(held.versions)
    return versions
