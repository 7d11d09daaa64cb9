"""The way in to the desk: `run` an action from this package on a tenant's ledger."""

import time

from im_service.accounts.identity import REPLY, Identity
from im_service.clock import now_ms
from im_service.desk import presence, upkeep
from im_service.desk.transactions import Transactions
from im_service.storage.database import Database
from im_service.tenants import Tenants


class Desk(Transactions):
    def __init__(self, db: Database, tenants: Tenants) -> None:
        super().__init__(db, tenants)
        self._started_at = now_ms()
        self._noted: dict[str, float] = {}

    async def note_activity(self, who: Identity) -> None:
        """An agent who works by REST alone is present too. Only now and then is that worth a write."""
        if who.can(REPLY) and (now := time.monotonic()) >= self._noted.get(who.key, 0):
            self._noted[who.key] = now + min(15, who.tenant.options.agent_timeout_seconds / 4)
            await self.run(who.tenant.name, presence.seen, who.user_id)

    async def sweep(self) -> None:
        for name in await self._db.read(upkeep.busy_tenants):
            await self.run(name, upkeep.sweep, self._started_at)
