"""Stored vectors. They are named by what was embedded, so an entry that is unchanged keeps its own."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from sqlalchemy import ColumnElement, Connection, Row, delete, exists, func, select, update

from im_service.knowledge.rows import StoredEntry, as_stored, next_revision, select_live, select_stored
from im_service.storage.schema import upsert
from im_service.storage.tables.knowledge import entries, vector_sets, vectors
from pipelines.entry import Entry
from pipelines.index.units import content_key
from pipelines.models.embedder import Embedder, Vectors

VectorSet = Row[Any]
State = Literal["live", "building"]

# This changes with the way in which entries are cut into units, and so calls for new vectors.
_RECIPE = content_key(Entry(id="", title="", text=""))[:8]
_KEYS_A_QUERY = 5000


class OtherDimensionsError(Exception):
    """The model behind a name was exchanged."""


def model_of(embedder: Embedder) -> str:
    return f"{embedder.name}/{_RECIPE}"


def find_set(connection: Connection, tenant: str, model: str, state: State = "live") -> VectorSet | None:
    return connection.execute(select(vector_sets).filter_by(tenant=tenant, model=model, state=state)).first()


def get_set(connection: Connection, set_id: int) -> VectorSet | None:
    return connection.execute(select(vector_sets).filter_by(id=set_id)).first()


def open_set(connection: Connection, tenant: str, model: str, state: State) -> None:
    statement = upsert(connection, vector_sets).values(tenant=tenant, model=model, state=state)
    connection.execute(statement.on_conflict_do_nothing())


def change_set(connection: Connection, set_id: int, /, **values: Any) -> None:
    connection.execute(update(vector_sets).filter_by(id=set_id).values(values))


def swap_in(connection: Connection, tenant: str, set_id: int) -> None:
    """Make a rebuilt set the tenant's only one."""
    next_revision(connection, tenant, "vectors")
    if (built := get_set(connection, set_id)) and built.state == "building":
        connection.execute(update(vector_sets).filter_by(tenant=tenant).values(state=None))
        change_set(connection, set_id, state="live")


def retired_sets(connection: Connection, tenant: str) -> Sequence[VectorSet]:
    return connection.execute(select(vector_sets).filter_by(tenant=tenant, state=None)).all()


def has_vector(set_id: int, up_to_revision: int | None = None) -> ColumnElement[bool]:
    found = exists().where(vectors.c.set_id == set_id, vectors.c.content_key == entries.c.content_key)
    return found if up_to_revision is None else found.where(vectors.c.revision <= up_to_revision)


def count_entries(connection: Connection, tenant: str, *conditions: ColumnElement[bool]) -> int:
    return connection.scalar(select_live(tenant, func.count()).where(*conditions)) or 0


def next_to_embed(connection: Connection, tenant: str, set_id: int, limit: int) -> Sequence[int]:
    """The latest edits first. Within an import the order is random, so that processes share the work."""
    query = select_live(tenant, entries.c.id).where(~has_vector(set_id))
    return connection.scalars(query.order_by(entries.c.updated_at.desc(), func.random()).limit(limit)).all()


def still_to_embed(connection: Connection, tenant: str, set_id: int, ids: Sequence[int]) -> list[StoredEntry]:
    query = select_stored(tenant).where(entries.c.id.in_(ids), ~has_vector(set_id))
    return as_stored(connection.execute(query.order_by(entries.c.id)))


def save_vectors(connection: Connection, tenant: str, set_id: int, matrices: Mapping[str, Vectors]) -> None:
    revision = next_revision(connection, tenant, "vectors")
    if (target := get_set(connection, set_id)) is None or target.state is None:
        return
    dimensions = next(iter(matrices.values())).shape[1]
    if target.dimensions not in (0, dimensions):
        raise OtherDimensionsError
    change_set(connection, set_id, dimensions=dimensions, revision=revision)
    rows = [
        {"content_key": key, "units": len(matrix), "matrix": matrix.astype("<f4").tobytes()}
        for key, matrix in matrices.items()
    ]
    statement = upsert(connection, vectors).values(set_id=set_id, revision=revision)
    connection.execute(statement.on_conflict_do_nothing(), rows)


def stored_keys(connection: Connection, set_id: int, after_revision: int = 0) -> Sequence[str]:
    newer = (vectors.c.set_id == set_id) & (vectors.c.revision > after_revision)
    return connection.scalars(select(vectors.c.content_key).where(newer)).all()


def load_vectors(connection: Connection, set_id: int, keys: Sequence[str]) -> Iterator[tuple[str, Vectors]]:
    query = select(vectors.c.content_key, vectors.c.units, vectors.c.matrix).filter_by(set_id=set_id)
    for start in range(0, len(keys), _KEYS_A_QUERY):
        some = query.where(vectors.c.content_key.in_(keys[start : start + _KEYS_A_QUERY]))
        for key, units, matrix in connection.execute(some):
            yield key, np.frombuffer(matrix, "<f4").reshape(units, -1)


def count_units(connection: Connection, set_id: int) -> int:
    return connection.scalar(select(func.sum(vectors.c.units)).filter_by(set_id=set_id)) or 0


def unused_keys(connection: Connection, tenant: str, set_id: int) -> list[str]:
    used = set(connection.scalars(select_live(tenant, entries.c.content_key)))
    return [key for key in stored_keys(connection, set_id) if key not in used]


def delete_vectors(connection: Connection, set_id: int, keys: Sequence[str]) -> None:
    connection.execute(delete(vectors).where(vectors.c.set_id == set_id, vectors.c.content_key.in_(keys)))


def delete_set(connection: Connection, set_id: int) -> None:
    connection.execute(delete(vector_sets).filter_by(id=set_id))
