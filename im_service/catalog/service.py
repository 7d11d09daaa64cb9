"""Each tenant's catalogue: where it comes from, its stored copy, and its index in memory."""

import asyncio
import logging
import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
from pydantic import BaseModel, Field, TypeAdapter, field_validator
from sqlalchemy import ColumnElement, Connection, case, select, update

from im_service.catalog.shop_api import fetch_products
from im_service.clock import now_ms
from im_service.errors import InvalidError
from im_service.jobs import every
from im_service.knowledge.files import document_name, read_bounded
from im_service.storage.database import Database
from im_service.storage.schema import upsert
from im_service.storage.tables.knowledge import catalogs
from pipelines.index.catalog import Catalog
from pipelines.product import Product
from pipelines.readers.blocks import UnreadableError
from pipelines.readers.products import products_of
from pipelines.readers.sandbox import Sandbox

_log = logging.getLogger(__name__)

_PRODUCTS = TypeAdapter(list[Product])
_FRESH_SECONDS = 0.5  # how late a change made by another process may be seen
_IDLE_SECONDS = 3600
_MINUTE_MS = 60_000
_NO_SOURCE = {"file_name": "", "url": "", "every_minutes": 0, "next_sync_at": None}


class ShopApi(BaseModel):
    url: str = Field(max_length=2000, description="Such as https://shop.example/api/v1/products.")
    every_minutes: int = Field(15, ge=1, le=10_080)
    currency: str = Field("¥", max_length=8)

    @field_validator("url")
    @classmethod
    def _is_web_address(cls, url: str) -> str:
        try:
            parsed = httpx.URL(url)
        except httpx.InvalidURL as error:
            raise ValueError("this is no web address") from error
        if parsed.scheme not in ("http", "https") or not parsed.host or (parsed.port or 0) > 65535:
            raise ValueError("give an address that begins with http:// or https://")
        return str(parsed.copy_with(path="/api/v1/products") if parsed.path == "/" else parsed)


@dataclass(frozen=True)
class Source:
    file_name: str = ""
    url: str = ""
    currency: str = ""
    every_minutes: int = 0
    loaded_at: int = 0
    error: str = ""  # of the last sync


@dataclass
class _Loaded:
    revision: int
    products: list[Product]
    catalog: Catalog
    checked_at: float = 0.0


