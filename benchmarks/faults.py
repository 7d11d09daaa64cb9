"""Numbered messages while everything that can break does. It exits 1 if one is lost, doubled or out of order.

uv run python -m benchmarks.faults --kills 50

It runs the compose file's layout as plain processes on loopback, and so needs PostgreSQL, Redis and nginx.
"""

import argparse
import asyncio
import itertools
import json
import random
import resource
import socket
import sys
import tempfile
from collections import Counter
from contextlib import AsyncExitStack
from pathlib import Path

import httpx
import uvloop
from sqlalchemy import func, select
from websockets.asyncio.client import connect

from benchmarks.baseline import show
from benchmarks.fault_parts import Client, Fickle, Partner
from im_service.accounts.tokens import issue
from im_service.jobs import cancel
from im_service.services import Services
from im_service.settings import Settings
from im_service.storage.tables.desk import messages, tasks
from tests.im_service.live import Live, free_port
from tests.im_service.program import NO_MODELS, Program
from tests.im_service.scenes import teach
from tests.im_service.stores import Postgres, Proxy, Redis

SETTLE_SECONDS = 90
WITH_AI, WITH_PEOPLE = range(1, 7), range(7, 10)


async def talking(stack: AsyncExitStack, services: Services, url: str) -> tuple[list[Client], Client]:
    """Shoppers who write numbered messages, and an agent who reads everything."""
    tenant = await services.tenants.get("default")
    shoppers = [Client(url, issue(tenant, number, "user"), number) for number in (*WITH_AI, *WITH_PEOPLE)]
    for shopper in shoppers[len(WITH_AI) :]:
        shopper.write("talk to a person")
    agent = Client(url, issue(tenant, 1, "admin", perms=["*"]), 0)
    running = [asyncio.create_task(client.run()) for client in (*shoppers, agent)]
    stack.push_async_callback(cancel, running)
    return shoppers, agent


async def write_on(shoppers: list[Client]) -> None:
    for number in itertools.count():
        for shopper in shoppers:
            shopper.write(f"Do you ship abroad, parcel {shopper.user_id}-{number}?")
        await asyncio.sleep(0.5)


async def never_read(stack: AsyncExitStack, services: Services, port: int) -> None:
    token = issue(await services.tenants.get("default"), 2, "admin", perms=["im:view"])
    narrow = socket.create_connection(("127.0.0.1", port))
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    stuck = await connect(
        f"ws://127.0.0.1/ws/im?sync=1&after=0&token={token}", sock=narrow, ping_interval=None
    )
    stuck.transport.pause_reading()
    stack.callback(stuck.transport.abort)


async def verdict(
    name: str, services: Services, shoppers: list[Client], agent: Client, partner: Partner | None
) -> bool:
    async def problems() -> tuple[list[str], dict[str, int]]:
        stored = await services.db.read(lambda c: c.execute(select(messages).order_by(messages.c.id)).all())
        found, answers = [], Counter(asked for row in stored for asked in row.extra.get("reply_to", ()))
        if await services.db.read(lambda c: c.scalar(select(func.count()).select_from(tasks))):
            found.append("tasks are left")
        if agent.heard != [row.id for row in stored]:
            found.append("the agent did not get every message once and in order")
        for shopper in shoppers:
            theirs = [row for row in stored if row.user_id == shopper.user_id]
            written = [row for row in theirs if row.sender_type == 1]
            if shopper.unacknowledged or [row.content for row in written] != shopper.written:
                found.append(f"shopper {shopper.user_id}'s messages are not stored once and in order")
            # A socket does not hear its own messages, unless they are replayed.
            if shopper.heard != [row.id for row in theirs if row.sender_type != 1 or row.id in shopper.heard]:
                found.append(f"shopper {shopper.user_id} did not get every message once and in order")
            if any(answers[row.id] != (shopper.user_id in WITH_AI) for row in written):
                found.append(f"shopper {shopper.user_id} did not get exactly the answers that were due")
        found += partner.problems([row for row in stored if row.user_id < 0], answers) if partner else []
        outcomes = Counter(row.extra["outcome"] for row in stored if "outcome" in row.extra)
        return found, {"messages": len(stored), **outcomes}

    for _ in range(SETTLE_SECONDS):
        await asyncio.sleep(1)
        found, counts = await problems()
        if not found:
            break
    show(
        name,
        **counts,
        reconnects=sum(client.connections - 1 for client in (*shoppers, agent)),
        problems=found,
    )
    return not found


