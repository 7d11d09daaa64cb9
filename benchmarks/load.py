"""The service under load, with the generator on the same machine and every commit durable.

uv run python -m benchmarks.load --peer peer/bin/python
"""

import argparse
import asyncio
import gc
import itertools
import json
import random
import resource
import time
from collections.abc import Iterator

import uvloop
from websockets.asyncio.client import connect

from benchmarks.baseline import Baseline, show
from benchmarks.retrieval_sets import SETS
from benchmarks.served import answer_ms, memory_mb, percentiles, served, teach
from im_service.jobs import cancel
from tests.im_service.live import Live, Socket
from tests.im_service.program import NO_MODELS
from tests.im_service.scenes import agent, publish
from tests.im_service.scenes import teach as teach_one
from tests.stand_ins.channels import WebhookSide
from tests.stand_ins.services import HANG, OpenAIServer

BANKING = SETS[1]
AT_ONCE = 16


async def ask_all(questions: Iterator[tuple[Socket, str]]) -> list[float]:
    """Sixteen at a time. Each shopper asks one question, on a socket that is open before."""
    times = []

    async def ask_on() -> None:
        for socket, question in questions:
            times.append(await answer_ms(socket, question))

    await asyncio.gather(*(ask_on() for _ in range(AT_ONCE)))
    return times


async def sockets(live: Live, count: int, first: int = 1) -> list[Socket]:
    opened: list[Socket] = []
    for start in range(first, first + count, 50):
        callers = [await live.customer(number) for number in range(start, min(start + 50, first + count))]
        opened += await asyncio.gather(*(caller.connect() for caller in callers))
    return opened


async def answers(baseline: Baseline) -> None:
    faqs = BANKING.read(baseline.data)
    async with served() as live:
        await teach(live, faqs)
        asking = zip(
            await sockets(live, len(faqs.cases)), (case.question for case in faqs.cases), strict=True
        )
        started = time.perf_counter()
        times = await ask_all(asking)
        rate = len(times) / (time.perf_counter() - started)
    theirs = 1000 / baseline.figures(BANKING.folder(baseline.data))["p50_ms"]
    show(
        "FAQ answers",
        a_second=rate,
        **percentiles(times),
        baseline_a_second=theirs,
        times_as_many=rate / theirs,
    )


async def relaying(_: Baseline) -> None:
    """Half of the messages are shoppers' and half staff's, sent on a clock whatever the service does."""
    async with served(**NO_MODELS) as live:
        await publish(live, desk={"ai_enabled": False})
        agents = [(await agent(live, number, max_load=100)).socket for number in range(1, 51)]
        shoppers, holders, times = await sockets(live, 4950), [], []
        for socket in agents:
            await socket.settle()
            holders += [(socket, frame["session_id"]) for frame in socket.unread if frame["type"] == "assign"]

        async def hear(socket: Socket) -> None:
            async for text in socket.connection:
                if (frame := json.loads(text))["type"] == "msg":
                    times.append((time.perf_counter() - float(frame["payload"]["content"])) * 1000)

        hearing, rng = (
            [asyncio.create_task(hear(socket)) for socket in (*agents, *shoppers)],
            random.Random(0),
        )
        gc.freeze()  # the generator's own pauses would count against the service
        for rate in (500, 750, 1000):
            times.clear()
            started = time.perf_counter()
            for number in range(10 * rate):
                due = started + number / rate
                await asyncio.sleep(max(due - time.perf_counter(), 0))
                socket, session_id = rng.choice(holders) if number % 2 else (rng.choice(shoppers), 0)
                await socket.say(str(due), session_id, client_id=f"{rate}-{number}")
            while len(times) < 10 * rate:  # noqa: ASYNC110
                await asyncio.sleep(0.01)
            achieved = len(times) / (time.perf_counter() - started)
            show(f"relaying {rate} a second", a_second=achieved, **percentiles(times), rss_mb=memory_mb(live))
        await cancel(hearing)


