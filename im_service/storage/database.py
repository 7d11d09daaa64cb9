"""Transactions, run off the event loop, on SQLite or PostgreSQL.

A transaction is a plain function whose first argument is the connection. A read sees one snapshot.
A write is durable when it returns, and leaves nothing behind when it raises.
"""

import asyncio
import json
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError, DatabaseError

from im_service.errors import InvalidError
from im_service.storage.migrate import is_current, upgrade
from im_service.storage.writer import BatchingWriter

P = ParamSpec("P")
T = TypeVar("T")

SQLITE_FILE = "replydesk.db"
_THREADS = 6
_to_json = partial(json.dumps, ensure_ascii=False, separators=(",", ":"))


def lock(connection: Connection, name: str) -> None:
    """Make write transactions that name the same lock take turns, as all of them do on SQLite."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(func.hashtextextended(name, 0))))


@contextmanager
def sole_use(url: str | None, data_dir: Path) -> Iterator[None]:
    """Keep a second server off a SQLite folder. Commands may still use it."""
    with ExitStack() as held:
        if not url:
            data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                held.enter_context(FileLock(data_dir / "server.lock", blocking=False))
            except Timeout:
                raise InvalidError(
                    f"A server is already running on {data_dir}, and two cannot share SQLite; "
                    "stop it, use another --data folder, or set database_url to PostgreSQL."
                ) from None
        yield


class Database:
    def __init__(self, url: URL) -> None:
        self.engine = _create_engine(url)
        self._readers = ThreadPoolExecutor(_THREADS, "sql-reader")
        is_sqlite = self.engine.dialect.name == "sqlite"
        self._writer = BatchingWriter(self.engine) if is_sqlite else _PooledWriter(self.engine)

    @classmethod
    def open(cls, url: str | None, data_dir: Path) -> "Database":
        """Connect, by default to SQLite in the data folder, and bring the schema up to date."""
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        parsed = _parse(url) if url else URL.create("sqlite", database=str(data_dir / SQLITE_FILE))
        try:
            database = cls(parsed)
            if not database.read_blocking(is_current):
                database.write_blocking(_migrate)
        except DatabaseError as error:
            reason = str(error.orig).splitlines()[0]
            raise InvalidError(f"Cannot open the database {parsed}: {reason}.") from error
        return database

    async def read(self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kw: P.kwargs) -> T:
        return await asyncio.wrap_future(self._readers.submit(lambda: self.read_blocking(work, *args, **kw)))

    async def write(self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kw: P.kwargs) -> T:
        return await asyncio.wrap_future(self._submit(lambda connection: work(connection, *args, **kw)))

    def read_blocking(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kw: P.kwargs
    ) -> T:
        with self.engine.connect() as connection:
            if connection.dialect.name == "sqlite":
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            return work(connection, *args, **kw)

    def write_blocking(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kw: P.kwargs
    ) -> T:
        return self._submit(lambda connection: work(connection, *args, **kw)).result()

    async def purge_log(self) -> None:
        """Empty SQLite's write-ahead log, where deleted rows would else linger."""

        def checkpoint() -> None:
            with self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

        if self.engine.dialect.name == "sqlite":
            await asyncio.to_thread(checkpoint)

    def close(self) -> None:
        """Finish the transactions already handed in, then disconnect."""
        self._writer.close()
        self._readers.shutdown()
        self.engine.dispose()

    def _submit(self, work: Callable[[Connection], T]) -> Future[T]:
        return self._writer.submit(work)


class _PooledWriter:
    """PostgreSQL runs writers side by side, and groups their commits itself."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._threads = ThreadPoolExecutor(_THREADS, "sql-writer")

    def submit(self, work: Callable[[Connection], T]) -> Future[T]:
        return self._threads.submit(self._commit, work)

    def close(self) -> None:
        self._threads.shutdown()

    def _commit(self, work: Callable[[Connection], T]) -> T:
        with self._engine.begin() as connection:
            return work(connection)


def _migrate(connection: Connection) -> None:
    lock(connection, "schema")
    upgrade(connection)


def _parse(url: str) -> URL:
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError) as error:
        raise InvalidError("database_url must look like postgresql://user:password@host/name.") from error
    if parsed.get_backend_name() not in ("postgres", "postgresql"):
        raise InvalidError("database_url must start with postgresql://; leave it unset to use SQLite.")
    return parsed.set(drivername="postgresql+psycopg")


def _create_engine(url: URL) -> Engine:
    # Statements' parameters hold shoppers' words and keys, which must not reach logs.
    create = partial(
        create_engine, url, pool_size=2 * _THREADS, hide_parameters=True, json_serializer=_to_json
    )
    if url.get_backend_name() != "sqlite":
        return create(pool_pre_ping=True, connect_args={"connect_timeout": 5})
    # With no isolation level the driver leaves BEGIN to us.
    engine = create(connect_args={"isolation_level": None, "timeout": 30})
    event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
