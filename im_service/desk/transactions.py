"""A tenant's actions take turns, and those that wait together share one commit.

Taking turns is what makes ids grow in commit order on PostgreSQL, and what lets an action read and
then write without a race. An action may run twice, so it must touch nothing but its ledger.
"""

import asyncio
from collections.abc import Callable
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from sqlalchemy import Connection

from im_service.desk.ledger import Ledger, new_trace_id
from im_service.storage.database import Database, lock
from im_service.tenants import Tenant, Tenants

P = ParamSpec("P")
T = TypeVar("T")

_LARGEST_BATCH = 128


class _Waiting(NamedTuple):
    action: Callable[[Ledger], Any]
    outcome: asyncio.Future[Any]


class _ActionFailedError(Exception):
    def __init__(self, position: int, error: Exception) -> None:
        self.position = position
        self.error = error


class Transactions:
    def __init__(self, db: Database, tenants: Tenants) -> None:
        self._db = db
        self._tenants = tenants
        self._waiting: dict[str, list[_Waiting]] = {}
        self._writers: set[asyncio.Task[None]] = set()
        self.node = ""  # set while this process works on tasks
        self.after_commit: list[Callable[[Ledger], None]] = []

    def run(
        self, tenant: str, action: Callable[Concatenate[Ledger, P], T], *args: P.args, **kw: P.kwargs
    ) -> asyncio.Future[T]:
        """The action takes its place in line at once, and runs even if its caller is cancelled."""
        outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        if tenant not in self._waiting:
            self._waiting[tenant] = []
            writer = asyncio.create_task(self._write(tenant))
            self._writers.add(writer)
            writer.add_done_callback(self._writers.discard)
        self._waiting[tenant].append(_Waiting(lambda ledger: action(ledger, *args, **kw), outcome))
        return outcome

    async def finish(self) -> None:
        await asyncio.gather(*self._writers)

    async def _write(self, tenant: str) -> None:
        waiting, size = self._waiting[tenant], _LARGEST_BATCH
        try:
            while waiting:
                batch, size = waiting[:size], _LARGEST_BATCH
                try:
                    ledger, results = await self._db.write(
                        _apply, await self._tenants.get(tenant), self.node, batch
                    )
                except _ActionFailedError as failed:
                    if failed.position:
                        size = failed.position  # those before it go again, by themselves
                    else:
                        _fail([waiting.pop(0)], failed.error)
                    continue
                except Exception as error:
                    _fail(batch, error)
                else:
                    for each, result in zip(batch, results, strict=True):
                        if not each.outcome.done():
                            each.outcome.set_result(result)
                    for listener in self.after_commit:
                        listener(ledger)
                del waiting[: len(batch)]
        finally:
            del self._waiting[tenant]


def _apply(
    connection: Connection, tenant: Tenant, node: str, batch: list[_Waiting]
) -> tuple[Ledger, list[Any]]:
    lock(connection, f"desk:{tenant.name}")
    ledger, results = Ledger(connection, tenant, node), []
    for position, each in enumerate(batch):
        ledger.trace_id = new_trace_id()
        try:
            results.append(each.action(ledger))
        except Exception as error:
            raise _ActionFailedError(position, error) from error
    ledger.flush()
    return ledger, results


def _fail(batch: list[_Waiting], error: Exception) -> None:
    for each in batch:
        if not each.outcome.done():
            each.outcome.set_exception(error)
