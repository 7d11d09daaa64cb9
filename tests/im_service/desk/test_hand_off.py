import asyncio

import pytest

from im_service.clock import now_ms
from im_service.desk import upkeep
from im_service.desk.intent import wants_person
from tests.im_service.live import eventually
from tests.im_service.scenes import SESSIONS, agent, caught_up, handed_off, heard, shopper, switch_ai, upload


async def time_passes(live, minutes):
    def sweep(ledger):
        ledger.now = now_ms() + minutes * 60_000
        upkeep.sweep(ledger, 0)

    await live.services.desk.run("default", sweep)


@pytest.mark.parametrize(
    "text", ["转人工", "人工", "我要找真人客服", "Can I talk to a human?", "agent please"]
)
def test_these_ask_for_a_person(text):
    assert wants_person(text, None)


@pytest.mark.parametrize(
    "text",
    [
        "你是人工智能吗",
        "安装要人工费吗",
        "不要转人工",
        "I don't want to talk to a person",
        "Which cleaning agent?",
    ],
)
def test_compounds_and_negations_do_not(text):
    assert not wants_person(text, None)


async def test_an_answer_under_way_is_dropped_at_the_hand_off_and_staff_get_a_summary(scripted, live):
    ann, customer = await agent(live), await shopper(live)
    scripted.may_answer.clear()
    await customer.socket.say("Where is my refund?")
    await eventually(lambda: scripted.asked)

    await customer.socket.send("to_human")
    assigned = await ann.socket.next("assign", action="new")
    scripted.may_answer.set()
    await caught_up(customer)

    assert "Where is my refund?" in assigned["payload"]["summary"]
    assert [message["sender_type"] for message in await customer.transcript()] == [1, 0]


async def test_turns_run_in_order_and_pictures_start_none(scripted, live):
    customer = await shopper(live)
    scripted.may_answer.clear()

    await customer.socket.say("a.png", msg_type="image", extra={"file_url": (await upload(customer))["url"]})
    for number in range(4):
        await customer.socket.say(f"refund {number}?")
    await customer.socket.settle()
    scripted.may_answer.set()

    answers = [(await customer.socket.next("msg"))["payload"]["content"] for _ in range(4)]
    assert answers == [f"About refund {number}?" for number in range(4)] and len(scripted.asked) == 4


async def test_quick_fragments_make_one_turn(scripted, live):
    customer = await shopper(live)

    for piece in ("I wanted to", "ask about", "my refund?"):
        await customer.socket.say(piece)

    answer = (await customer.socket.next("msg"))["payload"]
    assert (answer["content"], len(answer["extra"]["reply_to"])) == (
        "About I wanted to ask about my refund?",
        3,
    )


async def test_switching_the_ai_off_strands_nobody(live):
    ann, customer = await agent(live), await shopper(live)
    await switch_ai(live, False)

    await customer.socket.say("Hello?")

    assert (await ann.socket.next("assign", action="new"))["session_id"] == customer.session_id


async def test_the_queue_is_by_time_of_queueing_and_a_manual_accept_tells_everyone(live):
    older = await shopper(live, 1)
    newer = await handed_off(live, 2)
    await older.socket.send("to_human")
    assert await older.socket.next("queue", position=2)

    await (await live.staff()).post(f"{SESSIONS}/{newer.session_id}/accept")

    assert await newer.socket.next("assign", action="accepted") and await older.socket.next(
        "queue", position=1
    )


async def test_racing_callers_get_one_session_and_one_holder(live, on_both_databases):
    customer = await live.customer()
    sessions = await asyncio.gather(*(customer.get("/api/v1/im/session") for _ in range(8)))
    await asyncio.gather(*(customer.post("/api/v1/im/to-human") for _ in range(4)))
    staff = [await live.staff(number) for number in range(1, 6)]

    codes = await asyncio.gather(
        *(each.code("POST", f"{SESSIONS}/{sessions[0]['id']}/accept") for each in staff)
    )

    assert len({session["id"] for session in sessions}) == 1 and sorted(codes) == [0, 400, 400, 400, 400]


