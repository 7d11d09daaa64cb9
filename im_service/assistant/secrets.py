"""Keys of outside services. Each belongs to one tenant and one address, and is never shown again."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection, delete, select

from im_service.clock import now_ms
from im_service.errors import InvalidError, NotFoundError
from im_service.storage.schema import upsert
from im_service.storage.tables.assistant import secrets
from pipelines.models.connections import checked_address, checked_secret_name

LONGEST_KEY = 4096
MOST_SECRETS = 200

Keys = Mapping[tuple[str, str], str]  # by name and address


@dataclass(frozen=True)
class Secret:
    name: str
    url: str
    updated_at: int


def checked_key(name: str, url: str, value: str) -> Keys:
    value = value.strip()
    if not (0 < len(value) <= LONGEST_KEY and value.isascii() and value.isprintable()):
        raise InvalidError(f"A key is one line of 1 to {LONGEST_KEY} ASCII characters.")
    try:
        return {(checked_secret_name(name), checked_address(url)): value}
    except ValueError as error:
        raise InvalidError(f"The key was not stored: {error}.") from None


def keys_of(connection: Connection, tenant: str) -> Keys:
    rows = connection.execute(select(secrets).where(secrets.c.tenant == tenant))
    return {(row.name, row.url): row.value for row in rows}


def listed(connection: Connection, tenant: str) -> list[Secret]:
    query = select(secrets.c.name, secrets.c.url, secrets.c.updated_at).where(secrets.c.tenant == tenant)
    return [Secret(*row) for row in connection.execute(query.order_by(secrets.c.name, secrets.c.url))]


def store(connection: Connection, tenant: str, keys: Keys) -> None:
    if len({**keys_of(connection, tenant), **keys}) > MOST_SECRETS:
        raise InvalidError(f"A tenant keeps at most {MOST_SECRETS} keys; remove some first.")
    for (name, url), value in keys.items():
        changes = {"value": value, "updated_at": now_ms()}
        insert = upsert(connection, secrets).values(tenant=tenant, name=name, url=url, **changes)
        connection.execute(insert.on_conflict_do_update(index_elements=secrets.primary_key, set_=changes))


def remove(connection: Connection, tenant: str, name: str) -> None:
    if not connection.execute(delete(secrets).filter_by(tenant=tenant, name=name)).rowcount:
        raise NotFoundError(f"There is no secret {name!r}.")
