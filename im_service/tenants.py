"""The shops that one service holds apart."""

import re
import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import ValidationError
from sqlalchemy import Connection, select, update

from im_service.errors import InvalidError, NotFoundError, describe
from im_service.settings import Settings
from im_service.storage.database import Database, lock
from im_service.storage.schema import upsert
from im_service.storage.tables.accounts import tenants
from im_service.tenant_options import TenantOptions

DEFAULT_TENANT = "default"
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
_CACHE_SECONDS = 1.0  # how late a change made by another process may be seen


def path_prefix(name: str) -> str:
    return "" if name == DEFAULT_TENANT else f"/t/{name}"


@dataclass(frozen=True)
class Tenant:
    name: str
    jwt_secret: str = field(repr=False)
    options: TenantOptions
    created_at: int

    @cached_property
    def zone(self) -> ZoneInfo:
        return self.options.zone


class Tenants:
    def __init__(self, db: Database, settings: Settings) -> None:
        self._db = db
        self._default_secret = settings.jwt_secret
        self._cache: dict[str, tuple[float, Tenant]] = {}
        if DEFAULT_TENANT not in db.read_blocking(_names):
            db.write_blocking(_insert, DEFAULT_TENANT, None, TenantOptions())
        # Keeps apart two services that share one Redis.
        self.installation = f"{db.read_blocking(self._load, DEFAULT_TENANT).created_at:x}"

    async def names(self) -> list[str]:
        return await self._db.read(_names)

    async def get(self, name: str) -> Tenant:
        fresh_until, tenant = self._cache.get(name, (0.0, None))
        if tenant is None or fresh_until < time.monotonic():
            tenant = await self._db.read(self._load, name)
            self._cache[name] = (time.monotonic() + _CACHE_SECONDS, tenant)
        return tenant

    async def add(
        self, name: str, *, jwt_secret: str | None = None, options: Mapping[str, Any] | None = None
    ) -> Tenant:
        if not _NAME.fullmatch(name):
            raise InvalidError("A tenant's name is up to 40 lower-case letters, digits, '-' and '_'.")
        if not await self._db.write(_insert, name, jwt_secret, _validated(options or {})):
            raise InvalidError(f"The tenant '{name}' already exists.")
        return await self.get(name)

    async def change_options(self, name: str, changes: Mapping[str, Any]) -> Tenant:
        def change(connection: Connection) -> None:
            lock(connection, f"tenant:{name}")
            options = _validated({**self._load(connection, name).options.model_dump(), **changes})
            stored = options.model_dump(exclude_defaults=True)
            connection.execute(update(tenants).where(tenants.c.name == name).values(options=stored))

        await self._db.write(change)
        self._cache.pop(name, None)
        return await self.get(name)

    def _load(self, connection: Connection, name: str) -> Tenant:
        query = select(tenants).where(tenants.c.name == name)
        if not _NAME.fullmatch(name) or (row := connection.execute(query).first()) is None:
            raise NotFoundError(f"There is no tenant {name!r}; `replydesk tenant add` makes one.")
        given = self._default_secret if name == DEFAULT_TENANT else None
        secret = given.get_secret_value() if given else row.jwt_secret
        return Tenant(name, secret, _validated(row.options), row.created_at)


def _validated(options: Mapping[str, Any]) -> TenantOptions:
    try:
        return TenantOptions.model_validate(options)
    except ValidationError as error:
        raise InvalidError(describe(error.errors())) from error


def _names(connection: Connection) -> list[str]:
    return list(connection.scalars(select(tenants.c.name).order_by(tenants.c.name)))


def _insert(connection: Connection, name: str, jwt_secret: str | None, options: TenantOptions) -> bool:
    statement = upsert(connection, tenants).values(
        name=name,
        jwt_secret=jwt_secret or secrets.token_urlsafe(32),
        options=options.model_dump(exclude_defaults=True),
    )
    return connection.scalar(statement.on_conflict_do_nothing().returning(tenants.c.name)) is not None
