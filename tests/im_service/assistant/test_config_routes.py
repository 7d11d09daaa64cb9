import asyncio
from functools import cache

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from im_service.assistant import ai_keys
from im_service.assistant.ai_connections import MASK
from pipelines.loading import load_document
from tests.stand_ins.services import OpenAIServer, RerankServer

FORM = "/admin/api/config/im"
CHAT_TEST = "/admin/api/im/ai/test"


@pytest.fixture
def reranker():
    with RerankServer() as server:
        yield server


@pytest.fixture
def other_chat():
    with OpenAIServer() as server:
        yield server


@pytest.fixture
def settings(settings, chat, other_chat, reranker):
    return settings.model_copy(update={"allowed_addresses": [chat.url, other_chat.url, reranker.url]})


@pytest.fixture
async def admin(live):
    return await live.staff()


async def live_version(admin):
    return (await admin.get("/admin/api/im/pipeline"))["live"]


async def test_the_form_has_28_keys_and_posting_it_back_changes_nothing(admin, publish):
    await publish("extends: quality  # ours\nstages: {keyword: {top_k: 7}}\n")
    form = await admin.get(FORM)
    (schema,) = await admin.get("/admin/api/config/schemas")
    assert len(form) == 28
    assert set(form) == {field["key"] for field in schema["fields"]}
    assert (form["ai_enabled"], form["ai_query_rewrite"], form["ai_base_url"]) == ("true", "multi", "")
    assert await admin.put(FORM, form | {"ai_top_k": 3, "ai_hybrid": True, "unknown": 1}) is None
    assert (await live_version(admin))["version"] == 1


async def test_a_put_changes_only_what_differs_and_keeps_comments(admin, publish):
    written = "# Tuned in May.\nextends: quality\nstages:\n  keyword: {top_k: 7}  # few\n"
    await publish(written)
    await admin.put(FORM, await admin.get(FORM) | {"ai_temperature": 0.7})
    version = await live_version(admin)
    assert version["text"] == written + "  generate:\n    temperature: 0.7\n"
    assert (version["origin"], version["author"]) == ("config", "1")


async def test_numbers_are_accepted_and_a_blank_clears(admin):
    preset = await admin.get(FORM)
    await admin.put(FORM, {"ai_top_k": 5, "ai_timeout_sec": "20", "ai_human_keywords": "老板， boss"})
    changed = {"ai_top_k": "5", "ai_timeout_sec": "20", "ai_human_keywords": "老板,boss"}
    assert await admin.get(FORM) == preset | changed
    await admin.put(FORM, {"ai_top_k": "", "ai_timeout_sec": "soon", "ai_human_keywords": None})
    assert await admin.get(FORM) == preset


@pytest.mark.parametrize(
    "bad",
    [
        {"ai_temperature": 9},
        {"ai_top_k": [1]},
        {"ai_query_rewrite": "magic"},
        {"ai_base_url": "models.example"},
        {"ai_base_url": "https://unlisted.example/v1"},
        {"ai_qdrant_collection": "../x"},
        {"ai_api_key": "two\nlines"},
    ],
)
async def test_a_bad_value_is_refused_and_nothing_of_the_form_is_saved(admin, bad):
    response = await admin.request("PUT", FORM, json={"ai_enabled": "false", "ai_rerank_api_key": "k"} | bad)
    assert (response.status_code, response.json()["code"]) == (200, 400)
    assert (await live_version(admin))["version"] == 0
    assert await admin.get("/admin/api/im/secrets") == []


async def test_a_key_is_masked_kept_and_never_sent_to_a_changed_address(admin, chat, other_chat):
    await admin.put(FORM, {"ai_base_url": chat.url, "ai_api_key": "sk-private", "ai_chat_model": "m"})
    form = await admin.get(FORM)
    assert form["ai_api_key"] == MASK
    await admin.put(FORM, form | {"ai_chat_model": "m2", "ai_embed_model": "e", "ai_enabled": "false"})
    assert await admin.post(CHAT_TEST) == {"reply": "Invoices come by email."}
    await admin.post("/admin/api/im/connections/embedding/test")
    assert [request.headers["Authorization"] for request in chat.requests] == ["Bearer sk-private"] * 2
    for path in ("pipeline", "pipeline/history", "connections", "secrets"):
        assert "sk-private" not in str(await admin.get(f"/admin/api/im/{path}"))

    moved = await admin.get(FORM) | {"ai_base_url": other_chat.url}
    for _ in range(2):  # the form is not reloaded, and still holds the mask
        await admin.put(FORM, moved)
    await admin.post(CHAT_TEST)
    await admin.post("/admin/api/im/connections/embedding/test")
    assert [request.headers["Authorization"] for request in other_chat.requests] == [None, None]
    assert (await admin.get(FORM))["ai_api_key"] == ""


