"""Background work that is retried until it succeeds."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field

from pipelines.errors import ReplydeskError

_log = logging.getLogger(__name__)

_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 60.0


@dataclass
class _Job:
    work: Callable[[], Awaitable[object]]
    asked_again: asyncio.Event = field(default_factory=asyncio.Event)
    error: str = ""


class Jobs:
    """At most one runs for each key. Asking for one that is running makes it run once more."""

    def __init__(self) -> None:
        self._jobs: dict[Hashable, _Job] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._jobs

    def start(self, key: Hashable, work: Callable[[], Awaitable[object]]) -> None:
        if job := self._jobs.get(key):
            job.asked_again.set()
            return
        job = self._jobs[key] = _Job(work)
        task = asyncio.create_task(self._run(key, job))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def error(self, key: Hashable) -> str:
        """Why the job is waiting to try again."""
        return self._jobs[key].error if key in self._jobs else ""

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._jobs.clear()

    async def _run(self, key: Hashable, job: _Job) -> None:
        pause = _FIRST_PAUSE
        while True:
            job.asked_again.clear()
            try:
                await job.work()
            except Exception as error:
                is_known = isinstance(error, ReplydeskError)
                reason = str(error) if is_known else "An internal error occurred; see the log."
                if reason != job.error:
                    _log.warning("Indexing for %s will be retried: %s", key, reason, exc_info=not is_known)
                job.error = reason
                with suppress(TimeoutError):
                    await asyncio.wait_for(job.asked_again.wait(), pause)
                pause = min(2 * pause, _LONGEST_PAUSE)
            else:
                job.error = ""
                if not job.asked_again.is_set():
                    del self._jobs[key]
                    return
