"""Tasks that are done one by one, tried again after a pause, and at last given up."""

import asyncio
import logging
from abc import abstractmethod
from collections.abc import Callable

from im_service.desk.ledger import Ledger
from im_service.hub import dead_letters
from im_service.hub.responses import reason_of
from im_service.hub.tasks import MOST_ATTEMPTS, Task, Worker, kind_of, pending_in, take_off
from pipelines.errors import ReplydeskError

logger = logging.getLogger(__name__)

_LONGEST_PAUSE = 120

# What a task changes. It is applied in the transaction that takes the task off, and so just once.
Effect = Callable[[Ledger], object]


class ErrandError(ReplydeskError):
    def __init__(self, reason: str, *, is_final: bool = False, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.is_final = is_final
        self.retry_after = retry_after


class ErrandWorker(Worker):
    """A task may run more than once, as when a process dies before it could save the outcome."""

    @abstractmethod
    async def run(self, task: Task) -> Effect | None: ...

    def give_up(self, ledger: Ledger, task: Task, reason: str) -> None:
        dead_letters.add(ledger, task, reason)

    async def step(self) -> None:
        services, tenant = self.services, self.tenant.name
        for task in await services.db.read(pending_in, tenant, self.lane, services.node, 1):
            await services.desk.run(tenant, _conclude, task, await self._effect_of(task))

    async def _effect_of(self, task: Task) -> Effect | None:
        pauses, reason = list(self.services.settings.hub.retry_seconds), "It was interrupted too often."
        while task.attempts <= MOST_ATTEMPTS:
            try:
                return await self.run(task)
            except Exception as error:
                failure = error if isinstance(error, ErrandError) else ErrandError(reason_of(error))
            reason = str(failure)
            if failure.is_final or not pauses:
                break
            await asyncio.sleep(max(pauses.pop(0), min(failure.retry_after, _LONGEST_PAUSE)))
        about = {"tenant": self.tenant.name, "trace_id": task.trace_id}
        logger.warning("Gave up on a %s: %s", kind_of(self.lane), reason, extra=about)
        return lambda ledger: self.give_up(ledger, task, reason)


def _conclude(ledger: Ledger, task: Task, effect: Effect | None) -> None:
    if take_off(ledger, [task]) and effect:
        effect(ledger)
