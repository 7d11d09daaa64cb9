"""Trying every configured part once."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import get_args

import httpx
from obstore.exceptions import BaseError

from im_service.assistant.probes import Probed, probe
from im_service.assistant.publishing import Change
from im_service.errors import InvalidError
from im_service.hub import dead_letters
from im_service.services import Services
from im_service.settings import QdrantSettings
from im_service.storage.database import SQLITE_FILE
from pipelines.errors import ReplydeskError
from pipelines.models.local import local_embedder, local_reranker

_LEAST_FREE_BYTES = 2**30
_CLIENTS = {"chat": "chat", "embedding": "embedder", "rerank": "reranker", "search": "web_search"}

Check = Callable[[], Awaitable[str]]


@dataclass(frozen=True)
class Finding:
    part: str
    ok: bool
    detail: str


async def examine(services: Services) -> list[Finding]:
    findings = []
    async for part, check in _checks(services):
        try:
            findings.append(Finding(part, True, await check()))
        except (ReplydeskError, OSError) as error:
            findings.append(Finding(part, False, str(error)))
    return findings


async def _checks(services: Services) -> AsyncIterator[tuple[str, Check]]:
    settings = services.settings
    yield "database", partial(_database, services)
    yield "attachments", partial(_attachments, services)
    if settings.redis_url:
        yield "redis", partial(_redis, services)
    if settings.embedding_model:
        yield "embedding model", partial(_embedder, settings.embedding_model)
    if settings.rerank_model:
        yield "rerank model", partial(_reranker, settings.rerank_model)
    for tenant in await services.tenants.names():
        setup = await services.assistant.live(tenant)
        yield f"{tenant}: pipeline", partial(_pipeline, services, tenant)
        for kind in get_args(Probed):
            if getattr(setup.clients, _CLIENTS[kind]):
                yield f"{tenant}: {kind} service", partial(probe, setup.clients, kind, "")
        if qdrant := await services.assistant.qdrant(tenant):
            yield f"{tenant}: qdrant", partial(_qdrant, services, qdrant[0])
        for channel in await services.channels.all(tenant):
            yield (
                f"{tenant}: {channel.kind} channel {channel.id}",
                partial(_channel, services, tenant, channel.id),
            )
        yield f"{tenant}: products", partial(_products, services, tenant)
        yield f"{tenant}: dead letters", partial(_dead_letters, services, tenant)


async def _database(services: Services) -> str:
    if services.settings.database_url:
        return "PostgreSQL answers"
    folder = services.settings.data_dir
    if (free := shutil.disk_usage(folder).free) < _LEAST_FREE_BYTES:
        raise InvalidError(
            f"Only {free >> 20} MB are free in {folder}; make room, or messages will be refused."
        )
    if (
        await services.db.read(lambda connection: connection.exec_driver_sql("PRAGMA quick_check").scalar())
        != "ok"
    ):
        raise InvalidError(f"{folder / SQLITE_FILE} is damaged; restore a backup into a new folder.")
    return f"SQLite is sound, with {free >> 30} GB free"


async def _attachments(services: Services) -> str:
    name = os.urandom(8).hex()
    try:
        await services.files.put(".doctor", name, b"test")
        await services.files.get(".doctor", name)
        await services.files.remove(".doctor", [name])
    except (BaseError, OSError):
        advice = (
            "the s3 endpoint, bucket and keys" if services.settings.s3 else "that the data folder is writable"
        )
        raise InvalidError(f"A file could not be stored and read back; check {advice}.") from None
    if services.settings.redis_url and not services.settings.s3:
        return "in the data folder, which all replicas must share"
    return "stored and read back"


async def _redis(services: Services) -> str:
    if not (services.shared and await services.shared.is_there()):
        raise InvalidError("Redis cannot be reached; check redis_url and its password.")
    return "answers"


async def _embedder(model: str) -> str:
    return (await asyncio.to_thread(local_embedder, model)).name


async def _reranker(model: str) -> str:
    await local_reranker(model).warm_up()
    return model


async def _pipeline(services: Services, tenant: str) -> str:
    setup = await services.assistant.live(tenant)
    if problem := services.assistant.files.problems.get(tenant):
        raise InvalidError(f"Its file is not published: {problem}")
    if setup.version.number != setup.newest:
        raise InvalidError(
            f"Version {setup.newest} no longer loads; `replydesk pipeline render {setup.newest}` says why."
        )
    await services.assistant.publisher.propose(tenant, Change(text=setup.version.text, origin="console"))
    return f"version {setup.version.number}"


async def _qdrant(services: Services, server: QdrantSettings) -> str:
    headers = {"api-key": server.api_key.get_secret_value()} if server.api_key else {}
    try:
        asked = services.assistant.setups.pool.http.get(
            f"{server.url.rstrip('/')}/collections", headers=headers, timeout=5
        )
        (await asked).raise_for_status()
    except (httpx.HTTPError, httpx.InvalidURL):
        raise InvalidError(
            "Qdrant cannot be reached or refuses the key; until then, vectors are searched in memory."
        ) from None
    return "answers"


async def _channel(services: Services, tenant: str, channel_id: int) -> str:
    return await (await services.channels.adapter(tenant, channel_id)).check()


async def _products(services: Services, tenant: str) -> str:
    if error := (await services.catalog.source(tenant)).error:
        raise InvalidError(f"The last sync failed: {error}")
    return f"{len(await services.catalog.products(tenant)):,}"


async def _dead_letters(services: Services, tenant: str) -> str:
    if count := (await services.db.read(dead_letters.page, await services.tenants.get(tenant), 0, 1))[1]:
        raise InvalidError(
            f"{count:,} tasks failed; `replydesk dead-letters list --tenant {tenant}` says why."
        )
    return "none"
