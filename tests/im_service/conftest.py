import os
import uuid

import pytest
from sqlalchemy import create_engine, make_url

from im_service.services import Services
from im_service.settings import Settings
from tests.im_service.live import serving


@pytest.fixture(autouse=True)
def _no_operator_environment(monkeypatch):
    for name in ("DATA", "CONFIG", "TENANT", "DATABASE_URL", "REDIS_URL", "JWT_SECRET", "PUBLIC_URL"):
        monkeypatch.delenv(f"REPLYDESK_{name}", raising=False)


@pytest.fixture
def postgres_url():
    """The address of an empty PostgreSQL database."""
    server = os.environ.get("REPLYDESK_TEST_POSTGRES")
    if not server:
        pytest.skip("needs a PostgreSQL server: set REPLYDESK_TEST_POSTGRES to its URL")
    url, name = make_url(server).set(drivername="postgresql+psycopg"), f"test_{uuid.uuid4().hex}"
    engine = create_engine(url, isolation_level="AUTOCOMMIT")
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name} ENCODING 'UTF8' TEMPLATE template0")
        yield url.set(database=name).render_as_string(hide_password=False)
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    engine.dispose()


@pytest.fixture(params=["sqlite", "postgresql"])
def on_both_databases(request):
    return request.param


@pytest.fixture
def settings(request, tmp_path):
    """Keyword search on SQLite. A test that also takes `on_both_databases` runs on PostgreSQL too."""
    on_postgres = (
        "on_both_databases" in request.fixturenames
        and request.getfixturevalue("on_both_databases") == "postgresql"
    )
    return Settings(
        data_dir=tmp_path / "data",
        config_dir=tmp_path / "config",
        database_url=request.getfixturevalue("postgres_url") if on_postgres else None,
        embedding_model=None,
        rerank_model=None,
    )


@pytest.fixture
async def services(settings):
    services = Services(settings)
    yield services
    await services.aclose()


@pytest.fixture
async def live(services):
    """The real server, with its background jobs, on the test's own event loop."""
    async with serving(services) as live:
        yield live


@pytest.fixture
def scripted(services, monkeypatch):
    from tests.im_service.scenes import ScriptedAssistant

    return ScriptedAssistant(services, monkeypatch)