async def first_token(baseline: Baseline) -> None:
    """From the shopper's frame until the model has the request, and until its first sentence is back."""
    faqs, reached = BANKING.read(baseline.data, 200), []
    with OpenAIServer(
        lambda _: reached.append(time.perf_counter()) or ["Certainly. ", "That is all."]
    ) as model:
        async with served() as live:
            await teach(live, faqs)
            stages = {"answer_gate": {"threshold": 0}, "generate": {"verbatim_above": 1}, "review": False}
            await publish(live, stages=stages, connections={"chat": {"url": model.url, "model": "m"}})
            await asyncio.sleep(1)
            before, in_all = [], []
            for number, case in enumerate(faqs.cases, 1):
                socket = await (await live.customer(number)).connect(stream=1)
                reached.clear()
                started = time.perf_counter()
                await socket.say(case.question)
                while json.loads(await socket.connection.recv())["type"] not in ("delta", "msg"):
                    pass
                if reached:
                    in_all.append((time.perf_counter() - started) * 1000)
                    before.append((reached[0] - started) * 1000)
                await asyncio.sleep(0.02)
    show("until the model is asked", **percentiles(before))
    show("until the first sentence of an instant model", **percentiles(in_all))


async def tenants(baseline: Baseline) -> None:
    faqs, times = SETS[0].read(baseline.data, 200), []
    async with served() as live:
        for number in range(200):
            await live.services.tenants.add(f"shop{number}", options={"fragment_seconds": 0})
            await teach(live, faqs, f"shop{number}")
            await (await (await live.customer(1, f"shop{number}")).connect()).ask("Where is my order?")
        for number, case in zip(range(200), faqs.cases, strict=False):
            times.append(
                await answer_ms(await (await live.customer(2, f"shop{number}")).connect(), case.question)
            )
        show("200 tenants", rss_mb=memory_mb(live), **percentiles(times))


async def steady(baseline: Baseline) -> None:
    """Ten minutes at 50 answers a second. Each shopper connects, asks five questions and leaves."""
    faqs, times = BANKING.read(baseline.data), []
    questions = itertools.cycle(case.question for case in faqs.cases)
    async with served() as live:
        await teach(live, faqs)

        async def visit(number: int) -> None:
            url = f"ws{live.url.removeprefix('http')}/ws/im?token={(await live.customer(number)).token}"
            async with connect(url, proxy=None) as connection:
                for _ in range(5):
                    times.append(await answer_ms(Socket(connection), next(questions)))
                    await asyncio.sleep(random.uniform(0.5, 1.5))

        async with asyncio.TaskGroup() as visits:
            for number in range(1, 6001):
                visits.create_task(visit(number))
                await asyncio.sleep(0.1)
                if number % 600 == 0:
                    show(
                        f"minute {number // 600}",
                        answers=len(times),
                        **percentiles(times),
                        rss_mb=memory_mb(live),
                    )
                    times.clear()


async def backlog(_: Baseline) -> None:
    """The chat model hangs, while one webhook event a shopper fills the backlog past its limit."""
    with OpenAIServer([HANG]) as model, WebhookSide() as side:
        async with served("hub: {turn_seconds: 300}\n", **NO_MODELS) as live:
            await teach_one(live, "Do you ship abroad?", "Yes.")
            chat = {"url": model.url, "model": "m", "timeout": 300}
            await publish(
                live, deadline=300, stages={"generate": {"verbatim_above": 1}}, connections={"chat": chat}
            )
            await side.join(live)
            await asyncio.sleep(1)
            for start in range(0, 8000, 1000):
                numbers, times = iter(range(start, start + 1000)), []

                async def post_on(numbers: Iterator[int] = numbers, times: list[float] = times) -> None:
                    for number in numbers:
                        began = time.perf_counter()
                        (await side.write(str(number), "Do you ship abroad?", number)).raise_for_status()
                        times.append((time.perf_counter() - began) * 1000)

                await asyncio.gather(*(post_on() for _ in range(4)))
                show(
                    f"acknowledging up to {start + 1000}",
                    **percentiles(times),
                    told_busy=len(side.texts),
                    rss_mb=memory_mb(live),
                )


PARTS = {part.__name__: part for part in (answers, relaying, first_token, tenants, backlog, steady)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    Baseline.add_arguments(parser)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    for name in arguments.only:
        uvloop.run(PARTS[name](Baseline.of(arguments)))
