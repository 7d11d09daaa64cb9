"""A limit on calls at one time, under which a waiting shopper goes before background work."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Slots:
    def __init__(self, count: int) -> None:
        self._all = asyncio.Semaphore(count)
        # Background work leaves a slot free where there are two, and only one such call queues at a time.
        self._background = asyncio.Semaphore(max(1, count - 1))
        self._next_in_background = asyncio.Lock()
        self._live_waiting = 0

    @asynccontextmanager
    async def taken(self, *, background: bool) -> AsyncIterator[None]:
        if background:
            await self._background.acquire()
        try:
            await (self._acquire_last() if background else self._acquire_first())
            try:
                yield
            finally:
                self._all.release()
        finally:
            if background:
                self._background.release()

    async def _acquire_first(self) -> None:
        self._live_waiting += 1
        try:
            await self._all.acquire()
        finally:
            self._live_waiting -= 1

    async def _acquire_last(self) -> None:
        async with self._next_in_background:
            await self._all.acquire()
            # The semaphore is fair, so giving the slot back puts this call behind every waiting shopper.
            while self._live_waiting:
                self._all.release()
                await self._all.acquire()
