import asyncio
import importlib
import pkgutil

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import insert, select, text

from im_service.errors import InvalidError
from im_service.storage import tables
from im_service.storage.database import Database
from im_service.storage.schema import metadata
from im_service.storage.tables.desk import saved_replies


async def test_migrations_build_exactly_the_declared_tables(services, on_both_databases):
    for module in pkgutil.iter_modules(tables.__path__):
        importlib.import_module(f"{tables.__name__}.{module.name}")

    assert await services.db.read(lambda c: compare_metadata(MigrationContext.configure(c), metadata)) == []


async def test_a_failed_write_leaves_nothing_and_spares_its_neighbours(services, on_both_databases):
    def save(connection, number):
        connection.execute(insert(saved_replies).values(tenant="default", shortcut=str(number)))
        if number % 3 == 0:
            raise InvalidError("refused")

    results = await asyncio.gather(*(services.db.write(save, n) for n in range(90)), return_exceptions=True)

    stored = await services.db.read(lambda c: c.scalars(select(saved_replies.c.shortcut)).all())
    assert sorted(map(int, stored)) == [n for n in range(90) if n % 3]
    assert [isinstance(result, InvalidError) for result in results] == [n % 3 == 0 for n in range(90)]


async def test_a_read_sees_one_snapshot(services, on_both_databases):
    def read_around_a_write(connection):
        before = connection.execute(select(saved_replies)).all()
        services.db.write_blocking(lambda c: c.execute(insert(saved_replies).values(tenant="default")))
        return before, connection.execute(select(saved_replies)).all()

    assert await services.db.read(read_around_a_write) == ([], [])


async def test_sqlite_commits_are_synced_to_a_write_ahead_log(services):
    def pragmas(connection):
        return [connection.scalar(text(f"PRAGMA {name}")) for name in ("journal_mode", "synchronous")]

    assert await services.db.write(pragmas) == ["wal", 2]


async def test_a_database_from_a_newer_version_is_left_alone(services, settings):
    await services.db.write(lambda c: c.execute(text("UPDATE alembic_version SET version_num = '9999'")))

    with pytest.raises(InvalidError, match="newer Replydesk"):
        Database.open(None, settings.data_dir)


def test_a_file_that_is_no_database_is_named_and_kept(tmp_path):
    (tmp_path / "replydesk.db").write_text("notes " * 100)

    with pytest.raises(InvalidError, match=r"replydesk\.db: file is not a database"):
        Database.open(None, tmp_path)
    assert (tmp_path / "replydesk.db").read_text() == "notes " * 100
