import asyncio
import threading

import pytest

from im_service.services import Services
from im_service.settings import HubRules
from tests.im_service.live import eventually, serving
from tests.im_service.program import NO_MODELS, Program
from tests.im_service.scenes import SESSIONS, agent, publish, shopper, teach
from tests.stand_ins.channels import WebhookSide
from tests.stand_ins.services import OpenAIServer

DEAD = "/admin/api/im/dead-letters"


@pytest.fixture
def settings(settings):
    rules = HubRules(turn_seconds=1, most_waiting=4, turns_at_once=2, retry_seconds=[0.01, 0.02, 0.04])
    return settings.model_copy(update={"hub": rules})


@pytest.fixture
def side():
    with WebhookSide() as side:
        yield side


async def test_a_duplicate_is_dropped_by_another_process_too(settings, side, on_both_databases):
    replies = []
    for _ in range(2):
        services = Services(settings)
        async with serving(services) as live:
            if not replies:
                await side.join(live)
            side.http = live.http
            replies.append((await side.write("11", "Hello?", 1)).json())
        await services.aclose()

    assert replies == [{"message_ids": [1]}] * 2


async def test_a_silent_turn_gets_an_apology_and_can_be_replayed(scripted, live, tmp_path):
    customer, staff = await shopper(live), await live.staff()
    scripted.may_answer.clear()

    apology = await customer.socket.ask("Where is my refund?")
    [letter] = (await staff.get(DEAD))["list"]
    scripted.may_answer.set()
    await asyncio.to_thread(Program(tmp_path, **NO_MODELS).run, "dead-letters", "replay", letter["id"])

    assert "talk to a person" in apology["content"] and "no output within 1 s" in letter["error"]
    answer = await customer.socket.next("msg", content="About Where is my refund?")
    assert (
        answer["payload"]["extra"]["trace_id"] == letter["trace_id"] and (await staff.get(DEAD))["total"] == 0
    )


async def test_an_answer_that_is_streaming_outlasts_both_time_limits(live):
    sentences, pauses = (
        [f"Rule {word} holds. " for word in ("one", "two", "red", "blue")],
        [threading.Event() for _ in range(3)],
    )
    await teach(live, "What are the rules?", "".join(sentences))
    pieces = [sentences[0], *(piece for pair in zip(pauses, sentences[1:], strict=True) for piece in pair)]
    with OpenAIServer(pieces) as model:
        chat = {"url": model.url, "model": "m"}
        await publish(
            live, deadline=1.5, stages={"generate": {"verbatim_above": 1}}, connections={"chat": chat}
        )
        customer = await shopper(live, stream=1)
        await customer.socket.say("What are the rules?")
        for pause in pauses:
            await customer.socket.next("delta")
            await asyncio.sleep(0.6)
            pause.set()
        await customer.socket.next("msg")

    [reply] = (await (await live.staff()).get("/admin/api/im/logs", event="ai_reply"))["list"]
    assert reply["latency_ms"] > 1500 and "error" not in reply["meta"]


async def test_past_the_limit_a_tenant_hears_busy_and_another_is_still_served(
    scripted, live, on_both_databases, monkeypatch
):
    await live.services.tenants.add("other")
    live.services.settings = live.services.settings.model_copy(update={"hub": HubRules(most_waiting=4)})
    stalled = asyncio.Event()

    async def answer(tenant, question, asking):
        if tenant == "default":
            await stalled.wait()
        return await scripted.answer(tenant, question, asking)

    monkeypatch.setattr(live.services.assistant, "answer", answer)
    flood = [await shopper(live, number) for number in range(1, 6)]
    for customer in flood[:4]:
        await customer.rest.post("/api/v1/im/messages", {"content": "refund?"})

    assert (await flood[4].socket.ask("refund?"))["extra"]["outcome"] == "busy"
    assert (await (await shopper(live, 1, "other")).socket.ask("refund?"))["content"] == "About refund?"
    stalled.set()
    for customer in flood[:4]:
        await customer.socket.next("msg", content="About refund?")


async def test_a_delivery_is_tried_four_times_under_one_id_and_then_shown_to_staff(
    scripted, live, side, on_both_databases
):
    await side.join(live)
    ann, side.failures = await agent(live, sync=1), [500] * 4

    await side.write("11", "first refund?", 1)
    await side.write("11", "second refund?", 2)
    note = await ann.socket.next("note")
    await eventually(lambda: side.texts)
    [letter] = (await ann.rest.get(DEAD))["list"]
    await ann.rest.post(f"{DEAD}/{letter['id']}/replay")
    await ann.socket.next("note")

    ids = [request.headers["webhook-id"] for request in side.requests]
    assert ids == [*[ids[0]] * 4, ids[4], ids[0]] and ids[4] != ids[0]
    assert (
        note["payload"]["content"] == 'Not delivered: "About first refund?" The callback answered HTTP 500.'
    )
    assert [text for _, text in side.texts] == ["About second refund?", "About first refund?"]


async def test_memory_ends_after_a_silence_and_the_transcript_stays(scripted, live):
    customer = await shopper(live)
    await customer.socket.ask("first refund?")
    await customer.socket.ask("second refund?")
    await live.services.tenants.change_options("default", {"memory_minutes": 0.001})
    await asyncio.sleep(0.1)

    await customer.socket.ask("third refund?")

    assert [len(history) for _, history in scripted.asked] == [0, 2, 0] and len(
        await customer.transcript()
    ) == 6


async def test_a_scope_or_a_kind_of_channel_has_its_own_pipeline_and_prompt(live, side):
    await teach(live, "Can I get an invoice?", "By email.")
    with OpenAIServer(
        lambda body: "Ahoy, by email." if "pirate" in body["messages"][0]["content"] else "Dear, by email."
    ) as model:
        await publish(
            live,
            connections={"chat": {"url": model.url, "model": "m"}},
            channels={"webhook": {"stages": {"generate": {"verbatim_above": 1}}}},
            scopes={
                "deck": {"stages": {"generate": {"verbatim_above": 1, "instructions": "Talk like a pirate."}}}
            },
        )
        await side.join(live)
        for number, scope in enumerate(("deck", "office"), 1):
            await side.write("11", "Can I get an invoice?", number, scope=scope)
            await eventually(lambda: len(side.texts) == number)  # noqa: B023
        on_web = await (await shopper(live)).socket.ask("Can I get an invoice?")

    assert [*(text for _, text in side.texts), on_web["content"]] == [
        "Ahoy, by email.",
        "Dear, by email.",
        "By email.",
    ]
    assert sorted(session["scope"] for session in await (await live.staff()).get(SESSIONS)) == [
        "",
        "deck",
        "office",
    ]
