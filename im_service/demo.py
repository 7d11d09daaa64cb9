"""The made-up shop of `serve --demo`, kept apart from any real one."""

import sqlite3
from contextlib import closing
from pathlib import Path

from im_service.accounts.staff_accounts import StaffAccounts, link_path
from im_service.assistant.publishing import Change
from im_service.errors import NotFoundError
from im_service.services import Services
from im_service.settings import Settings
from im_service.storage.database import SQLITE_FILE
from im_service.tenants import DEFAULT_TENANT

ORDERS_PATH = "/demo/orders"
_MARKER = "DEMO"
_A_SHOPS_TABLES = ("entries", "catalogs", "sessions", "identities")
_ACCOUNT = "demo"
_IN_WHEEL = Path(__file__).resolve().parent / "demo_shop"
SHOP = _IN_WHEEL if _IN_WHEEL.is_dir() else _IN_WHEEL.parents[1] / "config" / "demo"


def demo_settings(settings: Settings, *, folder_was_named: bool) -> Settings:
    """A folder named for the demo is used as it is, unless a shop lives there. No shared store is used."""
    folder = settings.data_dir
    is_free = is_demo_folder(folder) or not (settings.database_url or _holds_a_shop(folder))
    if not (folder_was_named and is_free):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder /= "demo"
    return settings.model_copy(
        update={"data_dir": folder, "database_url": None, "redis_url": None, "qdrant": None, "s3": None}
    )


def is_demo_folder(folder: Path) -> bool:
    return (folder / _MARKER).exists()


def _holds_a_shop(folder: Path) -> bool:
    if not (file := folder / SQLITE_FILE).exists():
        return False
    any_row = " UNION ALL ".join(f"SELECT 1 FROM {table}" for table in _A_SHOPS_TABLES)
    with closing(sqlite3.connect(file)) as connection:
        try:
            return connection.execute(f"{any_row} LIMIT 1").fetchone() is not None
        except sqlite3.DatabaseError:
            return True


async def load_demo(services: Services, own_address: str) -> str:
    """Gives the path of a one-time link to the staff console."""
    (services.settings.data_dir / _MARKER).write_text("This folder holds Replydesk's made-up demo shop.\n")
    tenant = await services.tenants.change_options(DEFAULT_TENANT, {"guests": True})
    await services.knowledge.import_paths(tenant.name, [SHOP / "knowledge"])
    await services.catalog.import_path(tenant.name, SHOP / "products.csv")
    await _declare_order_status(services, own_address)
    accounts = StaffAccounts(services.db, tenant)
    try:
        account = await accounts.find(username=_ACCOUNT)
    except NotFoundError:
        account = await accounts.add(_ACCOUNT, "admin")
    return link_path(await accounts.make_link_code(account))


async def _declare_order_status(services: Services, own_address: str) -> None:
    """The service plays the shop's order system too, at whatever port it has this time."""
    from im_service.assistant.editing import Edit

    setup = await services.assistant.newest(DEFAULT_TENANT)
    edit = Edit(setup.version.text, setup.stages)
    tool = {"url": own_address + ORDERS_PATH, "description": "Where the shopper's latest order is."}
    edit.set("tools", "order_status", to=tool | {"requires_login": False})
    change = Change(text=edit.text, origin="command", note="The demo's order status", force=True)
    await services.assistant.publisher.publish(DEFAULT_TENANT, change)
