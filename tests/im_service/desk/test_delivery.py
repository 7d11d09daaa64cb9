import asyncio

from sqlalchemy.exc import OperationalError

from im_service.desk.ledger import Ledger
from im_service.services import Services
from im_service.settings import HubRules
from tests.im_service.live import eventually, serving
from tests.im_service.scenes import SESSIONS, agent, caught_up, handed_off, heard, shopper, teach


async def test_a_plain_reconnect_replays_only_what_others_sent_unseen_however_much(live):
    ann, customer = await agent(live), await handed_off(live)
    await customer.socket.say("my own")
    await ann.socket.say("seen", customer.session_id)
    await customer.socket.next("msg", content="seen")
    await customer.socket.close()
    await eventually(lambda: len(live.services.fanout._rooms["default"].listeners) == 1)
    for number in range(250):
        await ann.socket.say(str(number), customer.session_id)
    await ann.socket.settle()

    customer.socket = await customer.rest.connect()

    assert [payload["content"] for payload in heard(customer)] == [str(number) for number in range(250)]


async def test_after_replays_everything_later_and_a_repeat_is_stored_once(live, on_both_databases):
    customer = await handed_off(live)
    await customer.socket.say("first", client_id="a")
    first = (await customer.socket.next("ack"))["payload"]["msg_id"]
    await customer.socket.say("second", client_id="b")
    await customer.socket.say("first", client_id="a")
    await customer.rest.post("/api/v1/im/messages", {"content": "second", "client_id": "b"})

    assert await customer.socket.next("ack", client_id="a", msg_id=first)
    customer.socket = await customer.rest.connect(after=int(first) - 1)
    assert [payload["content"] for payload in heard(customer)] == ["first", "second"]


async def test_unread_counts_the_customers_messages_until_staff_read(live):
    ann, customer = await agent(live), await handed_off(live)
    path, long = f"{SESSIONS}/{customer.session_id}", "长" * 9000

    await customer.socket.say("one")
    await customer.socket.say(long)
    assert await ann.socket.next("msg", content=long)

    session = await ann.rest.get(path)
    assert (session["unread_count"], session["last_msg"]) == (2, "长" * 255)
    await ann.rest.get(f"{path}/messages")
    assert (await ann.rest.get(path))["unread_count"] == 0


async def test_a_message_that_was_not_saved_is_neither_acknowledged_nor_delivered(live, monkeypatch):
    ann, customer = await agent(live), await handed_off(live)
    heard(ann)

    def fail(ledger):
        raise OperationalError("INSERT", {}, OSError("database or disk is full"))

    with monkeypatch.context() as patched:
        patched.setattr(Ledger, "flush", fail)
        await customer.socket.say("lost?", client_id="a")
        error = await customer.socket.next("error", client_id="a", code=503)
    await caught_up(ann, customer)

    assert "disk" not in error["payload"]["msg"] and not heard(ann) and not heard(customer, "ack")


async def test_a_question_left_by_a_dead_process_is_answered_once_by_the_next(settings, monkeypatch):
    dead, successor = Services(settings), Services(settings)
    monkeypatch.setattr(dead.hub, "run", asyncio.Event().wait)
    async with serving(dead) as live:
        await teach(live, "Do you ship abroad?", "Yes.")
        await (await live.customer()).post("/api/v1/im/messages", {"content": "Do you ship abroad?"})
    await dead.aclose()

    async with serving(successor) as live:
        customer = await shopper(live)
        await customer.socket.next("msg", content="Yes.")
        assert len(await customer.transcript()) == 2
    await successor.aclose()


async def test_a_silent_staff_socket_is_pinged(services):
    services.settings = services.settings.model_copy(update={"hub": HubRules(heartbeat_seconds=0.3)})
    async with serving(services) as live:
        ann, opcodes = await agent(live), []
        process = ann.socket.connection.process_event
        ann.socket.connection.process_event = lambda frame: (
            opcodes.append(frame.opcode.name),
            process(frame),
        )

        await eventually(lambda: opcodes.count("PING") >= 2)

        assert (await ann.rest.get("/admin/api/im/staff/status"))["is_online"] == 1