async def test_a_key_can_be_replaced_and_cleared(admin, chat):
    await admin.put(FORM, {"ai_base_url": chat.url, "ai_chat_model": "m"})
    for key in ("first", "second", ""):
        await admin.put(FORM, {"ai_api_key": key})
        await admin.post(CHAT_TEST)
    sent = [request.headers["Authorization"] for request in chat.requests]
    assert sent == ["Bearer first", "Bearer second", None]


async def test_connection_tests_fail_in_our_own_words(admin, chat, reranker):
    rerank_test = "/admin/api/im/ai/rerank-test"
    assert [await admin.code("POST", path) for path in (CHAT_TEST, rerank_test)] == [400, 400]
    await admin.put(FORM, {"ai_base_url": chat.url, "ai_chat_model": "m", "ai_rerank_url": reranker.url})
    assert await admin.post(rerank_test) == {"reply": "连接正常"}
    chat.failures = [401]
    body = (await admin.request("POST", CHAT_TEST)).json()
    assert (body["code"], body["msg"]) == (400, "The chat service answered HTTP 401; check the key.")


async def test_puts_at_one_time_lose_nothing(admin):
    changes = {"ai_top_k": "5", "ai_temperature": "1", "ai_auto_eval": "true", "ai_product_search": "false"}
    await asyncio.gather(*(admin.put(FORM, {name: value}) for name, value in changes.items()))
    assert changes.items() <= (await admin.get(FORM)).items()


async def test_each_route_needs_its_permission(live):
    editor, configurer = await live.staff(2, ["im:knowledge"]), await live.staff(3, ["system:config"])
    assert [await editor.code("GET", FORM), await configurer.code("POST", CHAT_TEST)] == [403, 403]


async def test_a_whole_graph_takes_values_but_no_switches(admin, publish):
    await publish(load_document("extends: default", file_name="a").render())
    await admin.put(FORM, {"ai_top_k": 6, "ai_enabled": "off"})
    assert {"ai_top_k": "6", "ai_enabled": "false"}.items() <= (await admin.get(FORM)).items()
    body = (await admin.request("PUT", FORM, json={"ai_query_rewrite": "hyde"})).json()
    assert "whole graph" in body["msg"]


FLAG = st.sampled_from(["true", "false"])
WORDS = st.one_of(
    st.sampled_from(["no", "12:30", "~", "a: b # c", "{{ x }}"]),
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\r"), max_size=12).map(str.strip),
)
URL = st.sampled_from(["", "https://a.example/v1", "https://b.example/v1"])
FORMS = st.fixed_dictionaries(
    {},
    optional={
        **dict.fromkeys(["ai_enabled", "ai_hybrid", "ai_product_search", "ai_web_search_enabled"], FLAG),
        **dict.fromkeys(
            ["ai_top_k", "ai_query_rewrite_n", "ai_web_search_top_k"], st.integers(1, 8).map(str)
        ),
        **dict.fromkeys(["ai_system_prompt", "ai_chat_model", "ai_embed_model", "ai_rerank_model"], WORDS),
        **dict.fromkeys(["ai_base_url", "ai_rerank_url", "ai_qdrant_url"], URL),
        "ai_recall_k": st.sampled_from(["20", "40"]),
        "ai_score_threshold": st.sampled_from(["0", "0.35", "1e-05"]),
        "ai_query_rewrite": st.sampled_from(["", "rewrite", "hyde", "multi"]),
        "ai_qdrant_collection": st.sampled_from(["shop", "123"]),
    },
)


@cache
def view_of(text):
    return ai_keys.View(text, load_document(text, file_name="pipeline.yaml"))


@hypothesis_settings(max_examples=60)
@given(st.sampled_from(["default", "keyword", "lyshop"]), st.lists(FORMS, min_size=1, max_size=3))
def test_whatever_is_saved_reads_back_and_the_rest_stays(preset_name, forms):
    view = preset = view_of(f"extends: {preset_name}\n")
    for form in forms:
        expected = ai_keys.read(view) | form
        view = view_of(ai_keys.write(view, preset, expected)[0])
        shown = ai_keys.read(view)
        if "ai_hybrid" in form:  # one figure stands for two retrievers, and may now be the other's
            del shown["ai_recall_k"], expected["ai_recall_k"]
        assert shown == expected