class Catalogs:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._loaded: dict[str, _Loaded] = {}
        self._loading: dict[str, asyncio.Task[_Loaded]] = {}

    async def current(self, tenant: str) -> Catalog:
        return (await self._load(tenant)).catalog

    async def products(self, tenant: str) -> list[Product]:
        return (await self._load(tenant)).products

    async def source(self, tenant: str) -> Source:
        query = select(*(catalogs.c[name] for name in Source.__dataclass_fields__)).filter_by(tenant=tenant)
        return Source(*await self._db.read(lambda connection: connection.execute(query).first()) or ())

    async def import_path(self, tenant: str, path: Path, currency: str = "") -> None:
        await self.import_file(tenant, path.name, await asyncio.to_thread(read_bounded, path), currency)

    async def import_file(self, tenant: str, name: str, data: bytes, currency: str = "") -> None:
        """Replace the catalogue, and stop syncing."""
        name = document_name(name)
        products = await asyncio.to_thread(read_products, name, data, currency)
        await self._store(tenant, products, _NO_SOURCE | {"file_name": name, "currency": currency})

    async def connect(self, tenant: str, api: ShopApi) -> None:
        """Replace the catalogue by the shop's, now and then on schedule. A failure changes nothing."""
        products = await fetch_products(api.url, api.currency)
        schedule = {"next_sync_at": now_ms() + api.every_minutes * _MINUTE_MS}
        await self._store(tenant, products, _NO_SOURCE | api.model_dump() | schedule)

    async def sync(self, tenant: str) -> None:
        source = await self.source(tenant)
        if not source.url:
            raise InvalidError("The catalogue is not connected to a shop's product API.")
        # Whatever was stored during the fetch is newer.
        untouched = (catalogs.c.tenant == tenant) & (catalogs.c.loaded_at == source.loaded_at)
        try:
            products = await fetch_products(source.url, source.currency)
        except InvalidError as error:
            noted = update(catalogs).where(untouched).values(error=str(error))
            await self._db.write(lambda connection: connection.execute(noted).close())
            raise
        await self._store(tenant, products, {}, only_if=untouched)

    async def clear(self, tenant: str) -> None:
        await self._store(tenant, [], _NO_SOURCE)

    async def run(self) -> None:
        """Sync the catalogues that are due, until cancelled."""
        async with asyncio.TaskGroup() as syncs:

            async def step() -> None:
                idle_since = time.monotonic() - _IDLE_SECONDS
                self._loaded = {
                    name: kept for name, kept in self._loaded.items() if kept.checked_at > idle_since
                }
                if await self._db.read(_is_any_due):
                    for tenant in await self._db.write(_claim_due):
                        syncs.create_task(self._sync_on_schedule(tenant))

            await every(5, step)()

    async def _sync_on_schedule(self, tenant: str) -> None:
        try:
            await self.sync(tenant)
        except InvalidError as error:
            _log.warning("Tenant %s: %s", tenant, error)

    async def _store(
        self,
        tenant: str,
        products: Sequence[Product],
        source: dict[str, Any],
        only_if: ColumnElement[bool] | None = None,
    ) -> None:
        packed = await asyncio.to_thread(lambda: zlib.compress(_PRODUCTS.dump_json(list(products)), 1))

        def write(connection: Connection) -> None:
            values = source | {"products": packed, "loaded_at": now_ms(), "error": ""}
            revision = catalogs.c.revision + case((catalogs.c.products == packed, 0), else_=1)
            statement = upsert(connection, catalogs).values(tenant=tenant, revision=1, **values)
            changes = values | {"revision": revision}
            connection.execute(
                statement.on_conflict_do_update(index_elements=["tenant"], set_=changes, where=only_if)
            )

        await self._db.write(write)
        if loading := self._loading.get(tenant):
            await asyncio.wait([loading])
        if loaded := self._loaded.get(tenant):
            loaded.checked_at = time.monotonic() - _FRESH_SECONDS

    async def _load(self, tenant: str) -> _Loaded:
        loaded = self._loaded.get(tenant)
        if loaded and time.monotonic() - loaded.checked_at < _FRESH_SECONDS:
            return loaded
        if tenant not in self._loading:
            self._loading[tenant] = asyncio.create_task(self._reload(tenant, loaded))
        return await asyncio.shield(self._loading[tenant])

    async def _reload(self, tenant: str, loaded: _Loaded | None) -> _Loaded:
        try:
            loaded = self._loaded[tenant] = await self._db.read(_read, tenant, loaded)
            loaded.checked_at = time.monotonic()
            return loaded
        finally:
            del self._loading[tenant]


def read_products(name: str, data: bytes, currency: str = "") -> list[Product]:
    with Sandbox() as sandbox:
        records = sandbox.records(name, data).items
    try:
        return products_of(records, currency)
    except UnreadableError as error:
        raise UnreadableError(f"{name} {error}") from None


def _read(connection: Connection, tenant: str, known: _Loaded | None) -> _Loaded:
    revision = connection.scalar(select(catalogs.c.revision).filter_by(tenant=tenant)) or 0
    if known and known.revision == revision:
        return known
    packed = connection.scalar(select(catalogs.c.products).filter_by(tenant=tenant))
    products = _PRODUCTS.validate_json(zlib.decompress(packed)) if packed else []
    return _Loaded(revision, products, Catalog(products))


def _is_any_due(connection: Connection) -> bool:
    return connection.scalar(select(catalogs.c.tenant).where(catalogs.c.next_sync_at <= now_ms())) is not None


def _claim_due(connection: Connection) -> Sequence[str]:
    """Moving the time on is the claim, so one replica does each sync."""
    now = now_ms()
    statement = update(catalogs).where(catalogs.c.next_sync_at <= now)
    statement = statement.values(next_sync_at=catalogs.c.every_minutes * _MINUTE_MS + now)
    return connection.scalars(statement.returning(catalogs.c.tenant)).all()
