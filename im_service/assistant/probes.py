"""Trying a tenant's connections with one small call each."""

import asyncio
from typing import Literal

from im_service.assistant.allowance import asking_for
from im_service.errors import InvalidError
from pipelines.errors import ModelUnavailableError
from pipelines.models.clients import Clients

Probed = Literal["chat", "embedding", "rerank", "search"]

_PATIENCE_SECONDS = 25  # LYShop's console gives up after 30


async def probe(clients: Clients, kind: Probed, user: str) -> str:
    """What the service said, in a few words. Raises if it is not set up or does not work."""
    try:
        with asking_for(user):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                return await _call(clients, kind)
    except TimeoutError:
        raise ModelUnavailableError(
            f"The {kind} service did not answer within {_PATIENCE_SECONDS} s."
        ) from None


async def _call(clients: Clients, kind: Probed) -> str:
    if kind == "chat" and clients.chat:
        completion = await clients.chat.complete([{"role": "user", "content": "Reply with the word OK."}])
        if not completion.text:
            raise ModelUnavailableError("The chat model said nothing.")
        return completion.text
    if kind == "embedding" and clients.embedder:
        return f"{(await clients.embedder.embed_queries(['delivery time'])).shape[1]} dimensions"
    if kind == "rerank" and clients.reranker:
        scores = await clients.reranker.score("delivery time", ["Delivery takes a day.", "We sell lamps."])
        return f"{len(scores)} scores"
    if kind == "search" and clients.web_search:
        return f"{len(await clients.web_search.search('delivery time', 1, 'en'))} results"
    raise InvalidError(f"No {kind} connection is set up.")
