import json
import threading
from pathlib import Path

import pytest

from pipelines.entry import Entry
from pipelines.turn import Said
from tests.stand_ins.services import HANG, RerankServer, SerperServer

RERANK_CASE = json.loads((Path(__file__).parents[2] / "cases/08-rerank.json").read_bytes())
ABOUT_WARRANTY = [Said("user", "Is there a warranty?"), Said("assistant", "The warranty lasts two years.")]
PAGE = {"title": "Strike", "link": "https://news.example/strike", "snippet": "The postal strike ends Monday."}


def by_prompt(**replies):
    openings = {"Rewrite": "rewrite", "Write two": "hyde", "Write 3": "multi_query", "You are": "generate"}

    def reply(body):
        prompt = body["messages"][0]["content"]
        return next(replies[stage] for opening, stage in openings.items() if prompt.startswith(opening))

    return reply


def found(shop, stage):
    return [hit["id"] for hit in shop.trace[stage]["hits"]]


async def test_a_follow_up_is_resolved_by_the_chat_model(shop):
    shop.chat.reply = '"How long is the warranty?"'
    reply = await shop.ask("and how long is that?", ABOUT_WARRANTY, generate=False)
    assert shop.trace["rewrite"]["query"] == "How long is the warranty?"
    assert "Is there a warranty?" in shop.prompts[0][0]["content"]
    assert reply.citations[0].id == "warranty"


@pytest.mark.parametrize("chat", ["absent", "failing", "rambling"])
async def test_a_follow_up_is_resolved_without_one(shop, chat):
    if chat == "absent":
        shop.connections = {}
    shop.chat.failures = [400] if chat == "failing" else []
    shop.chat.reply = "Sure!\nHere is your question."
    reply = await shop.ask("and how long is that?", ABOUT_WARRANTY, generate=False)
    assert reply.citations[0].id == "warranty"


async def test_the_three_query_stages_combine_with_hybrid_retrieval(shop):
    shop.connections["embedding"] = {"url": shop.chat.url, "model": "e"}
    shop.chat.dimensions = 512
    shop.chat.reply = by_prompt(
        rewrite="What about guarantees?",
        hyde="Express parcels cost money.",
        multi_query="1. warranty\n2. lasts",
    )
    await shop.ask("and that?", ABOUT_WARRANTY[:1], hyde=True, multi_query=True, generate=False)
    assert all("What about guarantees?" in prompt[0]["content"] for prompt in shop.prompts[1:])
    assert shop.trace["multi_query"]["variants"] == ["warranty", "lasts"]
    assert "warranty" in found(shop, "keyword")
    assert {"warranty", "parcels"} <= set(found(shop, "dense")[:2])


async def test_independent_stages_run_side_by_side(shop):
    all_asked = threading.Barrier(3, timeout=20)

    def reply(body):
        if not body["messages"][0]["content"].startswith("You are"):
            all_asked.wait()
        return "The warranty lasts two years."

    class WaitingSerper(SerperServer):
        def answer(self, request):
            all_asked.wait()
            return super().answer(request)

    shop.chat.reply = reply
    patient = {"timeout": 30}
    with WaitingSerper() as serper:
        shop.connections["search"] = {"url": serper.url, "secret": "key"}
        await shop.ask("warranty", hyde=patient, multi_query=patient, web_search=patient)
    assert not [line for line in shop.trace.values() if "error" in line]


@pytest.mark.parametrize("stage", ["hyde", "multi_query"])
async def test_a_stage_past_its_own_time_limit_is_skipped_and_says_so(shop, stage):
    shop.chat.reply = by_prompt(hyde=[HANG], multi_query=[HANG], generate="It lasts two years.")
    reply = await shop.ask("warranty", **{stage: {"timeout": 0.1}})
    assert shop.trace[stage]["error"] == "timed out"
    assert reply.text == "It lasts two years."


@pytest.fixture
def serper(shop):
    with SerperServer([PAGE]) as server:
        shop.connections["search"] = {"url": server.url, "secret": "key"}
        yield server


