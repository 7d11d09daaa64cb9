"""Sessions as LYShop's front ends see them."""

import json
import re
from pathlib import Path

from tests.im_service.live import eventually
from tests.im_service.scenes import SESSIONS, agent, caught_up, handed_off, heard, shopper, switch_ai

CASES = Path(__file__).parents[2] / "cases"


async def test_a_new_session_is_with_the_ai_and_keeps_the_visitors_context(live):
    await live.services.tenants.change_options("default", {"time_zone": "Asia/Shanghai"})
    customer = await live.customer(7)
    await customer.get("/api/v1/im/session", visitor_id=" v1 ", visitor_os="x" * 99, visitor_extra='{"a":1}')

    again = {"params": {"visitor_id": "", "visitor_extra": "{oops"}, "headers": {"Accept-Language": "en-GB"}}
    session = await customer.data("GET", "/api/v1/im/session", **again)

    expected = {
        "user_id": 7,
        "staff_id": 0,
        "mode": "ai",
        "status": 2,
        "queue_position": 0,
        "visitor_id": "v1",
    }
    expected |= {"visitor_os": "x" * 64, "visitor_extra": '{"a":1}', "visitor_language": "en-GB"}
    assert expected.items() <= session.items()
    assert (session["visitor_ip"], session["visitor_url"]) == ("127.0.0.1", "")
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}\+08:00", session["created_at"])


async def test_a_whole_conversation(live, on_both_databases):
    ann, bob = await agent(live, 1), await agent(live, 2)
    customer = await shopper(live, 1)
    path = f"{SESSIONS}/{customer.session_id}"

    await customer.socket.say("杯子碎了，转人工")
    assert (await customer.socket.next("msg"))["payload"]["content"] == "正在为您转接人工客服…"
    await customer.socket.next("assign", action="accepted")
    new = (await ann.socket.next("assign", action="new", user_id=1))["payload"]
    assert (new["visitor"], new["summary"]) == ({"ip": "127.0.0.1"}, "顾客说：杯子碎了，转人工")

    sent = await ann.rest.post(f"{path}/reply", {"content": "您好"})
    await customer.socket.next("msg", content="您好", sender_type=2, msg_id=str(sent["id"]))
    await customer.socket.say("请补发")
    await ann.socket.next("msg", content="请补发", sender_type=1)

    await ann.rest.post(f"{path}/transfer", {"to_staff_id": 2, "remark": "售后"})
    await ann.socket.next("assign", action="transfer_out", to_staff_id=2)
    await bob.socket.next("assign", action="transfer_in", from_staff_id=1, user_id=1)
    await customer.socket.next("msg", content="会话已转接：售后", msg_type="system")
    await customer.socket.next("assign", action="transfer")
    await bob.socket.say("已补发", customer.session_id)
    await customer.socket.next("msg", content="已补发")
    await bob.rest.post(f"{path}/messages", {"content": "再见", "sender_type": "staff"})
    await customer.socket.next("msg", content="再见")

    await bob.rest.post(f"{path}/close")
    assert await customer.socket.next("close") == {
        "type": "close",
        "session_id": customer.session_id,
        "payload": {},
    }
    await bob.socket.next("close")
    await caught_up(customer, ann, bob)
    assert customer.socket.unread == ann.socket.unread == bob.socket.unread == []  # so no echo either
    assert [each["sender_type"] for each in await customer.transcript()] == [1, 0, 2, 1, 0, 2, 2]
    assert (await customer.session())["id"] != customer.session_id


async def test_routing_takes_the_least_loaded_and_queues_the_rest(live):
    ann, _ = await agent(live, 1, max_load=2), await agent(live, 2, max_load=1)
    customers = [await handed_off(live, user_id) for user_id in range(1, 6)]

    sessions = [await customer.session() for customer in customers]
    assert [(each["staff_id"], each["queue_position"]) for each in sessions] == [
        (1, 0),
        (2, 0),
        (1, 0),
        (0, 1),
        (0, 2),
    ]

    await ann.rest.post(f"{SESSIONS}/{customers[0].session_id}/close")
    await customers[3].socket.next("assign", action="accepted")
    await customers[4].socket.next("queue", position=1)
    assert (await ann.rest.get("/admin/api/im/staff/status"))["current_load"] == 2


async def test_with_the_ai_off_a_new_session_goes_straight_to_people(live):
    await switch_ai(live, False)
    customer = await shopper(live)

    assert customer.socket.unread == [
        {"type": "queue", "session_id": customer.session_id, "payload": {"position": 1}}
    ]
    await agent(live, 4)
    await customer.socket.next("assign", action="accepted")
    assert {"mode": "human", "status": 2, "staff_id": 4}.items() <= (await customer.session()).items()


