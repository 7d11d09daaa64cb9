"""From a pipeline's connections to the clients that call them."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Self

import httpx

from pipelines.models.chat import ChatClient
from pipelines.models.connections import Connection, Connections, ModelConnection
from pipelines.models.endpoint import Endpoint
from pipelines.models.remote_embedder import RemoteEmbedder
from pipelines.models.remote_reranker import RemoteReranker
from pipelines.models.serper import Serper
from pipelines.models.slots import Slots

# The key stored under a name for an address. Raises ReplydeskError when there is none.
SecretResolver = Callable[[str, str], str]

_CONCURRENCY = 16


@dataclass(frozen=True, kw_only=True)
class Clients:
    chat: ChatClient | None = None
    embedder: RemoteEmbedder | None = None
    reranker: RemoteReranker | None = None
    web_search: Serper | None = None


async def _always() -> None:
    """Admits every call."""


class ClientPool:
    """One a process. Tenants that call the same server share its sockets and its queue."""

    def __init__(self) -> None:
        self._slots: dict[tuple[str, int], Slots] = {}

    @cached_property
    def http(self) -> httpx.AsyncClient:
        # A cookie would pass from one tenant's call to another's, and a redirect would escape the allow-list.
        return httpx.AsyncClient(
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            follow_redirects=False,
            timeout=None,
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=32),
        )

    def clients(
        self,
        connections: Connections,
        secret_of: SecretResolver,
        admit: Callable[[], Awaitable[None]] = _always,
    ) -> Clients:
        """`admit` is asked before each chat, rerank and search call, and refuses one by raising."""

        def endpoint(service: str, connection: Connection, path: str = "") -> Endpoint:
            key = secret_of(connection.secret, connection.url) if connection.secret else ""
            header = {"X-API-KEY": key} if service == "search" else {"Authorization": f"Bearer {key}"}
            return Endpoint(
                service=service,
                url=connection.url.removesuffix(path) + path,
                timeout=connection.timeout,
                http=self.http,
                slots=self._slots_for(connection),
                headers=header if key else {},
                # An import makes thousands of embedding calls, and must not use up the shoppers' allowance.
                admit=_always if service == "embedding" else admit,
            )

        used = Connections(**{kind: given for kind, given in connections if given and given.in_use})
        chat, embedding, rerank, search = used.chat, used.embedding, used.rerank, used.search
        return Clients(
            chat=ChatClient(chat, endpoint("chat", chat, "/chat/completions")) if chat else None,
            embedder=RemoteEmbedder(embedding, endpoint("embedding", embedding, "/embeddings"))
            if embedding
            else None,
            reranker=RemoteReranker(rerank, endpoint("rerank", rerank)) if rerank else None,
            web_search=Serper(endpoint("search", search)) if search else None,
        )

    def _slots_for(self, connection: Connection) -> Slots:
        count = _CONCURRENCY
        if isinstance(connection, ModelConnection):
            count = connection.concurrency or connection.server.concurrency
        return self._slots.setdefault((connection.url, count), Slots(count))

    async def aclose(self) -> None:
        if "http" in vars(self):
            await self.http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()
