"""A real server in a process of its own, for the benchmarks that go over its sockets."""

import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import numpy as np

from evaluation.cases import LabelledSet
from im_service.knowledge.entries import EntryFields
from im_service.services import Services
from im_service.settings import Settings
from tests.im_service.live import Live, Socket, eventually
from tests.im_service.program import Program

# The generator is one address and few identities, which the usual limits would stop.
_SETTINGS = "limits: {messages: 10000000, model_calls: 10000000, model_calls_per_tenant: 10000000}\n"


@asynccontextmanager
async def served(settings: str = "", **environment: str) -> AsyncIterator[Live]:
    """Its `services` share the server's data folder."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "config").mkdir()
        (folder / "config/settings.yaml").write_text(_SETTINGS + settings)
        services = Services(Settings(data_dir=folder / "data", config_dir=folder / "config"))
        # A question with no answer is otherwise held back, in case more of it follows.
        await services.tenants.change_options("default", {"fragment_seconds": 0})
        try:
            async with Program(folder, **environment).serving(services=services) as live:
                yield live
        finally:
            await services.aclose()


async def teach(live: Live, faqs: LabelledSet, tenant: str = "default") -> None:
    for entry in faqs.entries:
        fields = EntryFields(title=entry.title, text=entry.id, similar_questions=entry.similar_questions)
        await live.services.knowledge.entries.create(tenant, fields)
    staff = await live.staff(tenant=tenant)

    async def is_embedded() -> bool:
        return (await staff.get("/admin/api/im/knowledge/progress"))["indexed"] == len(faqs.entries)

    await eventually(is_embedded)


async def answer_ms(socket: Socket, question: str) -> float:
    started = time.perf_counter()
    await socket.ask(question)
    socket.unread.clear()
    return (time.perf_counter() - started) * 1000


def percentiles(times_ms: Sequence[float]) -> dict[str, float]:
    return {f"p{rank}_ms": float(np.percentile(times_ms, rank)) for rank in (50, 95, 99)}


def memory_mb(live: Live) -> int:
    return int(Path(f"/proc/{live.process.pid}/statm").read_text().split()[1]) // 256
