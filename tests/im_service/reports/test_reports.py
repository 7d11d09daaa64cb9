import json
from datetime import datetime

from im_service.desk import ledger
from im_service.reports import feedback
from tests.im_service.scenes import SESSIONS, agent, handed_off, shopper, upload

LOGS, ANALYTICS = "/admin/api/im/logs", "/admin/api/im/analytics"


async def test_every_event_is_logged_and_counted_and_a_turn_has_one_trace(scripted, live):
    scripted.trace = ({"stage": "web_search", "ms": 3, "query": "q", "error": "timed out"},)
    staff, content, troubled = await live.staff(1), await shopper(live, 1), await shopper(live, 2)
    trace_id = (await content.socket.ask("refund?"))["extra"]["trace_id"]
    scripted.error = RuntimeError("password=hunter2")
    apology = await troubled.socket.ask("refund?")
    await upload(troubled)
    await troubled.rest.post("/api/v1/im/to-human")
    await staff.post(f"{SESSIONS}/{troubled.session_id}/accept")
    await agent(live, 2)
    await staff.post(f"{SESSIONS}/{troubled.session_id}/transfer", {"to_staff_id": 2})
    for person in (content, troubled):
        await staff.post(f"{SESSIONS}/{person.session_id}/close")

    turn = [event["event"] for event in (await staff.get(LOGS, trace_id=trace_id))["list"]]
    failures = (await staff.get(LOGS, success=0, staff_id=""))["list"]
    summary = (await staff.get(ANALYTICS))["summary"]

    assert sorted(turn) == ["ai_reply", "message_sent", "message_sent", "rag_hit", "web_search"]
    assert [(event["event"], event["level"]) for event in failures] == [
        ("ai_failed", "error"),
        ("web_search", "warn"),
    ]
    assert "hunter2" not in json.dumps([apology, failures])
    ones = ("ai_replies", "ai_failed", "rag_hits", "to_human", "accepts", "transfers", "files", "web_search")
    assert (
        dict.fromkeys(ones, 1) | {"sessions": 2, "closes": 2, "ai_settled_share": 0.5}
    ).items() <= summary.items()
    assert summary["avg_first_reply_ms"] > 0 and summary["avg_queue_wait_ms"] > 0
    assert (await staff.get(ANALYTICS, staff_id=2))["summary"]["transfers"] == 1


async def test_days_are_the_shops(live, monkeypatch, on_both_databases):
    await live.services.tenants.change_options("default", {"time_zone": "Asia/Shanghai"})
    for user_id, moment in enumerate(("2026-06-09T15:59Z", "2026-06-09T16:00Z", "2026-06-10T16:00Z"), 1):
        with monkeypatch.context() as patched:
            patched.setattr(
                ledger, "now_ms", lambda at=moment: int(datetime.fromisoformat(at).timestamp() * 1000)
            )
            await (await live.customer(user_id)).get("/api/v1/im/session")

    report = await (await live.staff()).get(ANALYTICS, **{"from": "2026-06-09", "to": "2026-06-10"})

    assert [(day["date"], day["sessions"]) for day in report["trend"]] == [
        ("2026-06-09", 1),
        ("2026-06-10", 1),
    ]


async def test_a_judges_zero_counts(live):
    for score in (0, 4):
        await live.services.db.write(feedback.add, "default", session_id=1, source="auto", faithfulness=score)

    statistics = await (await live.staff()).get("/admin/api/im/feedback/stats")

    assert statistics == {"auto": {"count": 2, "avg_faith": 2, "avg_relevance": None, "avg_rating": None}}


async def test_the_session_list_never_hides_someone_who_waits(live):
    waiting = await handed_off(live, 1)
    for user_id in range(2, 60):
        await (await live.customer(user_id)).get("/api/v1/im/session")

    listed = await (await live.staff()).get(SESSIONS)

    assert len(listed) == 51 and listed[-1]["id"] == waiting.session_id


async def test_a_customers_words_are_exported_and_then_erased_from_the_disk(live, settings):
    staff, customer = await live.staff(), await shopper(live, 7)
    answer = await customer.socket.ask("I live at 12 Quince Lane.")
    rating = {"session_id": customer.session_id, "rating": -1, "message_id": int(answer["msg_id"])}
    await customer.rest.post("/api/v1/im/feedback", rating)

    exported = await staff.get("/admin/api/im/customers/7/export")
    await staff.delete("/admin/api/im/customers/7")

    assert all("Quince" in str(exported[part]) for part in ("messages", "feedback", "events"))
    assert not [file for file in settings.data_dir.glob("*.db*") if b"Quince" in file.read_bytes()]
    assert (await staff.get(ANALYTICS))["summary"]["messages"] == 2
