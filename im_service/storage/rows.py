"""Adding, changing and removing one tenant's rows in a plain table."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, delete, func, insert, select, update
from sqlalchemy.exc import IntegrityError

from im_service.errors import InvalidError, NotFoundError


class Rows:
    def __init__(self, table: Table, noun: str, *, order_by: str, most: int) -> None:
        self._table = table
        self._noun = noun
        self._order = (table.c[order_by], table.c.id)
        self._most = most

    def all(self, connection: Connection, tenant: str) -> Sequence[Row[Any]]:
        return connection.execute(select(self._table).filter_by(tenant=tenant).order_by(*self._order)).all()

    def get(self, connection: Connection, tenant: str, row_id: int) -> Row[Any]:
        if (row := connection.execute(select(self._table).where(self._is(tenant, row_id))).first()) is None:
            raise NotFoundError(f"There is no such {self._noun}.")
        return row

    def add(self, connection: Connection, tenant: str, values: Mapping[str, Any]) -> Row[Any]:
        if (
            connection.execute(select(func.count()).where(self._table.c.tenant == tenant)).scalar_one()
            >= self._most
        ):
            raise InvalidError(f"There is room for {self._most} of these; remove one first.")
        return self._write(connection, insert(self._table).values(tenant=tenant, **values))

    def change(self, connection: Connection, tenant: str, row_id: int, values: Mapping[str, Any]) -> Row[Any]:
        self.get(connection, tenant, row_id)
        return self._write(connection, update(self._table).where(self._is(tenant, row_id)).values(**values))

    def remove(self, connection: Connection, tenant: str, row_id: int) -> None:
        self.get(connection, tenant, row_id)
        connection.execute(delete(self._table).where(self._is(tenant, row_id)))

    def _is(self, tenant: str, row_id: int) -> ColumnElement[bool]:
        return (self._table.c.tenant == tenant) & (self._table.c.id == row_id)

    def _write(self, connection: Connection, statement: Any) -> Row[Any]:
        try:
            return connection.execute(statement.returning(self._table)).one()
        except IntegrityError as error:
            raise InvalidError(f"Such a {self._noun} exists already.") from error
