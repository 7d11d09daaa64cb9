"""What replicas share through Redis: word that there is news, frames that are never stored, and counts.

Nothing here is needed for a message to arrive. While Redis is away, frames come a second late, drafts
stay on their replica, and each replica counts by itself.
"""

import asyncio
import json
import logging
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import RedisError

from im_service.errors import InvalidError

logger = logging.getLogger(__name__)

_PATIENCE_SECONDS = 0.5
_REST_SECONDS = 1  # after a failure, so that a Redis that hangs slows nobody down
_MOST_UNSENT = 10_000


class Shared:
    def __init__(self, url: str, installation: str, node: str) -> None:
        limits: dict[str, Any] = {
            "socket_timeout": _PATIENCE_SECONDS,
            "socket_connect_timeout": _PATIENCE_SECONDS,
        }
        try:
            self._redis = Redis.from_url(url, retry=Retry(NoBackoff(), 1), max_connections=1000, **limits)
        except ValueError:
            raise InvalidError("redis_url must look like redis://:password@host:6379/0.") from None
        self._prefix = f"replydesk:{installation}"
        self._node = node
        self._unsent: deque[tuple[str, Any]] = deque(maxlen=_MOST_UNSENT)
        self._has_unsent = asyncio.Event()
        self._rests_until = 0.0

    def tell(self, tenant: str, dispatch: Any = None) -> None:
        """With no dispatch, it only says "look"."""
        self._unsent.append((tenant, dispatch))
        self._has_unsent.set()

    async def send(self) -> None:
        while await self._has_unsent.wait():
            self._has_unsent.clear()
            told, pipe = list(self._unsent), self._redis.pipeline(transaction=False)
            self._unsent.clear()
            for tenant, dispatch in told:
                pipe.publish(f"{self._prefix}:{tenant}", json.dumps([self._node, tenant, dispatch]))
            await self._attempt(pipe.execute)

    async def listen(self, hear: Callable[[str, Any], None]) -> None:
        async def subscribed() -> None:
            async with self._redis.pubsub(ignore_subscribe_messages=True) as news:
                await news.psubscribe(f"{self._prefix}:*")
                while True:
                    if (message := await news.get_message(timeout=5)) is None:
                        await news.ping()  # a connection that died in silence fails here
                    elif message["type"] == "pmessage":
                        node, tenant, dispatch = json.loads(message["data"])
                        if node != self._node:
                            hear(tenant, dispatch)

        while True:
            await self._attempt(subscribed)
            await asyncio.sleep(_REST_SECONDS)

    async def count(self, key: str) -> int | None:
        """How often the key has been counted in this minute, by all replicas. None if Redis is away."""
        name = f"{self._prefix}:count:{int(time.time()) // 60}:{key}"
        pipe = self._redis.pipeline(transaction=False)
        pipe.incr(name)
        pipe.expire(name, 120)
        counted = await self._attempt(pipe.execute)
        return int(counted[0]) if counted else None

    async def is_there(self) -> bool:
        return bool(await self._attempt(self._redis.ping))

    async def aclose(self) -> None:
        await self._redis.aclose()

    async def _attempt(self, call: Callable[[], Any]) -> Any:
        if time.monotonic() < self._rests_until:
            return None
        try:
            result = await call()
        except (RedisError, OSError) as error:
            if time.monotonic() > self._rests_until + 60 or not self._rests_until:
                logger.warning("Redis cannot be reached (%s); going on without it.", type(error).__name__)
            self._rests_until = time.monotonic() + _REST_SECONDS
            return None
        return result
