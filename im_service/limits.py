"""Rate limits, counted by the minute."""

import time
from collections import Counter
from typing import TYPE_CHECKING

from im_service.errors import TooManyError

if TYPE_CHECKING:
    from im_service.operating.shared import Shared


class Limits:
    """All counts start afresh together, so that forgetting idle callers costs nothing."""

    def __init__(self, shared: "Shared | None") -> None:
        self._shared = shared
        self._counts: Counter[str] = Counter()
        self._window_ends = 0.0

    async def allow(self, key: str, per_minute: int) -> bool:
        if (now := time.monotonic()) >= self._window_ends:
            self._counts.clear()
            self._window_ends = now + 60
        self._counts[key] += 1
        everywhere = (
            await self._shared.count(key) if self._shared and self._counts[key] <= per_minute else None
        )
        return (everywhere or self._counts[key]) <= per_minute

    async def require(self, key: str, per_minute: int) -> None:
        if not await self.allow(key, per_minute):
            raise TooManyError("Too many requests; try again in a minute.")
