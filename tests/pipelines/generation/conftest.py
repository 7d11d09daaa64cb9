import asyncio
import dataclasses
import json

import pytest

from pipelines.engine import Engine
from pipelines.entry import Entry
from pipelines.index.knowledge import KnowledgeIndex
from pipelines.index.units import embed_entries
from pipelines.loading import load_document
from pipelines.models.clients import ClientPool
from pipelines.models.connections import Connections
from pipelines.sources import Sources
from tests.stand_ins.services import OpenAIServer

ENTRIES = [
    Entry(
        id="warranty", kind="passage", title="Warranty", text="The warranty lasts two years.", source="a.md"
    ),
    Entry(id="保修", kind="passage", title="保修", text="整机保修两年。", source="b.md"),
    Entry(
        id="parcels",
        kind="passage",
        title="Parcels",
        text="Parcels under 2 kg ship free. Express parcels cost $12.88.",
        source="c.md",
    ),
    Entry(id="invoice", title="Can I get an invoice?", text="Invoices are sent by email."),
]


class Shop:
    """A whole engine over a few entries. The gate is off, so that its calibration decides no test here."""

    def __init__(self, pool, chat):
        self.pool, self.chat = pool, chat
        self.entries = ENTRIES
        self.connections = {"chat": {"url": chat.url, "model": "m"}}
        self.sources = {}
        self.deltas = []
        self.has_streamed = asyncio.Event()

    async def ask(self, question, history=(), deadline=60, **stages):
        stages = {"answer_gate": False, "rerank": False} | stages
        text = json.dumps({"extends": "default", "deadline": deadline, "stages": stages})
        clients = self.pool.clients(Connections(**self.connections), lambda name, url: "serper-key")
        embedder = clients.embedder
        index = KnowledgeIndex(embedder and embedder.name)
        vectors = await embed_entries(embedder, self.entries) if embedder else []
        index.apply(
            entries=self.entries, vectors=dict(zip((e.id for e in self.entries), vectors, strict=False))
        )
        given = {field.name: getattr(clients, field.name) for field in dataclasses.fields(clients)}
        engine = Engine(load_document(text, file_name="pipeline.yaml"))
        reply = await engine.answer(
            question, Sources(index=index, **given, **self.sources), history=history, on_delta=self.on_delta
        )
        self.trace = {line["stage"]: line for line in reply.trace}
        return reply

    async def on_delta(self, text):
        self.deltas.append(text)
        self.has_streamed.set()

    @property
    def prompts(self):
        return [request.body["messages"] for request in self.chat.requests if "messages" in request.body]


@pytest.fixture
async def shop():
    with OpenAIServer() as chat:
        async with ClientPool() as pool:
            yield Shop(pool, chat)
