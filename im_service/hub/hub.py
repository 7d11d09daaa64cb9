"""Takes shoppers' messages in, and has each session's turns answered one at a time."""

import asyncio
import logging
from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING

from im_service.desk.intent import wants_person
from im_service.desk.ledger import Ledger
from im_service.desk.records import Message
from im_service.hub import tasks
from im_service.hub.events import ReachEvent
from im_service.hub.worker import Worker
from im_service.jobs import cancel
from im_service.tenants import Tenant

if TYPE_CHECKING:
    from im_service.services import Services

logger = logging.getLogger(__name__)

_TURNS_AT_ONCE = 64
_LEASE_CHECK_SECONDS = 2


class Hub:
    def __init__(self, services: "Services") -> None:
        self._services = services
        self._workers: dict[int, tuple[Worker, asyncio.Task[None]]] = {}  # by session
        self._slots = asyncio.Semaphore(_TURNS_AT_ONCE)

    async def receive(self, tenant: Tenant, event: ReachEvent) -> Message:
        """When this returns the message is durable, and so is the promise to answer it."""
        services, content = self._services, event.payload
        await services.limits.require(
            f"messages:{tenant.name}:{event.session_key}", services.settings.limits.messages
        )
        policy = await services.assistant.policy(tenant.name)
        asks_for_person = content.type == "text" and wants_person(content.text, policy.human_keywords)
        return await services.desk.run(
            tenant.name,
            tasks.admit,
            event,
            services.node,
            ai_enabled=policy.enabled,
            wants_person=asks_for_person,
        )

    async def run(self) -> None:
        """Work on tasks until cancelled, then leave the unfinished ones for the next process."""
        desk = self._services.desk
        desk.after_commit.append(self._follow)
        try:
            while True:
                try:
                    await self._renew(tasks.LEASE_MS)
                    await self._claim_orphans()
                except Exception:
                    logger.exception("The tasks' leases could not be checked")
                await asyncio.sleep(_LEASE_CHECK_SECONDS)
        finally:
            desk.after_commit.remove(self._follow)
            try:
                await self._renew(0)
            finally:
                await cancel(task for _, task in self._workers.values())

    def _follow(self, ledger: Ledger) -> None:
        for session_id in ledger.taken_from_ai:
            self._stop(session_id)
        for session_id in ledger.awaiting_ai:
            if session_id not in self._workers or self._workers[session_id][1].done():
                worker = Worker(self._services, ledger.tenant, session_id, self._slots)
                task = asyncio.create_task(worker.work())
                task.add_done_callback(partial(self._forget, session_id))
                self._workers[session_id] = (worker, task)
            self._workers[session_id][0].nudge()

    def _stop(self, session_id: int) -> None:
        if running := self._workers.pop(session_id, None):
            running[1].cancel()

    def _forget(self, session_id: int, task: asyncio.Task[None]) -> None:
        if session_id in self._workers and self._workers[session_id][1] is task:
            del self._workers[session_id]
        if not task.cancelled() and (error := task.exception()):
            logger.error("A turn failed, and resumes when its lease runs out", exc_info=error)

    async def _renew(self, for_ms: int) -> None:
        by_tenant: defaultdict[str, list[int]] = defaultdict(list)
        for session_id, (worker, _) in self._workers.items():
            by_tenant[worker.tenant.name].append(session_id)
        for name, session_ids in by_tenant.items():
            await self._services.desk.run(name, tasks.renew, session_ids, self._services.node, for_ms)

    async def _claim_orphans(self) -> None:
        services = self._services
        for name in await services.db.read(tasks.tenants_with_orphans):
            await services.desk.run(name, tasks.claim_orphans, services.node)
