import asyncio
import math

import numpy as np
import pytest
from pydantic import ValidationError

from pipelines.errors import ModelUnavailableError, ReplydeskError
from pipelines.models.clients import ClientPool
from pipelines.models.connections import Connections
from pipelines.models.slots import Slots
from tests.stand_ins.services import HANG, OpenAIServer, RerankServer, SerperServer

HELLO = [{"role": "user", "content": "Hello"}]


@pytest.fixture
async def connect():
    async with ClientPool() as pool:
        yield lambda **given: pool.clients(Connections(**given), lambda name, url: name.replace("_", "-"))


@pytest.fixture
def server():
    with OpenAIServer() as running:
        yield running


@pytest.fixture
def chat(connect, server):
    return lambda **more: connect(chat={"url": server.url, "model": "m", **more}).chat


@pytest.mark.parametrize(
    ("profile", "field", "value"),
    [
        ("ollama", "reasoning_effort", "none"),
        ("vllm", "chat_template_kwargs", {"enable_thinking": False}),
        ("deepseek", "thinking", {"type": "disabled"}),
        ("dashscope", "enable_thinking", False),
    ],
)
async def test_each_profile_turns_thinking_off(chat, server, profile, field, value):
    await chat(profile=profile).complete(HELLO)
    await chat(profile=profile, extra_body={field: None, "seed": 7}).complete(HELLO)
    usual, overridden = (request.body for request in server.requests)
    assert usual[field] == value
    assert field not in overridden
    assert overridden["seed"] == 7


@pytest.mark.parametrize(
    ("url", "field"),
    [
        ("https://api.deepseek.com", "thinking"),
        ("https://dashscope.aliyuncs.com/compatible-mode/v1", "enable_thinking"),
        ("http://gpu-box:11434/v1", "reasoning_effort"),
    ],
)
def test_the_profile_is_told_from_the_address(url, field):
    assert field in Connections(chat={"url": url, "model": "m"}).chat.server.thinking_off


async def test_the_key_is_sent_and_tokens_are_counted(chat, server):
    server.reply = [{"reasoning_content": "Hmm."}, {"reasoning": "Hmm."}, "Hi", " there"]
    completion = await chat(secret="my_key").complete(HELLO)
    assert (completion.text, completion.tokens) == ("Hi there", {"prompt": 42, "completion": 4})
    assert server.requests[0].headers["Authorization"] == "Bearer my-key"


async def test_a_passing_fault_is_retried_and_a_refusal_is_not(chat, server):
    server.failures = [503]
    assert (await chat().complete(HELLO)).text == "OK"
    server.failures = [401]
    with pytest.raises(ModelUnavailableError, match="HTTP 401; check the key") as refusal:
        await chat().complete(HELLO)
    assert len(server.requests) == 3
    assert "private" not in str(refusal.value)


@pytest.mark.parametrize(("finish_reason", "words"), [("length", "short"), (None, "broke off")])
async def test_half_a_reply_is_an_error(chat, server, finish_reason, words):
    server.reply, server.finish_reason = "Returns are free unless", finish_reason
    with pytest.raises(ModelUnavailableError, match=words):
        await chat().complete(HELLO)


async def test_the_time_limit_covers_the_whole_stream(chat, server):
    server.reply = ["Hi", HANG]
    with pytest.raises(ModelUnavailableError, match="did not answer within"):
        await chat(timeout=0.1).complete(HELLO)


async def test_redirects_are_not_followed_and_cookies_are_not_kept(chat, server):
    with OpenAIServer() as elsewhere:
        server.headers = {"Location": f"{elsewhere.url}/chat/completions", "Set-Cookie": "account=first"}
        server.failures = [307]
        with pytest.raises(ModelUnavailableError, match="307"):
            await chat().complete(HELLO)
        await chat().complete(HELLO)
    assert not elsewhere.requests
    assert "Cookie" not in server.requests[1].headers


async def test_a_call_over_the_allowance_is_not_made(server):
    async def refuse():
        raise ReplydeskError("Too many.")

    async with ClientPool() as pool:
        chat = pool.clients(Connections(chat={"url": server.url, "model": "m"}), str, refuse).chat
        with pytest.raises(ReplydeskError, match="Too many"):
            await chat.complete(HELLO)
    assert not server.requests


