"""Takes shoppers' messages in, and keeps a worker on each lane that has tasks."""

import asyncio
import logging
from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from im_service.channels.workers import DeliveryWorker, IntakeWorker
from im_service.desk.intent import wants_person
from im_service.desk.ledger import Ledger
from im_service.desk.records import DELIVERY, INTAKE, JUDGE, TOOL, TURN, Message
from im_service.hub import tasks, turns
from im_service.hub.events import ReachEvent
from im_service.hub.tasks import Worker
from im_service.hub.tool_worker import ToolWorker
from im_service.hub.turn_worker import TurnWorker
from im_service.jobs import cancel
from im_service.operating.metrics import TASKS
from im_service.quality.judging import JudgeWorker
from im_service.tenants import Tenant

if TYPE_CHECKING:
    from im_service.services import Services

logger = logging.getLogger(__name__)

_WORKERS: dict[str, type[Worker]] = {
    TURN: TurnWorker,
    TOOL: ToolWorker,
    DELIVERY: DeliveryWorker,
    INTAKE: IntakeWorker,
    JUDGE: JudgeWorker,
}
_LEASE_CHECK_SECONDS = 2


class Hub:
    def __init__(self, services: "Services") -> None:
        self._services = services
        self._workers: dict[str, tuple[Worker, asyncio.Task[None]]] = {}  # by lane
        # For each tenant, so that one's flood holds up no other.
        rules = services.settings.hub
        self.turn_slots: dict[str, asyncio.Semaphore] = defaultdict(
            partial(asyncio.Semaphore, rules.turns_at_once)
        )
        self.tool_slots: dict[str, asyncio.Semaphore] = defaultdict(
            partial(asyncio.Semaphore, rules.tools_at_once)
        )

    async def receive(self, tenant: Tenant, event: ReachEvent) -> Message:
        """When this returns the message is durable, and so is the promise to answer it."""
        services, content = self._services, event.payload
        await services.limits.require(
            f"messages:{tenant.name}:{event.channel_id}:{event.user_id}", services.settings.limits.messages
        )
        policy = await services.assistant.policy(tenant.name)
        if content.type == "text" and wants_person(content.text, policy.human_keywords):
            event = replace(event, wants_person=True)
        most_waiting = services.settings.hub.most_waiting
        return await services.desk.run(
            tenant.name, turns.admit, event, ai_enabled=policy.enabled, most_waiting=most_waiting
        )

    async def run(self) -> None:
        """Work on tasks until cancelled, then leave the unfinished ones for the next process."""
        desk = self._services.desk
        desk.node = self._services.node
        desk.after_commit.append(self._follow)
        try:
            while True:
                try:
                    for name, lanes in self._lanes_by_tenant().items():
                        await desk.run(name, tasks.renew, lanes)
                    for name in await self._services.db.read(tasks.tenants_with_orphans):
                        await desk.run(name, tasks.claim_orphans)
                except Exception:
                    logger.exception("The tasks' leases could not be checked")
                await asyncio.sleep(_LEASE_CHECK_SECONDS)
        finally:
            desk.after_commit.remove(self._follow)
            busy = self._lanes_by_tenant()
            await cancel(task for _, task in self._workers.values())
            await asyncio.gather(*(desk.run(name, tasks.release) for name in busy), return_exceptions=True)
            desk.node = ""

    def _follow(self, ledger: Ledger) -> None:
        for lane in ledger.lanes_ended:
            if running := self._workers.pop(lane, None):
                running[1].cancel()
        for lane in ledger.lanes_with_work:
            if lane not in self._workers or self._workers[lane][1].done():
                worker = _WORKERS[tasks.kind_of(lane)](self._services, ledger.tenant, lane)
                task = asyncio.create_task(worker.work())
                task.add_done_callback(partial(self._forget, lane))
                self._workers[lane] = (worker, task)
                TASKS.labels(tasks.kind_of(lane)).inc()
            self._workers[lane][0].nudged.set()

    def _forget(self, lane: str, task: asyncio.Task[None]) -> None:
        TASKS.labels(tasks.kind_of(lane)).dec()
        if lane in self._workers and self._workers[lane][1] is task:
            del self._workers[lane]
        if not task.cancelled() and (error := task.exception()):
            logger.error("A task failed, and resumes when its lease runs out", exc_info=error)

    def _lanes_by_tenant(self) -> dict[str, list[str]]:
        lanes: dict[str, list[str]] = defaultdict(list)
        for lane, (worker, _) in self._workers.items():
            lanes[worker.tenant.name].append(lane)
        return lanes
