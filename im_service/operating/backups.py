"""A backup is a ZIP of one snapshot: tables as JSON lines, and attachments. Either database reads it."""

import asyncio
import base64
import itertools
import json
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, LargeBinary, MetaData, Table, delete, func, insert, inspect, select

from im_service.errors import InvalidError, NotFoundError
from im_service.services import Services
from im_service.settings import Settings
from im_service.storage import migrate
from im_service.storage.database import Database
from im_service.storage.files import Files
from im_service.storage.tables.desk import attachments

_ABOUT = "backup.json"
_FILES = "attachments/"
_ROWS_AT_ONCE = 1000
# What a data folder holds as soon as any command has opened it.
_THERE_FROM_THE_START = ("tenants", "entry_ids", "pipeline_versions", "pipeline_files")


async def back_up(services: Services, file: Path) -> dict[str, int]:
    # A temporary file is its owner's alone, as befits the keys in it, and takes the name only when whole.
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        aside, missing = Path(folder, file.name), 0
        aside.touch(0o600)  # noqa: ASYNC240
        with zipfile.ZipFile(aside, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            rows, stored = await services.db.read(_write_tables, archive)
            for tenant, path in stored:
                try:
                    archive.writestr(f"{_FILES}{tenant}/{path}", await services.files.get(tenant, path))
                except NotFoundError:
                    missing += 1  # erased since the snapshot
        aside.replace(file)  # noqa: ASYNC240
    return {"rows": rows, "attachments": len(stored) - missing, "missing_attachments": missing}


def _tables(connection: Connection) -> list[Table]:
    """As the database has them, so that a backup from an older version restores into that version's."""
    found = MetaData()
    found.reflect(connection)
    return [table for table in found.sorted_tables if table.name != "alembic_version"]


def _write_tables(connection: Connection, archive: zipfile.ZipFile) -> tuple[int, list[tuple[str, str]]]:
    count = 0
    archive.writestr(_ABOUT, json.dumps({"revision": migrate.revision_of(connection)}))
    for table in _tables(connection):
        with archive.open(f"{table.name}.jsonl", "w", force_zip64=True) as lines:
            for row in connection.execute(select(table).execution_options(yield_per=_ROWS_AT_ONCE)):
                line = json.dumps(
                    row._asdict(), ensure_ascii=False, default=lambda data: base64.b64encode(data).decode()
                )
                lines.write(f"{line}\n".encode())
                count += 1
    return count, [(row.tenant, row.path) for row in connection.execute(select(attachments))]


async def restore(settings: Settings, file: Path) -> dict[str, int]:
    """Into a database that holds no shop. If it fails, that database stays as it was."""
    database = Database.open(settings.database_url, settings.data_dir)
    try:
        with zipfile.ZipFile(file) as archive:
            revision = json.loads(archive.read(_ABOUT))["revision"]
            migrate.require_known(revision)
            await database.read(_require_empty)
            files, names = Files(settings), [name for name in archive.namelist() if name.startswith(_FILES)]
            for name in names:
                tenant, _, path = name.removeprefix(_FILES).partition("/")
                await files.put(tenant, path, await asyncio.to_thread(archive.read, name))
            return {"rows": await database.write(_read_tables, archive, revision), "attachments": len(names)}
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError) as error:
        raise InvalidError(f"{file} is damaged, or is no Replydesk backup.") from error
    finally:
        database.close()


def _require_empty(connection: Connection) -> None:
    for table in _tables(connection):
        count = connection.execute(select(func.count()).select_from(table)).scalar_one()
        if count > (table.name in _THERE_FROM_THE_START):
            raise InvalidError(
                "This database already holds a shop; restore into a new data folder or database."
            )


def _read_tables(connection: Connection, archive: zipfile.ZipFile, revision: str) -> int:
    _require_empty(connection)
    for name in inspect(connection).get_table_names():
        Table(name, MetaData()).drop(connection)
    migrate.upgrade(connection, revision)
    count = 0
    for table in _tables(connection):
        connection.execute(delete(table))
        rows = _rows(archive, table)
        while some := list(itertools.islice(rows, _ROWS_AT_ONCE)):
            connection.execute(insert(table), some)
            count += len(some)
        if connection.dialect.name == "postgresql" and table.autoincrement_column is not None:
            column = table.autoincrement_column
            connection.execute(
                select(func.setval(func.pg_get_serial_sequence(table.name, column.name), func.max(column)))
            )
    migrate.upgrade(connection)
    return count


def _rows(archive: zipfile.ZipFile, table: Table) -> Iterator[dict[str, Any]]:
    binary = [column.name for column in table.c if isinstance(column.type, LargeBinary)]
    with archive.open(f"{table.name}.jsonl") as lines:
        for row in map(json.loads, lines):
            yield row | {name: base64.b64decode(row[name]) for name in binary}
