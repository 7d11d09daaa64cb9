"""Bringing a database to the newest schema. Revisions are numbered files in one straight line."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from im_service.errors import InvalidError

_SCRIPTS = Path(__file__).parent / "migrations"


def _revisions() -> list[str]:
    return sorted(file.name[:4] for file in _SCRIPTS.glob("versions/[0-9]*.py"))


def is_current(connection: Connection) -> bool:
    """Answered without Alembic, whose import would slow every command down."""
    if not inspect(connection).has_table("alembic_version"):
        return False
    revision, known = connection.scalar(text("SELECT version_num FROM alembic_version")), _revisions()
    if revision not in known:
        raise InvalidError("This database was written by a newer Replydesk; upgrade to open it.")
    return bool(revision == known[-1])


def upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_SCRIPTS).replace("%", "%%"))
    command.upgrade(config, "head")
