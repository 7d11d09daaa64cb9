"""What the service adds to the engine: time a turn, time before a chat model is asked, time to go live.

Run from the checkout: `uv run python -m benchmarks.assistant`. The chat model is a local stand-in.
"""

import argparse
import asyncio
import json
import logging
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from im_service.assistant.publishing import Change
from im_service.assistant.service import Asking
from im_service.jobs import running
from im_service.services import Services
from im_service.settings import RateLimits, Settings
from pipelines.reply import Reply
from tests.stand_ins.services import OpenAIServer

ROOT = Path(__file__).parents[1]
TENANT = "default"


async def timed(work: Callable[[], Awaitable[object]]) -> float:
    started = time.perf_counter()
    await work()
    return time.perf_counter() - started


def show(what: str, seconds: list[float]) -> None:
    p95 = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    print(f"{what:58} p50 {statistics.median(seconds) * 1000:8.2f} ms   p95 {p95 * 1000:8.2f} ms")


async def overhead(services: Services, questions: list[str]) -> None:
    engine = (await services.assistant.live(TENANT)).engine
    answer, inside = engine.answer, []

    async def timed_answer(*arguments: Any, **options: Any) -> Reply:
        started = time.perf_counter()
        reply = await answer(*arguments, **options)
        inside.append(time.perf_counter() - started)
        return reply

    with patch.object(engine, "answer", timed_answer):
        whole = [await timed(partial(services.assistant.answer, TENANT, question)) for question in questions]
    show("The engine", inside)
    show("Added around it: version, index, SQL check", [a - b for a, b in zip(whole, inside, strict=True)])


async def first_token(services: Services, questions: list[str], preset: str) -> None:
    asked, heard, before, after, generating = [], [], [], [], []

    def reply(body: object) -> list[str]:
        asked.append(time.perf_counter())
        return ["Here is what I found. ", "Anything else?"]

    async def on_delta(text: str) -> None:
        heard.append(time.perf_counter())

    with OpenAIServer(reply) as chat:
        connections = {"chat": {"url": chat.url, "model": "m"}}
        text = json.dumps(
            {"extends": preset, "stages": {"generate": {"verbatim_above": 1}}, "connections": connections}
        )
        await services.assistant.publisher.publish(TENANT, Change(text=text, origin="command"))
        for question in questions:
            del asked[:], heard[:]
            started = time.perf_counter()
            answer = await services.assistant.answer(TENANT, question, Asking(on_delta=on_delta))
            stages = {line["stage"]: line for line in answer.reply.trace}
            if heard and "requests" not in stages["review"]:
                before.append(asked[0] - started)
                after.append(heard[0] - asked[0])
                generating.append(stages["generate"]["ms"] / 1000)
    show("Question until the chat server has the prompt", before)
    show("Server's first sentence until it is checked and passed on", after)
    show("All of `generate`, with a model that takes no time", generating)


async def going_live(services: Services, edits: int) -> None:
    assistant, times = services.assistant, []
    path = assistant.files.path_of(TENANT)
    path.parent.mkdir(parents=True)

    async def save(text: str) -> None:
        path.write_text(text)
        while (await assistant.live(TENANT)).version.text != text:  # noqa: ASYNC110
            await asyncio.sleep(0.005)

    async with running([assistant.files.watch]):
        for edit in range(edits):
            await asyncio.sleep(0.25 * edit / edits)  # at every point of the watcher's cycle
            times.append(await timed(partial(save, f"deadline: {edit + 1}\n")))
    show("Saved file until it is live", times)


async def main(count: int, preset: str) -> None:
    lines = (ROOT / "benchmarks/data/en-shop/queries.jsonl").read_text(encoding="utf-8").splitlines()
    questions = [json.loads(line)["text"] for line in lines[:count]]
    with tempfile.TemporaryDirectory() as folder:
        limits = RateLimits(model_calls_per_tenant=10**6)
        services = Services(Settings(data_dir=Path(folder), config_dir=Path(folder), limits=limits))
        await services.assistant.publisher.publish(
            TENANT, Change(text=f"extends: {preset}", origin="command")
        )
        await services.knowledge.import_paths(TENANT, [ROOT / "config/demo/knowledge"])
        await services.knowledge.embed(TENANT)
        if loading := services.assistant.load_reranker(await services.assistant.live(TENANT)):
            await loading
        await services.assistant.answer(TENANT, questions[0])
        await overhead(services, questions)
        await first_token(services, questions, preset)
        await going_live(services, 8)
        await services.aclose()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=145)
    parser.add_argument("--preset", default="default")
    arguments = parser.parse_args()
    logging.getLogger("im_service.assistant.files").setLevel(logging.ERROR)
    asyncio.run(main(arguments.questions, arguments.preset))
