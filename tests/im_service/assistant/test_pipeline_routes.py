import pytest

PIPELINE = "/admin/api/im/pipeline"
QUESTION = "Can I get an invoice?"


@pytest.fixture
def settings(settings, chat):
    return settings.model_copy(update={"allowed_addresses": [chat.url]})


@pytest.fixture
async def admin(live):
    return await live.staff()


def stages_of(shown):
    return [line["stage"] for line in shown["trace"]]


async def test_edit_try_publish_and_roll_back(admin, invoice):
    page = await admin.get(PIPELINE)
    assert {"dense", "keyword"} <= set(page["graph"]["layers"][1])
    assert {"sender": "dense", "receiver": "fusion", "port": "hits"} in page["graph"]["edges"]

    draft = await admin.post(
        f"{PIPELINE}/switch", {"text": page["live"]["text"], "stage": "review", "on": False}
    )
    assert draft["text"] == "extends: default\nstages:\n  review: false\n"
    assert {"name": "review", "on": False, "parameters": {}} in draft["graph"]["stages"]

    tried = await admin.post(f"{PIPELINE}/try", {"question": QUESTION, "text": draft["text"]})
    assert tried["live"]["answer"] == tried["edited"]["answer"] == "Invoices are sent by email."
    assert set(stages_of(tried["live"])) - set(stages_of(tried["edited"])) == {"review"}
    assert (await admin.get(PIPELINE))["live"]["version"] == 0

    publication = {"text": draft["text"], "based_on": page["based_on"], "note": "Less"}
    assert await admin.post(f"{PIPELINE}/publish", publication) == {"version": 1, "changed": True}
    assert (await admin.request("POST", f"{PIPELINE}/publish", json=publication)).status_code == 409
    assert await admin.post(f"{PIPELINE}/rollback", {}) == {"version": 2, "changed": True}
    notes = [version["note"] for version in await admin.get(f"{PIPELINE}/history")]
    assert notes == ["Rollback to version 0", "Less", ""]


async def test_a_check_gives_the_line_and_publishing_refuses_the_same(admin):
    draft = {"text": "extends: default\nstages:\n  dense: {topk: 3}\n"}
    problem = (await admin.post(f"{PIPELINE}/check", draft))["problem"]
    assert problem == {"line": 3, "message": "there is no setting `topk`; did you mean `top_k`?"}
    assert (await admin.request("POST", f"{PIPELINE}/publish", json=draft)).status_code == 400
    assert "stages" in str(await admin.get(f"{PIPELINE}/schema"))


async def test_a_trial_reaches_no_address_that_publishing_would_refuse(admin, invoice, chat, with_chat):
    trial = {"question": QUESTION, "text": with_chat.replace("/v1", "/v2")}
    assert await admin.code("POST", f"{PIPELINE}/try", json=trial) == 400
    assert not chat.requests


async def test_connections_and_their_keys(admin, chat):
    path, details = "/admin/api/im/connections/chat", {"url": chat.url, "model": "m"}
    await admin.put(path, {"details": details, "key": "first"})
    shown = (await admin.get("/admin/api/im/connections"))[0]
    assert shown == {"kind": "chat", "details": details | {"secret": "chat_key"}, "in_use": "tenant"}
    await admin.post(f"{path}/test")
    await admin.put("/admin/api/im/secrets/chat_key", {"url": chat.url, "key": "second"})
    await admin.post(f"{path}/test")
    assert [request.headers["Authorization"] for request in chat.requests] == [
        "Bearer first",
        "Bearer second",
    ]
    assert await admin.code("PUT", path, json={"details": {"url": chat.url}}) == 400
    await admin.delete(path)
    await admin.delete("/admin/api/im/secrets/chat_key")
    assert await admin.code("POST", f"{path}/test") == 400
    assert await admin.get("/admin/api/im/secrets") == []


async def test_staff_get_a_suggestion_for_the_last_real_question(live, admin, invoice):
    customer = await live.customer()
    socket = await customer.connect()
    path = f"/admin/api/im/sessions/{(await customer.get('/api/v1/im/session'))['id']}/suggestion"
    assert (await admin.post(path))["text"] == ""
    await socket.ask(QUESTION)
    await socket.say("转人工")
    await socket.next("queue")
    suggestion = await admin.post(path)
    assert (suggestion["question"], suggestion["text"]) == (QUESTION, "Invoices are sent by email.")
    assert await admin.code("POST", "/admin/api/im/sessions/999/suggestion") == 404
