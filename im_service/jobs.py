"""Work that runs for as long as the server does."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager

logger = logging.getLogger(__name__)

Job = Callable[[], Awaitable[object]]

_RESTART_SECONDS = 1


@asynccontextmanager
async def running(jobs: Iterable[Job]) -> AsyncIterator[None]:
    """Run the jobs beside the block. One that raises starts again; one that returns is done."""
    tasks = [asyncio.create_task(_supervise(job)) for job in jobs]
    try:
        yield
    finally:
        await cancel(tasks)


def every(seconds: float, step: Job) -> Job:
    async def repeat() -> None:
        while True:
            await step()
            await asyncio.sleep(seconds)

    return repeat


async def cancel(tasks: Iterable[asyncio.Task[None]]) -> None:
    stopping = list(tasks)
    for task in stopping:
        task.cancel()
    await asyncio.gather(*stopping, return_exceptions=True)


async def _supervise(job: Job) -> None:
    while True:
        try:
            await job()
            return
        except Exception:
            logger.exception("A background job failed, and starts again")
            await asyncio.sleep(_RESTART_SECONDS)
