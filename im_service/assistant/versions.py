"""A tenant's published pipelines. The newest is live."""

from dataclasses import asdict, dataclass, fields
from typing import Literal

from sqlalchemy import Connection, insert, select

from im_service.errors import NotFoundError, RefusalError
from im_service.storage.database import lock
from im_service.storage.schema import upsert
from im_service.storage.tables.assistant import pipeline_files, pipeline_versions

Origin = Literal["built-in", "file", "command", "console", "config"]


class ConflictError(RefusalError):
    """Another version went live since the one that a change was made to."""

    code = 409


@dataclass(frozen=True, kw_only=True)
class Version:
    number: int
    text: str
    origin: Origin
    author: str = ""
    note: str = ""
    created_at: int = 0
    trusted: list[str]


BUILT_IN = Version(number=0, text="extends: default\n", origin="built-in", trusted=[])

_VERSIONS = select(*(pipeline_versions.c[field.name] for field in fields(Version)))


def history(connection: Connection, tenant: str, count: int, below: int | None = None) -> list[Version]:
    """Newest first."""
    number = pipeline_versions.c.number
    query = _VERSIONS.filter_by(tenant=tenant).order_by(number.desc()).limit(count)
    rows = connection.execute(query if below is None else query.where(number < below)).mappings()
    return [*(Version(**row) for row in rows), BUILT_IN][:count]


def live(connection: Connection, tenant: str) -> Version:
    return history(connection, tenant, 1)[0]


def numbered(connection: Connection, tenant: str, number: int) -> Version:
    if not 0 <= number <= live(connection, tenant).number:
        raise NotFoundError(f"There is no pipeline version {number}.")
    return history(connection, tenant, 1, below=number + 1)[0]


def hold(connection: Connection, tenant: str, number: int) -> None:
    """Keep other publishers out until the commit, provided that `number` is still live."""
    lock(connection, f"pipeline:{tenant}")
    expect(live(connection, tenant), number)


def expect(now_live: Version, number: int) -> None:
    if now_live.number != number:
        raise ConflictError(
            f"Version {now_live.number} went live since version {number}; make the change to that one."
        )


def add(connection: Connection, tenant: str, version: Version) -> None:
    connection.execute(insert(pipeline_versions).values(tenant=tenant, **asdict(version)))


def last_from_file(connection: Connection, tenant: str) -> tuple[str | None, int]:
    """The file's text when it was last published, and the version that it became."""
    row = connection.execute(select(pipeline_files).filter_by(tenant=tenant)).first()
    return (row.text, row.number) if row else (None, BUILT_IN.number)


def note_file(connection: Connection, tenant: str, version: Version) -> None:
    seen = {"text": version.text, "number": version.number}
    statement = upsert(connection, pipeline_files).values(tenant=tenant, **seen)
    connection.execute(statement.on_conflict_do_update(index_elements=["tenant"], set_=seen))
