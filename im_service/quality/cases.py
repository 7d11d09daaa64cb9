"""A tenant's stored test cases."""

from collections.abc import Sequence

from sqlalchemy import Connection

from evaluation.case_files import WrittenCase
from im_service.errors import InvalidError
from im_service.storage.rows import Rows
from im_service.storage.schema import upsert
from im_service.storage.tables.quality import cases

MOST_CASES = 5000  # each is run twice for every publication
_ROWS = Rows(cases, "test case", order_by="id", most=MOST_CASES)

remove = _ROWS.remove


def stored(connection: Connection, tenant: str) -> dict[int, WrittenCase]:
    return {row.id: WrittenCase.model_validate(row.written) for row in _ROWS.all(connection, tenant)}


def require_room(connection: Connection, tenant: str, new: Sequence[WrittenCase]) -> None:
    if len({row.key for row in _ROWS.all(connection, tenant)} | {case.key for case in new}) > MOST_CASES:
        raise InvalidError(f"A tenant keeps at most {MOST_CASES:,} test cases; remove some first.")


def store(connection: Connection, tenant: str, new: Sequence[WrittenCase]) -> None:
    """A case replaces the one with the same question and history."""
    require_room(connection, tenant, new)
    insert = upsert(connection, cases)
    replacing = insert.on_conflict_do_update(
        index_elements=["tenant", "key"], set_={"written": insert.excluded.written}
    )
    for case in new:
        connection.execute(
            replacing, {"tenant": tenant, "key": case.key, "written": case.model_dump(exclude_defaults=True)}
        )
