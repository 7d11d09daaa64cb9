"""Exact cosine search over entries that each have several vectors."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from pipelines.models.embedder import Vectors


@dataclass(frozen=True)
class _Rows:
    """What a search sees. Writers only add past its end, or start a new table."""

    matrix: Vectors = field(default_factory=lambda: np.empty((0, 0), np.float32))
    starts: NDArray[np.intp] = field(default_factory=lambda: np.zeros(1, np.intp))  # and the last end
    is_live: NDArray[np.bool_] = field(default_factory=lambda: np.empty(0, np.bool_))
    ids: list[str] = field(default_factory=list)
    slots: dict[str, int] = field(default_factory=dict)

    def of(self, entry_id: str) -> Vectors | None:
        slot = self.slots.get(entry_id, len(self.is_live))
        return self.matrix[self.starts[slot] : self.starts[slot + 1]] if slot < len(self.is_live) else None


class VectorIndex:
    """One thread may write while others search."""

    def __init__(self) -> None:
        self._rows = _Rows()

    def __len__(self) -> int:
        return len(self._rows.slots)

    @property
    def row_count(self) -> int:
        return int(self._rows.starts[-1])

    def of(self, entry_id: str) -> Vectors | None:
        return self._rows.of(entry_id)

    def write(self, added: Mapping[str, Vectors], removed: Iterable[str] = ()) -> None:
        rows = self._rows
        is_live = rows.is_live.copy()
        for entry_id in (*removed, *added):
            if (slot := rows.slots.pop(entry_id, None)) is not None:
                is_live[slot] = False
        rows = _Rows(rows.matrix, rows.starts, is_live, rows.ids, rows.slots)
        if 2 * len(rows.slots) < len(rows.ids):
            kept = {key: vectors for key in rows.slots if (vectors := rows.of(key)) is not None}
            rows, added = _Rows(), {**kept, **added}
        self._rows = _extended(rows, added) if added else rows

    def nearest(self, query: Vectors, top_k: int) -> list[str]:
        """Ids of the entries whose best vector is nearest, in no order."""
        rows = self._rows
        if not rows.is_live.any():
            return []
        best = np.maximum.reduceat(rows.matrix[: rows.starts[-1]] @ query, rows.starts[:-1])
        best[~rows.is_live] = -np.inf
        slots = np.argpartition(-best, top_k)[:top_k] if top_k < len(best) else range(len(best))
        return [rows.ids[slot] for slot in slots if rows.is_live[slot]]


def _extended(rows: _Rows, added: Mapping[str, Vectors]) -> _Rows:
    used = rows.starts[-1]
    ends = used + np.cumsum([len(vectors) for vectors in added.values()])
    matrix = rows.matrix
    if ends[-1] > len(matrix):
        # Pages that are never written cost no memory, so room to grow is free.
        matrix = np.empty((2 * ends[-1], next(iter(added.values())).shape[1]), np.float32)
        if used:
            matrix[:used] = rows.matrix[:used]
    np.concatenate(list(added.values()), out=matrix[used : ends[-1]])
    rows.slots.update({entry_id: len(rows.ids) + offset for offset, entry_id in enumerate(added)})
    rows.ids.extend(added)
    is_live = np.concatenate([rows.is_live, np.ones(len(added), np.bool_)])
    return _Rows(matrix, np.concatenate([rows.starts, ends]), is_live, rows.ids, rows.slots)