async def replicas_under_fire(folder: Path, kills: int) -> bool:
    rng, ports = random.Random(0), [free_port(), free_port()]
    async with AsyncExitStack() as stack:
        postgres, redis, proxy = (stack.enter_context(part) for part in (Postgres(), Redis(), Proxy(ports)))
        outside, partner = stack.enter_context(Fickle()), stack.enter_context(Partner())
        (folder / "config").mkdir()
        shared = {"database_url": postgres.url, "redis_url": redis.url}
        (folder / "config/settings.yaml").write_text(json.dumps(shared | outside.settings()))
        (folder / "config/tenants/default").mkdir(parents=True)
        (folder / "config/tenants/default/pipeline.yaml").write_text(
            "deadline: 1\nstages: {answer_gate: false, generate: {verbatim_above: 1}}"
        )
        services = Services(
            Settings(data_dir=folder / "data", config_dir=folder, **shared, embedding_model=None)
        )
        stack.push_async_callback(services.aclose)
        replicas = [await stack.enter_async_context(AsyncExitStack()) for _ in ports]

        async def start(which: int) -> Live:
            return await replicas[which].enter_async_context(
                Program(folder, **NO_MODELS).serving(port=ports[which])
            )

        lives = [await start(0), await start(1)]
        client = await stack.enter_async_context(
            httpx.AsyncClient(base_url=proxy.url, trust_env=False, verify=False)
        )
        through_proxy = Live(services, None, proxy.url, client, stack)
        await teach(through_proxy, "Do you ship abroad?", "Yes, we do.")
        await partner.join(through_proxy)
        shoppers, agent = await talking(stack, services, proxy.url)
        writing, posting = asyncio.create_task(write_on(shoppers)), asyncio.create_task(partner.post_on())
        for kill in range(kills):
            outside.mood = ("well", "stalled", "broken")[kill % 3]
            await never_read(stack, services, ports[1 - kill % 2])
            await asyncio.sleep(rng.uniform(0.3, 1.5))
            lives[kill % 2].process.kill()
            await replicas[kill % 2].aclose()
            if store := {1: redis, 2: postgres}.get(kill % 5):
                await asyncio.to_thread(store.stop)
                await asyncio.sleep(1)
                await asyncio.to_thread(store.start)
            lives[kill % 2] = await start(kill % 2)
        outside.mood, partner.is_done = "well", True
        await cancel([writing])
        await posting
        is_sound = await verdict(f"two replicas, {kills} kills", services, shoppers, agent, partner)
        if "eyJ" in (proxy.folder / "access.log").read_text():
            sys.exit("The proxy has logged a token.")
        return is_sound


async def full_disk(folder: Path) -> bool:
    """The server may make no file longer, which SQLite meets as it would a full disk."""
    async with AsyncExitStack() as stack:
        services = Services(Settings(data_dir=folder / "data", config_dir=folder, embedding_model=None))
        stack.push_async_callback(services.aclose)
        live = await stack.enter_async_context(Program(folder, **NO_MODELS).serving(services=services))
        shoppers, agent = await talking(stack, services, live.url)
        writing = asyncio.create_task(write_on(shoppers))
        for room in (resource.RLIM_INFINITY, 0, resource.RLIM_INFINITY):
            resource.prlimit(live.process.pid, resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
            await asyncio.sleep(2)
        await cancel([writing])
        if not any(shopper.refusals for shopper in shoppers):
            sys.exit("The full disk refused nothing, and so tested nothing.")
        return await verdict("one process, full disk", services, shoppers, agent, None)


async def main(kills: int) -> bool:
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        async with asyncio.timeout(300 + 20 * kills):
            return all(await asyncio.gather(replicas_under_fire(Path(one), kills), full_disk(Path(other))))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=50)
    sys.exit(not uvloop.run(main(parser.parse_args().kills)))
