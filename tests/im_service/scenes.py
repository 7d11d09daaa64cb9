"""Steps that many tests of the desk begin with."""

import asyncio
import json
from dataclasses import dataclass

from im_service.assistant.publishing import Change
from im_service.assistant.service import Answer
from im_service.channels.web.fanout import outbox_head
from im_service.knowledge.entries import EntryFields
from pipelines.reply import Citation, Outcome, Reply
from tests.im_service.live import Caller, Socket, eventually

SESSIONS = "/admin/api/im/sessions"
AGENT = ("im:view", "im:reply")
PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)


@dataclass
class Person:
    rest: Caller
    socket: Socket
    session_id: int = 0

    async def session(self):
        return await self.rest.get("/api/v1/im/session")

    async def transcript(self):
        page = await self.rest.get("/api/v1/im/messages", session_id=self.session_id, size=100)
        return page["list"][::-1]


async def agent(live, admin_id=1, *, max_load=None, perms=AGENT, tenant="default", **query):
    if max_load:
        manager = await live.staff(999, ["im:staff:manage"], tenant)
        await manager.post("/admin/api/im/staff", {"admin_id": admin_id, "max_load": max_load})
    rest = await live.staff(admin_id, perms, tenant)
    return Person(rest, await rest.connect(**query))


async def shopper(live, user_id=1, tenant="default", **query):
    rest = await live.customer(user_id, tenant)
    session = await rest.get("/api/v1/im/session")
    return Person(rest, await rest.connect(**query), session["id"])


async def handed_off(live, user_id=1, tenant="default", **query):
    """A shopper who asked for a person, and has been told the outcome."""
    person = await shopper(live, user_id, tenant, **query)
    await person.socket.send("to_human")
    await person.socket.next("msg", sender_type=0)
    await caught_up(person)
    return person


async def caught_up(*people):
    """Wait until each socket has every frame committed so far."""
    services = people[0].rest.live.services
    for person in people:
        await person.socket.settle()
    for tenant, room in list(services.fanout._rooms.items()):
        head = await services.db.read(outbox_head, tenant)
        await eventually(lambda: room.cursor >= head or room.relay.done())  # noqa: B023
    for person in people:
        await person.socket.settle()


def heard(person, type="msg"):
    """Take the payloads of the unread frames of one type."""
    frames = [frame for frame in person.socket.unread if frame["type"] == type]
    person.socket.unread = [frame for frame in person.socket.unread if frame["type"] != type]
    return [frame["payload"] for frame in frames]


async def teach(live, question, answer, tenant="default"):
    await live.services.knowledge.entries.create(tenant, EntryFields(title=question, text=answer))


async def publish(live, **document):
    change = Change(text=json.dumps(document), origin="command")
    await live.services.assistant.publisher.publish("default", change)


async def switch_ai(live, on):
    await (await live.staff(999, ["system:config"])).put("/admin/api/config/im", {"ai_enabled": on})


async def upload(person, name="photo.png", data=PNG, *, method="data"):
    send, form = getattr(person.rest, method), {"session_id": person.session_id}
    return await send("POST", "/api/v1/im/upload", data=form, files={"file": (name, data, "image/png")})


class ScriptedAssistant:
    """Takes the pipeline's place where a test must decide when a turn ends, or that it fails.

    It knows any question that holds "refund", and echoes it.
    """

    def __init__(self, services, monkeypatch):
        self.asked = []
        self.may_answer = asyncio.Event()
        self.may_answer.set()
        self.error = None
        self.trace = ()
        monkeypatch.setattr(services.assistant, "answer", self.answer)

    async def answer(self, tenant, question, asking):
        self.asked.append((question, [said.content for said in asking.history]))
        if asking.on_delta:
            await asking.on_delta("About ")
        await self.may_answer.wait()
        if self.error:
            raise self.error
        if "refund" not in question:
            return Answer(Reply(outcome=Outcome.NO_ANSWER, text="I do not know."), 1)
        cited = (Citation("1", "Refunds"),)
        return Answer(
            Reply(outcome=Outcome.ANSWER, text=f"About {question}", citations=cited, trace=self.trace), 1
        )