async def test_closing_twice_frees_one_slot_and_the_next_message_opens_a_new_session(live):
    ann = await agent(live, max_load=1)
    first, _, third = [await handed_off(live, number) for number in (1, 2, 3)]

    for session_id in (first.session_id, first.session_id, third.session_id):
        await ann.rest.post(f"{SESSIONS}/{session_id}/close")
    await first.socket.say("One more thing", client_id="a")

    assert (await ann.rest.get("/admin/api/im/staff/status"))["current_load"] == 1
    assert (await ann.rest.get(f"{SESSIONS}/{third.session_id}"))["queue_position"] == 0
    assert (await ann.socket.next("close"))["session_id"] == first.session_id
    assert (await first.socket.next("ack"))["session_id"] > third.session_id


async def test_auto_replies_answer_the_queue_by_sort_and_a_regex_is_safe(live):
    staff, rules = await live.staff(), "/admin/api/im/auto-replies"
    await staff.post(rules, {"keyword": "order", "match_type": "contains", "reply": "Later", "sort": 2})
    await staff.post(rules, {"keyword": "(a+)+$", "match_type": 3, "reply": "Never"})
    rule = await staff.post(rules, {"keyword": r"order \d+", "match_type": 3, "reply": "Draft", "sort": 1})
    await staff.put(f"{rules}/{rule['id']}", {"reply": "We are checking it"})
    customer = await handed_off(live)

    await customer.socket.say("order 42 " + "a" * 5000 + "!")
    assert await customer.socket.next("msg", sender_type=2, content="We are checking it")
    await staff.delete(f"{rules}/{rule['id']}")
    assert [each["match_type"] for each in await staff.get(rules)] == ["regex", "contains"]
    assert await staff.code("POST", rules, json={"keyword": "(", "match_type": 3, "reply": "x"}) == 400


async def test_outside_opening_hours_a_message_is_left_and_outlasts_the_idle_time(live):
    await live.services.tenants.change_options(
        "default", {"opening_hours": {"mon": []}, "away_message": "Shut"}
    )
    await agent(live)
    left, idle = await handed_off(live, 1), await shopper(live, 2)
    await left.socket.say("Please call me back")
    await left.socket.settle()

    await time_passes(live, 31)

    assert await left.socket.next("msg", content="Shut") and await idle.socket.next("close")
    assert (await left.session())["queue_position"] == 1


async def test_an_agent_who_drops_loses_their_sessions_only_after_the_timeout(live):
    ann, customer = await agent(live, 1), await handed_off(live)
    await ann.socket.close()
    await eventually(lambda: not live.services.web._staff_sockets)
    bob = await live.staff(2)

    await time_passes(live, 2)
    assert (await customer.session())["staff_id"] == 1
    await time_passes(live, 4)
    await bob.post("/admin/api/im/staff/online", {"online": True})
    assert (await customer.session())["staff_id"] == 2


async def test_an_agent_is_online_until_their_last_tab_closes_and_offline_by_choice_lasts(live):
    ann = await agent(live)
    second_tab, customer = await ann.rest.connect(), await handed_off(live)

    async def status():
        return (await ann.rest.get("/admin/api/im/staff/status"))["is_online"]

    assert await ann.socket.next("assign") and await second_tab.next("assign")
    await ann.socket.close()
    await customer.socket.say("Still there?")
    assert await second_tab.next("msg", content="Still there?") and await status() == 1
    await ann.rest.post("/admin/api/im/staff/online", {"online": False})
    await ann.rest.connect()
    assert await status() == 0


async def test_a_note_is_private_and_a_closed_session_is_rated_once(live):
    ann, customer = await agent(live), await handed_off(live, sync=1)
    path, rating = f"{SESSIONS}/{customer.session_id}", {"session_id": customer.session_id, "rating": 4}
    await ann.rest.post(f"{path}/notes", {"content": "A regular"})
    await ann.rest.post(f"{path}/close")
    await caught_up(customer)

    codes = [await customer.rest.code("POST", "/api/v1/im/rating", json=rating) for _ in range(2)]

    assert codes == [0, 400] and (await ann.rest.get(path))["rating"] == 4
    assert [note["content"] for note in await ann.rest.get(f"{path}/notes")] == ["A regular"]
    assert "A regular" not in str([await customer.transcript(), heard(customer), customer.socket.unread])
