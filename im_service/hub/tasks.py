"""The task table. Tasks that must keep their order share a lane, and a lane has one worker.

A process renews its leases while it works; those of a dead one run out and are claimed.
"""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, bindparam, delete, func, select, update

from im_service.clock import now_ms
from im_service.desk.ledger import IN_LANE, LEASE_MS, Ledger
from im_service.storage.tables.desk import messages, tasks
from im_service.tenants import Tenant

if TYPE_CHECKING:
    from im_service.services import Services

MOST_ATTEMPTS = 3  # past this, the task itself may be what kills the process

_LEASES = select(tasks.c.id, tasks.c.lease).where(IN_LANE).order_by(tasks.c.id).limit(bindparam("limit"))
_PENDING = (
    select(
        *tasks.c["id", "lane", "session_id", "message_id", "trace_id", "payload", "attempts", "created_at"],
        func.coalesce(messages.c.content, "").label("text"),
    )
    .outerjoin(messages, messages.c.id == tasks.c.message_id)
    .where(IN_LANE, tasks.c.lease == bindparam("lease"))
    .order_by(tasks.c.id)
    .limit(bindparam("limit"))
)
_DELETE_UP_TO = delete(tasks).where(IN_LANE, tasks.c.id <= bindparam("last_id"))


@dataclass(frozen=True, slots=True)
class Task:
    id: int
    lane: str
    session_id: int
    message_id: int
    trace_id: str
    payload: dict[str, Any]
    attempts: int  # how often a process gave up or died while it had this task
    created_at: int
    text: str  # its message's


class Worker(ABC):
    def __init__(self, services: "Services", tenant: Tenant, lane: str) -> None:
        self.services = services
        self.tenant = tenant
        self.lane = lane
        self.nudged = asyncio.Event()

    async def work(self) -> None:
        while self.nudged.is_set():
            self.nudged.clear()
            await self.step()

    @abstractmethod
    async def step(self) -> None:
        """Deal with the lane's first tasks. Taking them off nudges again if more wait."""


def kind_of(lane: str) -> str:
    return lane.partition(":")[0]


def pending_in(connection: Connection, tenant: str, lane: str, node: str, limit: int) -> list[Task]:
    rows = connection.execute(_PENDING, {"tenant": tenant, "lane": lane, "lease": node, "limit": limit})
    return [Task(**row._asdict()) for row in rows]


def take_off(ledger: Ledger, done: Sequence[Task], *, only_if_last: bool = False) -> bool:
    """Whether these were still the first of their lane, and ours. Only then may their outcome be saved."""
    lane = {"tenant": ledger.tenant.name, "lane": done[0].lane}
    leases = ledger.connection.execute(_LEASES, lane | {"limit": len(done) + 1}).all()
    if not leases or leases[0].lease != ledger.node:
        return False
    is_first = leases[0].id == done[0].id
    if len(leases) > len(done) or not is_first:
        ledger.lanes_with_work.add(done[0].lane)
        if only_if_last or not is_first:
            return False
    ledger.connection.execute(_DELETE_UP_TO, lane | {"last_id": done[-1].id})
    ledger.trace_id = done[0].trace_id
    return True


def renew(ledger: Ledger, lanes: Collection[str]) -> None:
    """Extend our leases, and stop work on lanes that another process has ended or claimed."""
    ours = (
        update(tasks).filter_by(tenant=ledger.tenant.name, lease=ledger.node).where(tasks.c.lane.in_(lanes))
    )
    kept = ledger.connection.scalars(ours.values(lease_until=ledger.now + LEASE_MS).returning(tasks.c.lane))
    ledger.lanes_ended.update(set(lanes) - set(kept))


def tenants_with_orphans(connection: Connection) -> list[str]:
    return list(connection.scalars(select(tasks.c.tenant).where(tasks.c.lease_until <= now_ms()).distinct()))


def claim_orphans(ledger: Ledger) -> None:
    ours = tasks.c.tenant == ledger.tenant.name
    # Only a lane's first task can have been running, so only it has had an attempt.
    running = select(func.min(tasks.c.id)).where(ours, tasks.c.lease_until.between(1, ledger.now))
    tried = update(tasks).where(tasks.c.id.in_(running.group_by(tasks.c.lane)))
    ledger.connection.execute(tried.values(attempts=tasks.c.attempts + 1))
    claimed = update(tasks).where(ours, tasks.c.lease_until <= ledger.now)
    claimed = claimed.values(lease=ledger.node, lease_until=ledger.now + LEASE_MS)
    ledger.lanes_with_work.update(ledger.connection.scalars(claimed.returning(tasks.c.lane)))


def release(ledger: Ledger) -> None:
    """Leave our tasks to whichever process looks next."""
    ours = update(tasks).filter_by(tenant=ledger.tenant.name, lease=ledger.node)
    ledger.connection.execute(ours.values(lease="", lease_until=0))
