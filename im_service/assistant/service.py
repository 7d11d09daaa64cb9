"""Answering a tenant's shoppers with its live pipeline."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from pydantic import SecretStr

from im_service.assistant.allowance import admit, asking_for
from im_service.assistant.connections import ConnectionRules
from im_service.assistant.engines import Engines
from im_service.assistant.files import TenantFiles
from im_service.assistant.local_embedding import CACHED_LOAD_SECONDS, LocalEmbedding
from im_service.assistant.publishing import Publisher
from im_service.assistant.setups import Policy, Setup, Setups
from im_service.settings import QdrantSettings
from pipelines.entry import Entry
from pipelines.errors import ModelUnavailableError, ReplydeskError
from pipelines.models.connections import QdrantConnection
from pipelines.models.embedder import Embedder
from pipelines.models.local import LocalReranker, local_reranker
from pipelines.reply import Reply
from pipelines.sources import Sources
from pipelines.tools import OfferedTool, ToolResult
from pipelines.turn import Said

if TYPE_CHECKING:
    from im_service.services import Services

logger = logging.getLogger(__name__)

_MOST_RUNS = 4
_MODEL_CHECK_SECONDS = 1


@dataclass(frozen=True, slots=True)
class Answer:
    reply: Reply
    version: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Asking:
    """All about a question but its words."""

    history: Sequence[Said] = ()
    user: str = ""  # whose allowance of model calls it uses
    channel: str = ""  # the kind
    scope: str = ""
    tools: Sequence[OfferedTool] = ()
    results: Sequence[ToolResult] = ()
    on_delta: Callable[[str], Awaitable[None]] | None = None


NOBODY = Asking()


class Assistant:
    def __init__(self, services: "Services") -> None:
        settings = services.settings
        self._services = services
        self._local = LocalEmbedding(settings.embedding_model) if settings.embedding_model else None
        self._reranker = local_reranker(settings.rerank_model) if settings.rerank_model else None
        self._reranker_load: asyncio.Task[None] | None = None
        self._file_was_read: set[str] = set()
        self.setups = Setups(
            services.db,
            Engines(settings.components),
            ConnectionRules(settings, services.addresses),
            partial(admit, services),
        )
        self.publisher = Publisher(services.db, self.setups)
        self.files = TenantFiles(
            settings.config_dir / "tenants", services.db, services.tenants, self.publisher
        )

    async def answer(self, tenant: str, question: str, asking: Asking = NOBODY) -> Answer:
        setup = await self.live(tenant)
        return Answer(await self.run_on(setup, question, asking), setup.version.number)

    async def run_on(
        self, setup: Setup, question: str, asking: Asking = NOBODY, *, shows_hits: bool = False
    ) -> Reply:
        """Run any setup, live or proposed. It runs again if an entry that would be shown has changed."""
        if (engine := setup.engine.variant(channel=asking.channel, scope=asking.scope)) is not setup.engine:
            setup = replace(setup, engine=engine)
        on_delta = asking.on_delta
        with asking_for(asking.user):
            for _ in range(_MOST_RUNS):
                sources = replace(await self.sources(setup), tools=asking.tools)
                reply = await engine.answer(
                    question, sources, history=asking.history, results=asking.results, on_delta=on_delta
                )
                shown = _shown(reply, shows_hits)
                if not shown or await self._services.knowledge.confirm(setup.tenant, shown):
                    return reply
                on_delta = None  # a second draft must not be appended to the first
        raise ReplydeskError("The knowledge kept changing while the question was answered; ask again.")

    async def sources(self, setup: Setup) -> Sources:
        knowledge, clients = self._services.knowledge, setup.clients
        try:
            embedder = await self.embedder_of(setup, wait=False)
        except ModelUnavailableError:
            embedder = None
        view = await knowledge.view(setup.tenant, embedder)
        return Sources(
            index=view.index,
            vector_store=view.vector_store,
            catalog=await self._services.catalog.current(setup.tenant),
            embedder=embedder,
            reranker=clients.reranker or self._reranker,
            chat=clients.chat,
            web_search=clients.web_search,
            confirm=partial(knowledge.confirm, setup.tenant),
        )

    async def live(self, tenant: str) -> Setup:
        if tenant not in self._file_was_read:
            # A file that was edited while no server ran counts from the first use, in a command too.
            await self._services.tenants.get(tenant)
            await self.files.sync(tenant)
            self._file_was_read.add(tenant)
        return await self.setups.live(tenant)

    async def newest(self, tenant: str) -> Setup:
        """As `live`, but read from SQL now, for someone who is about to edit it or just has."""
        await self.live(tenant)
        return await self.setups.refresh(tenant)

    async def policy(self, tenant: str) -> Policy:
        return (await self.live(tenant)).policy

    async def embedder(self, tenant: str, *, wait: bool = True) -> Embedder | None:
        """None if the tenant uses no vectors. Raises ModelUnavailableError while its model is missing."""
        return await self.embedder_of(await self.live(tenant), wait=wait)

    async def embedder_of(self, setup: Setup, *, wait: bool) -> Embedder | None:
        if "dense" not in setup.stages:
            return None
        return setup.clients.embedder or (await self._local.get(wait=wait) if self._local else None)

    async def qdrant(self, tenant: str) -> tuple[QdrantSettings, str] | None:
        """The server and the collection's name: the tenant's own, or else the operator's."""
        # Not by `live`, which may be waiting for the very evaluation that asks this.
        granted = (await self.setups.live(tenant)).granted
        if own := granted.connections.qdrant:
            key = SecretStr(granted.keys[own.secret, own.url]) if own.secret else None
            return QdrantSettings(url=own.url, api_key=key), own.collection
        operators = self._services.settings.qdrant
        return (operators, QdrantConnection(url="").collection) if operators else None

    async def warm_up(self, tenant: str) -> None:
        """Load what the first turn would otherwise wait for: the pipeline, the embedder and the index."""
        await self.sources(await self.live(tenant))

    def load_reranker(self, setup: Setup) -> asyncio.Task[None] | None:
        """Begin to load the local one, if the setup uses it. Without `dense`, it loads only on demand."""
        if not {"dense", "rerank"} <= setup.stages or setup.clients.reranker or not self._reranker:
            return None
        self._reranker_load = self._reranker_load or asyncio.create_task(self._warm(self._reranker))
        return self._reranker_load

    async def run(self) -> None:
        """Until cancelled: publish changed files, and load the reranker once the embedder is there."""
        async with asyncio.TaskGroup() as jobs:
            jobs.create_task(self.files.watch())
            while self._reranker and not self._reranker_load:
                await asyncio.sleep(_MODEL_CHECK_SECONDS)
                for setup in self.setups.in_use():
                    with suppress(ModelUnavailableError):
                        await self.embedder_of(setup, wait=False)
                        self.load_reranker(setup)

    async def aclose(self) -> None:
        await self.setups.pool.aclose()
        if self._local:
            await self._local.aclose()
        if self._reranker_load:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._reranker_load, CACHED_LOAD_SECONDS)

    async def _warm(self, reranker: LocalReranker) -> None:
        try:
            await reranker.warm_up()
        except ModelUnavailableError as error:
            logger.warning("%s Answering without the reranker.", error)
            self._reranker = None


def _shown(reply: Reply, all_hits: bool) -> list[Entry]:
    named = {citation.id for citation in (*reply.citations, *reply.suggestions)}
    return [hit.entry for hit in reply.hits if all_hits or hit.entry.id in named]
