"""The local embedder, loaded aside so that the service runs without it until it is there."""

import asyncio
import logging
import threading
import time
from concurrent.futures import Future
from contextlib import suppress

from pipelines.errors import ModelUnavailableError
from pipelines.models.embedder import Embedder
from pipelines.models.local import local_embedder

logger = logging.getLogger(__name__)

FIRST_RETRY_SECONDS = 15.0
_LAST_RETRY_SECONDS = 600.0
CACHED_LOAD_SECONDS = 6.0  # a load that takes longer is a download, which no shopper should wait for


class LocalEmbedding:
    def __init__(self, model: str) -> None:
        self._model = model
        self._attempt: Future[Embedder] | None = None
        self._worth_waiting_until = 0.0
        self._failures = 0
        self._retry_at = 0.0

    async def get(self, *, wait: bool) -> Embedder:
        """Without `wait`, raises rather than outlast the load of a model that is already on disk."""
        attempt = self._current_attempt()
        if not attempt.done():
            await _outwait(attempt, None if wait else self._worth_waiting_until - time.monotonic())
        if not attempt.done():
            raise ModelUnavailableError(f"The model {self._model} is still loading.")
        if error := attempt.exception():
            raise ModelUnavailableError(str(error))
        return attempt.result()

    async def aclose(self) -> None:
        """A process that exits while a thread is in the model's native code aborts."""
        if self._attempt:
            await _outwait(self._attempt, self._worth_waiting_until - time.monotonic())

    def _current_attempt(self) -> Future[Embedder]:
        attempt, now = self._attempt, time.monotonic()
        if attempt is None:
            self._worth_waiting_until = now + CACHED_LOAD_SECONDS
        if attempt is None or (attempt.done() and attempt.exception() and self._retry_at <= now):
            attempt = self._attempt = Future()
            attempt.set_running_or_notify_cancel()
            # A daemon, so that a download does not hold up the service's exit.
            threading.Thread(target=self._load, args=[attempt], name="embedder-load", daemon=True).start()
        return attempt

    def _load(self, attempt: Future[Embedder]) -> None:
        try:
            embedder = local_embedder(self._model)
        except ModelUnavailableError as error:
            if not self._failures:
                logger.warning("%s Searching by keyword only, until the model can be loaded.", error)
            pause = min(FIRST_RETRY_SECONDS * 2 ** min(self._failures, 10), _LAST_RETRY_SECONDS)
            self._failures, self._retry_at = self._failures + 1, time.monotonic() + pause
            attempt.set_exception(error)
        else:
            if self._failures:
                logger.info("The model %s has loaded; entries are now being embedded.", self._model)
            attempt.set_result(embedder)


async def _outwait(attempt: Future[Embedder], seconds: float | None) -> None:
    if seconds is None or seconds > 0:
        with suppress(TimeoutError, ModelUnavailableError):
            await asyncio.wait_for(asyncio.wrap_future(attempt), seconds)
