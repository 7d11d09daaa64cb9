import json

from im_service.quality.judging import judge_backlog
from tests.im_service.live import eventually
from tests.im_service.scenes import SESSIONS, agent, publish, shopper, teach
from tests.stand_ins.services import OpenAIServer

API = "/admin/api/im"
RETURNS = "Can I return an item?"


async def test_gaps_are_grouped_masked_and_close_only_by_approval(live, on_both_databases):
    await teach(live, RETURNS, "Within 14 days.")
    root, ann = await live.staff(9), await agent(live)
    for user_id, question in enumerate(
        ["Is gift wrap available?", "is gift wrap available", "Gift wrap available for #88213?"], 1
    ):
        customer = await shopper(live, user_id)
        await customer.socket.ask(f"{question.rstrip('?')}?")
    await customer.rest.post("/api/v1/im/to-human")
    for words in ("Hello", "We wrap for $3. Call me on 138 1234 5678."):
        await ann.rest.post(f"{SESSIONS}/{customer.session_id}/reply", {"content": words})
    rater = await shopper(live, 4)
    answer = await rater.socket.ask("return an item?")
    await rater.rest.post(
        "/api/v1/im/feedback", {"session_id": rater.session_id, "rating": -1, "answer": answer["content"]}
    )

    wrapping, returning = await root.get(f"{API}/gaps")

    assert (wrapping["count"], sorted(wrapping["questions"])[0]) == (3, "Gift wrap available for [number]?")
    assert wrapping["staff_replies"] == ["We wrap for $3. Call me on [phone]."]
    assert (returning["causes"], returning["nearest"]["title"]) == ({"thumbs_down": 1}, RETURNS)
    assert (await rater.socket.ask("Is gift wrap available?"))["extra"]["outcome"] == "no_answer"

    await root.post(
        f"{API}/gaps/approve", {"questions": wrapping["questions"], "title": "Gift wrap", "content": "$3."}
    )
    await root.post(
        f"{API}/gaps/approve", {"questions": returning["questions"], "entry_id": returning["nearest"]["id"]}
    )
    assert (await rater.socket.ask("Is gift wrap available?"))["content"] == "$3."
    assert await root.get(f"{API}/gaps") == [] and (await root.get(f"{API}/cases"))["total"] == 3
    assert (await root.post(f"{API}/cases/run"))["figures"]["answered_rightly"] == 1
    report = await root.get(f"{API}/quality")
    assert (report["worst_entries"][0]["name"], report["hand_off_causes"]) == (RETURNS, {"no_answer": 1})
    assert [[(g["name"], g["down"]) for g in report[by]] for by in ("by_channel", "by_version")] == [
        [("web", 1)],
        [("0", 1)],
    ]


async def test_the_console_and_a_file_both_run_the_cases_and_a_replay_reaches_nobody(live, settings):
    await teach(live, RETURNS, "Within 14 days.")
    root, customer, strict = await live.staff(), await shopper(live), "stages: {answer_gate: {threshold: 1}}"
    await root.post(f"{API}/cases", {"question": "return an item?", "phrase": "14 days"})
    await customer.socket.ask("return an item?")
    (file := settings.config_dir / "tenants/default/pipeline.yaml").parent.mkdir(parents=True)

    file.write_text(strict)
    refused = await root.request("POST", f"{API}/pipeline/publish", json={"text": strict})
    replay = await root.post(f"{API}/pipeline/replay", {"text": strict})

    assert "get worse" in refused.json()["msg"] and "get worse" in await eventually(
        lambda: live.services.assistant.files.problems.get("default")
    )
    assert [each["before"] for each in replay["changed"]] == ["Within 14 days."] and len(
        await customer.transcript()
    ) == 2


async def test_answers_are_judged_as_they_are_given_and_a_backlog_resumes(live, on_both_databases):
    await teach(live, RETURNS, "Within 14 days.")
    root, customer = await live.staff(), await shopper(live)
    for question in (RETURNS, "return an item?", "Hello"):
        await customer.socket.ask(question)

    def verdict(body):
        return (
            "Hmm."
            if is_confused and json.loads(body["messages"][1]["content"])["question"] == RETURNS
            else '{"faithfulness": 5, "relevance": 0}'
        )

    with OpenAIServer(verdict) as model:
        chat = {"url": model.url, "model": "m"}
        await publish(
            live,
            stages={"generate": False, "rewrite": False},
            connections={"chat": chat},
            desk={"auto_eval": True},
        )
        runs = []
        for is_confused in (True, False):  # noqa: B007
            runs.append(await judge_backlog(live.services, "default", 0, lambda: None))
        await customer.socket.ask(RETURNS)

        async def statistics():
            found = (await root.get(f"{API}/feedback/stats"))["auto"]
            return found["count"] == 3 and found

        assert await eventually(statistics) == {
            "count": 3,
            "avg_faith": 5,
            "avg_relevance": 0,
            "avg_rating": None,
        }

    assert runs == [{"judged": 1, "failed": 1, "skipped": 1}, {"judged": 1, "failed": 0, "skipped": 1}]
    assert len(model.requests) == 3
