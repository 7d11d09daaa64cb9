import json
from pathlib import Path

import pytest

from im_service.assistant.publishing import Change

CASES = Path(__file__).parents[2] / "cases"
KNOWLEDGE = "/admin/api/im/knowledge"


class Editor:
    """Someone who works on the knowledge through its routes."""

    def __init__(self, live, rest):
        self.services, self.rest = live.services, rest

    async def upload(self, name, data=None, *, method="data", **form):
        data = (CASES / name).read_bytes() if data is None else data
        files = {"file": (name, data)}
        return await getattr(self.rest, method)("POST", f"{KNOWLEDGE}/import", files=files, data=form)

    async def entries(self, **filters):
        return (await self.rest.get(KNOWLEDGE, size=100, **filters))["list"]

    async def change(self, entry, **fields):
        await self.rest.put(f"{KNOWLEDGE}/{entry['id']}", fields)

    async def ask(self, question):
        return (await self.services.assistant.answer("default", question)).reply

    async def found(self, query):
        return [hit.entry.text for hit in (await self.ask(query)).hits]

    async def connect(self, **connections):
        change = Change(text=json.dumps({"connections": connections}), origin="command")
        await self.services.assistant.publisher.publish("default", change)


@pytest.fixture
async def editor(live):
    return Editor(live, await live.staff())