async def test_the_web_is_searched_with_the_real_question_and_cited(shop, serper):
    shop.chat.reply = by_prompt(hyde="Made-up words.", generate="The postal strike ends Monday.")
    reply = await shop.ask("postal strike", web_search=True, hyde=True)
    assert [request.body["q"] for request in serper.requests] == ["postal strike"]
    assert [citation.id for citation in reply.citations] == [PAGE["link"]]
    assert "Made-up" not in json.dumps(shop.prompts[-1])


async def test_no_search_is_made_by_default_or_without_a_key(shop, serper):
    await shop.ask("postal strike")
    assert "web_search" not in shop.trace
    del shop.connections["search"]["secret"]
    await shop.ask("postal strike", web_search=True)
    assert shop.trace["web_search"]["skipped"] == "no search key"
    assert not serper.requests


async def test_a_failed_search_does_not_block_the_answer(shop, serper):
    serper.failures, shop.chat.reply = [400], "It lasts two years."
    assert (await shop.ask("warranty", web_search=True)).text == "It lasts two years."
    assert "HTTP 400" in shop.trace["web_search"]["error"]
    assert len(serper.requests) == 1


@pytest.mark.parametrize("shape", RERANK_CASE["replies"])
async def test_rerank_replies_of_other_shapes(shop, shape, caplog):
    documents = RERANK_CASE["documents"]
    shop.entries = [Entry(id=str(n), kind="passage", title="", text=text) for n, text in enumerate(documents)]
    before = await shop.ask(RERANK_CASE["query"], generate=False)
    assert before.text != documents[2]

    class CaseServer(RerankServer):
        def answer(self, request):
            # The case's indexes refer to its own order of the documents.
            sent = [passage.strip() for passage in request.body["documents"]]
            results = RERANK_CASE["replies"][shape]["results"]
            return 200, {
                "results": [each | {"index": sent.index(documents[each["index"]])} for each in results]
            }

    with CaseServer() as server:
        shop.connections["rerank"] = {"url": server.url}
        reply = await shop.ask(RERANK_CASE["query"], generate=False, rerank=True)
    if shape == "no scores":
        assert [hit.entry.id for hit in reply.hits] == [hit.entry.id for hit in before.hits]
        assert reply.text == before.text
        assert "did not send a score" in caplog.text
    else:
        assert reply.text == "Hold the switch to dim the lamp."


TWO_REQUESTS = "How long is the warranty? Also, can I get an invoice?"


async def test_each_request_of_a_message_is_answered_with_no_chat_model(shop):
    shop.connections = {}
    reply = await shop.ask(TWO_REQUESTS)
    assert "two years" in reply.text
    assert "by email" in reply.text
    assert {citation.id for citation in reply.citations} == {"warranty", "invoice"}
    assert {"warranty", "invoice"} <= {hit.entry.id for hit in reply.hits}


async def test_a_reply_that_covers_every_request_is_kept(shop):
    whole = "The warranty lasts two years. Invoices are sent by email."
    shop.chat.reply = lambda body: (
        whole
        if "Also" in str(body)
        else "Invoices are sent by email."
        if "asks: can" in str(body)
        else whole[:29]
    )
    reply = await shop.ask(TWO_REQUESTS, generate={"verbatim_above": 1})
    assert shop.trace["review"]["covered"]
    assert reply.text == whole


async def test_a_request_that_the_model_left_out_is_added(shop):
    shop.chat.reply = "The warranty lasts two years."
    reply = await shop.ask(TWO_REQUESTS)
    assert not shop.trace["review"]["covered"]
    assert "two years" in reply.text
    assert "by email" in reply.text


async def test_every_request_gets_its_entry_when_the_model_runs_late(shop):
    shop.chat.reply = [HANG]
    reply = await shop.ask(TWO_REQUESTS, deadline=0.3, generate={"verbatim_above": 1})
    assert {citation.id for citation in reply.citations} == {"warranty", "invoice"}