async def test_live_calls_go_before_background_calls_that_waited_longer():
    slots, order = Slots(1), []

    async def call(name):
        async with slots.taken(background=name.startswith("background")):
            order.append(name)

    async with slots.taken(background=False):
        calls = [
            asyncio.create_task(call(name)) for name in ("background 1", "background 2", "live 1", "live 2")
        ]
        await asyncio.sleep(0)
    await asyncio.gather(*calls)
    assert order == ["live 1", "live 2", "background 1", "background 2"]


async def test_background_calls_leave_a_slot_for_a_shopper():
    slots, running = Slots(3), []

    async def background():
        async with slots.taken(background=True):
            running.append(1)
            await asyncio.Event().wait()

    calls = [asyncio.create_task(background()) for _ in range(5)]
    await asyncio.sleep(0)
    async with asyncio.timeout(30), slots.taken(background=False):
        assert len(running) == 2
    for call in calls:
        call.cancel()


async def test_embeddings_come_in_order_within_the_batch_limit(connect, server):
    embedder = connect(embedding={"url": server.url, "model": "m"}).embedder
    texts = [f"pickup point {number}" for number in range(25)]
    expected = np.array([server.vector(text, "m") for text in texts])
    vectors = await embedder.embed_passages(texts)
    np.testing.assert_allclose(vectors, expected / np.linalg.norm(expected, axis=1, keepdims=True), rtol=1e-5)


async def test_one_failed_batch_fails_the_whole_call(connect, server):
    server.failures = [400]
    with pytest.raises(ModelUnavailableError):
        await connect(embedding={"url": server.url, "model": "m"}).embedder.embed_passages(["text"] * 25)


def test_embedders_share_a_name_only_if_their_vectors_compare(connect, server):
    same = {"url": server.url, "model": "m"}
    changes = [
        {},
        {"batch_size": 3},
        {"model": "n"},
        {"url": f"{server.origin}/v2"},
        {"passage_prefix": "p: "},
    ]
    names = [connect(embedding=same | change).embedder.name for change in changes]
    assert names[0] == names[1]
    assert len(set(names)) == 4


@pytest.mark.parametrize("tei", [False, True])
async def test_rerank_scores_are_log_odds_in_the_order_of_the_passages(connect, tei):
    with RerankServer(tei=tei) as server:
        reranker = connect(rerank={"url": server.url}).reranker
        scores = await reranker.score("a b c d", ["a"] * 39 + ["a b c"])
    assert scores == pytest.approx([-math.log(3)] * 39 + [math.log(3)])


async def test_a_server_that_sent_logits_is_read_as_logits_from_then_on(connect):
    with RerankServer({"results": [{"index": 0, "relevance_score": -6.2}]}) as server:
        reranker = connect(rerank={"url": server.url}).reranker
        assert await reranker.score("q", ["p"]) == [-6.2]
        server.reply = {"results": [{"index": 0, "relevance_score": 0.3}]}
        assert await reranker.score("q", ["p"]) == [0.3]


async def test_search_keeps_only_web_links_and_needs_a_key(connect):
    organic = [
        {"title": "t", "link": link, "snippet": "s" * 999} for link in ("javascript:x", "https://a.example")
    ]
    with SerperServer(organic) as server:
        assert connect(search={"url": server.url}).web_search is None
        [page] = await connect(search={"url": server.url, "secret": "serper_key"}).web_search.search(
            "q", 3, "en"
        )
    assert (page.url, len(page.snippet)) == ("https://a.example", 300)


@pytest.mark.parametrize(
    "wrong",
    [
        {"url": "localhost:11434"},
        {"url": "https://user:hunter2@a.example"},
        {"url": "https://a.example/v1?key=hunter2"},
        {"url": "https://a.example:port"},
        {"secret": "sk-hunter2"},
        {"api_key": "hunter2"},
    ],
)
def test_a_bad_address_or_a_pasted_key_is_refused_without_being_repeated(wrong):
    with pytest.raises(ValidationError) as refusal:
        Connections(chat={"url": "https://a.example", "model": "m"} | wrong)
    assert "hunter2" not in str(refusal.value)
