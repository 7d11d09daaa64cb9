"""How far each tenant's knowledge has come, without a query for every question."""

import time
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection

from im_service.knowledge.rows import Revisions, read_revisions
from im_service.storage.database import Database

P = ParamSpec("P")
T = TypeVar("T")

_FRESH_SECONDS = 0.05  # how late a change made by another process may be seen


class RevisionWatch:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._known: dict[str, tuple[float, Revisions]] = {}
        self._written_at: dict[str, float] = {}

    async def current(self, tenant: str) -> Revisions:
        read_at, revisions = self._known.get(tenant, (0.0, Revisions()))
        now = time.perf_counter()
        if read_at <= max(now - _FRESH_SECONDS, self._written_at.get(tenant, 0.0)):
            revisions = await self._db.read(read_revisions, tenant)
            self._known[tenant] = (now, revisions)
        return revisions

    async def write(
        self, work: Callable[Concatenate[Connection, str, P], T], tenant: str, *args: P.args, **kw: P.kwargs
    ) -> T:
        """Run a transaction that raises one of the tenant's revisions. This process sees it at once."""
        try:
            return await self._db.write(work, tenant, *args, **kw)
        finally:
            self._written_at[tenant] = time.perf_counter()
