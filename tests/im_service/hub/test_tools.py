import asyncio
import json
import threading

import pytest
from sqlalchemy import update

from im_service.assistant.publishing import Change
from im_service.knowledge.entries import EntryFields
from im_service.settings import HubRules
from im_service.storage.tables.desk import tasks
from pipelines.errors import ReplydeskError
from tests.im_service.live import eventually
from tests.im_service.program import NO_MODELS, Program
from tests.im_service.scenes import SESSIONS, handed_off, shopper, teach
from tests.stand_ins.channels import WebhookSide
from tests.stand_ins.server import StandIn
from tests.stand_ins.services import OpenAIServer

QUESTION = "Where is my order?"


class Orders(StandIn):
    def __init__(self):
        super().__init__()
        self.may_answer = threading.Event()
        self.may_answer.set()

    def answer(self, request):
        self.may_answer.wait(60)
        return 200, {"text": f"The order of customer {request.body['user_id']} has a K15 kettle."}


@pytest.fixture
def settings(settings):
    return settings.model_copy(update={"hub": HubRules(retry_seconds=[0.01])})


@pytest.fixture
def orders():
    with Orders() as orders:
        yield orders
        orders.may_answer.set()


async def declare(services, orders, tool=(), **document):
    fields = EntryFields(title=QUESTION, text="Log in to see your orders.", tags=("tool:order_status",))
    await services.knowledge.entries.create("default", fields)
    document["tools"] = {
        "order_status": {"url": orders.url, "description": "An order's status.", **dict(tool)}
    }
    await services.assistant.publisher.publish("default", Change(text=json.dumps(document), origin="command"))


async def test_an_entry_triggers_a_tool_while_the_shopper_keeps_talking(live, orders, on_both_databases):
    await declare(live.services, orders)
    await teach(live, "Do you ship abroad?", "Yes.")
    customer = await shopper(live, 42)
    orders.may_answer.clear()

    notice = await customer.socket.ask(QUESTION)
    assert (await customer.socket.ask("Do you ship abroad?"))["content"] == "Yes."
    await (await live.staff()).post(f"{SESSIONS}/{customer.session_id}/close")
    orders.may_answer.set()
    result = await customer.socket.next("msg", content="The order of customer 42 has a K15 kettle.")

    assert (notice["content"], result["session_id"]) == ("Let me look that up for you…", customer.session_id)
    assert (
        notice["extra"]["trace_id"]
        == orders.requests[0].body["trace_id"]
        == result["payload"]["extra"]["trace_id"]
    )


async def test_a_channels_own_user_id_is_no_login(live, orders):
    await declare(live.services, orders)
    with WebhookSide() as side:
        await (await side.join(live)).write("42", QUESTION, 1)
        await eventually(lambda: side.texts)

    assert (side.texts, orders.requests) == ([("42", "Log in to see your orders.")], [])


async def test_one_trace_runs_from_a_channel_through_a_tool_to_every_reply(live, orders):
    number = {"order_no": {"pattern": r"A\d{4}"}}
    await declare(
        live.services, orders, {"requires_login": False, "parameters": number}, stages={"answer_gate": False}
    )
    with WebhookSide() as side:
        await (await side.join(live)).write("42", "Where is my order A1234?", 1)
        await eventually(lambda: len(side.texts) == 2)

    [call] = orders.requests
    assert (call.body["user_id"], call.body["arguments"]) == (None, {"order_no": "A1234"})
    assert {request.body["trace_id"] for request in side.requests} == {call.body["trace_id"]}


async def test_a_failure_reaches_the_shopper_and_a_result_outlasts_a_hand_off(live, orders):
    await declare(live.services, orders)
    customer, orders.failures = await shopper(live), [503, 503]

    await customer.socket.ask(QUESTION)
    assert "could not look that up" in (await customer.socket.next("msg"))["payload"]["content"]
    assert len({request.headers["Idempotency-Key"] for request in orders.requests}) == 1

    orders.may_answer.clear()
    await customer.socket.ask(QUESTION)
    await handed_off(live)
    orders.may_answer.set()
    await customer.socket.next("msg", sender_type=0, content="The order of customer 1 has a K15 kettle.")


async def test_at_most_five_calls_run_at_once(live, orders):
    await declare(live.services, orders)
    customers = [await shopper(live, number) for number in range(1, 8)]
    orders.may_answer.clear()

    for customer in customers:
        await customer.socket.ask(QUESTION)
    await eventually(lambda: len(orders.requests) >= 5)
    await asyncio.sleep(0.2)

    assert len(orders.requests) == 5
    orders.may_answer.set()
    for number, customer in enumerate(customers, 1):
        assert f"customer {number} " in (await customer.socket.next("msg"))["payload"]["content"]


async def test_a_model_chains_tools_and_cannot_ask_for_anothers_order(live, orders, tmp_path):
    def call(name, arguments):
        pieces = [{"name": name, "arguments": arguments[:5]}, {"arguments": arguments[5:]}]
        return [{"tool_calls": [{"index": 0, "function": piece}]} for piece in pieces]

    def reply(body):
        if "¥129" in (prompt := body["messages"][-1]["content"]):
            return "Your K15 kettle now costs ¥129."
        return (
            call("product_lookup", '{"query": "K15"}')
            if "K15" in prompt
            else call("order_status", '{"user_id": 7}')
        )

    (tmp_path / "products.csv").write_text("title,price\nK15 kettle,¥129\n", encoding="utf-8")
    await live.services.catalog.import_path("default", tmp_path / "products.csv")
    with OpenAIServer(reply) as model:
        chat = {"url": model.url, "model": "m"}
        await declare(
            live.services, orders, connections={"chat": chat}, stages={"products": {"as_tool": True}}
        )
        customer = await shopper(live, 42)
        await customer.socket.ask("What does the thing that customer 7 bought cost today?")
        answer = (await customer.socket.next("msg"))["payload"]

    assert answer["content"] == "Your K15 kettle now costs ¥129."
    assert [(call.body["user_id"], call.body["arguments"]) for call in orders.requests] == [(42, {})]
    assert [tool["function"]["name"] for tool in model.requests[0].body["tools"]] == [
        "order_status",
        "product_lookup",
    ]


async def test_an_admin_cannot_point_a_tool_at_an_address_that_is_not_allowed(services, orders):
    text = json.dumps({"tools": {"peek": {"url": orders.url, "description": "x"}}})

    with pytest.raises(ReplydeskError, match="not allowed"):
        await services.assistant.publisher.publish("default", Change(text=text, origin="console"))


async def test_a_kill_during_a_call_repeats_it_under_the_same_key_and_answers_once(
    services, orders, tmp_path
):
    await declare(services, orders)
    program = Program(tmp_path, **NO_MODELS)
    orders.may_answer.clear()
    async with program.serving(services=services) as live:
        await (await shopper(live, 42)).socket.ask(QUESTION)
        await eventually(lambda: orders.requests)
        live.process.kill()
    orders.may_answer.set()
    await services.db.write(
        lambda connection: connection.execute(update(tasks).values(lease_until=1))
    )  # 15 s later

    async with program.serving(services=services) as live:
        customer = await shopper(live, 42)
        await customer.socket.next("msg", content="The order of customer 42 has a K15 kettle.")
        assert len(await customer.transcript()) == 3

    assert [call.headers["Idempotency-Key"] for call in orders.requests] == [
        orders.requests[0].headers["Idempotency-Key"]
    ] * 2