async def test_drafts_pass_only_between_the_customer_and_the_holder(live):
    holder, other = await agent(live, 1), await agent(live, 2, sync=1)
    customer = await handed_off(live, 9)

    await customer.socket.send("typing_draft", {"draft": "  " + "字" * 600})
    await customer.socket.send("typing_stop", {})
    await other.socket.send("typing_draft", {"draft": "not mine"}, customer.session_id)
    await holder.socket.send("typing_draft", {"draft": "One moment"}, customer.session_id)

    await holder.socket.next("typing_draft", draft="字" * 500, sender_type=1, sender_id=9)
    assert "draft" not in (await holder.socket.next("typing_stop"))["payload"]
    await caught_up(holder, other, customer)
    assert [each["draft"] for each in heard(customer, "typing_draft")] == ["One moment"]
    assert heard(other, "typing_draft") == []


async def test_history_is_paged_newest_first(live):
    customer = await handed_off(live)
    for number in range(5):
        await customer.rest.post("/api/v1/im/messages", {"content": str(number)})

    page = await customer.rest.get("/api/v1/im/messages", session_id=customer.session_id, page=2, size=2)
    lenient = await customer.rest.get(
        "/api/v1/im/messages", session_id=customer.session_id, page="x", size=101
    )

    assert ([each["content"] for each in page["list"]], page["total"]) == (["2", "1"], 7)
    assert (lenient["page"], lenient["size"], lenient["list"][0]["extra"]) == (1, 50, "")


async def test_the_session_list_is_a_bare_array_with_lenient_filters(live):
    staff = await agent(live, max_load=1)
    held, waiting, with_ai = await handed_off(live, 1), await handed_off(live, 2), await shopper(live, 3)

    async def listed(**filters):
        return {each["id"] for each in await staff.rest.get(SESSIONS, **filters)}

    assert await listed(staff_id="", status="x") == {held.session_id, waiting.session_id, with_ai.session_id}
    assert await listed(status=1) == await listed(user_id=2) == {waiting.session_id}
    assert await listed(staff_id=1) == {held.session_id}
    assert await listed(mode="ai") == {with_ai.session_id}


async def test_staff_can_take_a_session_from_the_ai(live):
    staff, customer = await agent(live), await shopper(live)

    await staff.rest.post(f"{SESSIONS}/{customer.session_id}/take-over")

    await customer.socket.next("assign", action="accepted")
    assert await staff.rest.code("POST", f"{SESSIONS}/{customer.session_id}/take-over") == 400


async def play(live, case):
    """Act out a case's steps, with an agent who works by REST and so is never routed to."""
    staff, customer = await live.staff(1), await shopper(live)
    path = f"{SESSIONS}/{customer.session_id}"
    for step in json.loads((CASES / case).read_text(encoding="utf-8")):
        match step["actor"], step.get("does"):
            case "customer", None:
                await customer.socket.say(step["says"], client_id=step["says"])
                await customer.socket.next("ack")
                await caught_up(customer)
            case "customer", "drop the WebSocket":
                await caught_up(customer)
                customer.socket.connection.transport.abort()
                await eventually(lambda: not live.services.fanout._rooms)
            case "customer", _:
                customer.socket = await customer.rest.connect()
            case "agent", None:
                await staff.post(f"{path}/reply", {"content": step["says"]})
            case "agent", does:
                await staff.post(f"{path}/{'accept' if does == 'take over' else 'hand-back'}")
    return staff, customer


async def test_case_9_the_ai_is_silent_from_hand_off_to_hand_back(live):
    await live.services.knowledge.import_paths("default", [CASES / "01-excel-gbk.csv"])

    staff, customer = await play(live, "09-handoff.json")

    assert "硚口区门店" in (await customer.socket.next("msg", sender_type=3))["payload"]["content"]
    said = (await staff.get(f"{SESSIONS}/{customer.session_id}/messages"))["list"]
    texts = [each["content"] for each in said]
    assert texts.count("正在为您转接人工客服…") == 1
    assert {"几点前下单当天发货？", "能开专票吗？"} <= set(texts)
    assert [each["sender_type"] for each in said].count(3) == 1


async def test_case_10_messages_sent_while_the_socket_is_down_arrive_once(live):
    _, customer = await play(live, "10-reconnect.json")

    await customer.socket.next("msg", content="I have found your parcel.")
    await caught_up(customer)
    assert [each["content"] for each in heard(customer)] == ["It will reach you on Thursday."]
    assert {"status": 2, "staff_id": 1, "id": customer.session_id}.items() <= (
        await customer.session()
    ).items()
