"""Each tenant's live pipeline with its clients, kept in step with SQL."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from im_service.assistant import secrets, versions
from im_service.assistant.connections import ConnectionRules, Granted
from im_service.assistant.engines import Engines
from im_service.assistant.secrets import Keys
from im_service.assistant.versions import Version
from im_service.storage.database import Database
from pipelines.errors import ReplydeskError
from pipelines.models.clients import ClientPool, Clients

if TYPE_CHECKING:
    from pipelines.engine import Engine

logger = logging.getLogger(__name__)

_CACHE_SECONDS = 0.5  # how late a version published by another process may be seen
_CHAT_STAGES = {"rewrite", "hyde", "multi_query", "generate"}


@dataclass(frozen=True)
class Policy:
    enabled: bool
    human_keywords: tuple[str, ...] | None  # None: the desk's own
    uses_chat_model: bool
    auto_eval: bool
    looks_products_up: bool


@dataclass(frozen=True)
class Setup:
    """Never changed, so a turn ends on the version that it began with."""

    tenant: str
    version: Version
    engine: "Engine"
    granted: Granted
    clients: Clients
    newest: int  # the highest number published: `version`'s, unless that one no longer loads

    @cached_property
    def stages(self) -> frozenset[str]:
        return frozenset(self.engine.document.stages)

    @cached_property
    def policy(self) -> Policy:
        desk = self.engine.document.desk
        return Policy(
            enabled=desk.ai_enabled,
            human_keywords=None if desk.human_keywords is None else tuple(desk.human_keywords),
            uses_chat_model=self.clients.chat is not None and not self.stages.isdisjoint(_CHAT_STAGES),
            auto_eval=desk.auto_eval and self.clients.chat is not None,
            looks_products_up=self.engine.document.stages.get("products", {}).get("as_tool", False),
        )


@dataclass
class _Cached:
    setup: Setup
    stored: tuple[Version, Keys] = field(repr=False)
    fresh_until: float = 0.0


class Setups:
    def __init__(
        self, db: Database, engines: Engines, rules: ConnectionRules, admit: Callable[[str], Awaitable[None]]
    ) -> None:
        self.engines = engines
        self.rules = rules
        self.pool = ClientPool()
        self._db = db
        self._admit = admit
        self._cached: dict[str, _Cached] = {}
        self._loading: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def live(self, tenant: str) -> Setup:
        cached = self._cached.get(tenant)
        if cached and (time.monotonic() < cached.fresh_until or self._loading[tenant].locked()):
            return cached.setup
        return await self.refresh(tenant)

    async def refresh(self, tenant: str) -> Setup:
        async with self._loading[tenant]:
            stored = await self._db.read(self.read, tenant)
            cached = self._cached.get(tenant)
            if cached is None or cached.stored != stored:
                cached = self._cached[tenant] = _Cached(await self._newest_good(tenant, *stored), stored)
            cached.fresh_until = time.monotonic() + _CACHE_SECONDS
            return cached.setup

    def in_use(self) -> list[Setup]:
        return [cached.setup for cached in self._cached.values()]

    @staticmethod
    def read(connection: Connection, tenant: str) -> tuple[Version, Keys]:
        return versions.live(connection, tenant), secrets.keys_of(connection, tenant)

    def build(self, tenant: str, version: Version, engine: "Engine", keys: Keys) -> Setup:
        granted = self.rules.grant(tenant, engine.document, version.trusted, keys)
        clients = self.pool.clients(
            granted.connections, lambda name, url: granted.keys[name, url], partial(self._admit, tenant)
        )
        return Setup(tenant, version, engine, granted, clients, version.number)

    async def _newest_good(self, tenant: str, version: Version, keys: Keys) -> Setup:
        """A version that once loaded may not any more, as when the operator has unlisted a component."""
        newest = version.number
        while True:
            try:
                engine = await self.engines.load(version.text, f"version {version.number}")
                return replace(self.build(tenant, version, engine, keys), newest=newest)
            except ReplydeskError as error:
                if version == versions.BUILT_IN:
                    raise
                logger.error("Tenant %s falls back to an earlier pipeline: %s", tenant, error)
                version = await self._db.read(versions.numbered, tenant, version.number - 1)
