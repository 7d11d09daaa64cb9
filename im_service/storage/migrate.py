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
    require_known(revision := revision_of(connection))
    return revision == _revisions()[-1]


def revision_of(connection: Connection) -> str:
    return str(connection.scalar(text("SELECT version_num FROM alembic_version")))


def require_known(revision: str) -> None:
    if revision not in _revisions():
        raise InvalidError("This data was written by a newer Replydesk; upgrade to open it.")


def upgrade(connection: Connection, revision: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_SCRIPTS).replace("%", "%%"))
    command.upgrade(config, revision)
