"""The commands as a newcomer types them, on the real models."""

import asyncio
import json
import socket
from pathlib import Path

import pytest
from websockets.exceptions import InvalidStatus

from tests.im_service.live import eventually
from tests.im_service.program import NO_MODELS, Program

SHEET = """question,answer,similar questions
Do you wrap presents?,Gift wrapping costs $3.,Is gift wrapping available?|Can you wrap it as a gift?
Where is my parcel?,Follow the link in your email.,How do I track my order?|Has it been shipped?
"""


async def test_a_sheet_imported_while_the_server_runs_answers_a_paraphrase(tmp_path):
    program = Program(tmp_path)
    (tmp_path / "faq.csv").write_text(SHEET)
    async with program.serving() as live:
        token = (await asyncio.to_thread(program.run, "token", "--user-id", 7))["token"]
        shopper = await live.caller(token).connect()

        imported = await asyncio.to_thread(program.run, "import", "faq.csv")

        async def answered():
            reply = await shopper.ask("Could my present be gift-wrapped?")
            return reply["extra"]["outcome"] == "answer" and reply

        reply = await eventually(answered)
        off_topic = await shopper.ask("Who won the football last night?")

    assert (imported["entries"], imported["embedded"]) == (2, True)
    assert (reply["content"], reply["extra"]["citations"][0]["source"]) == (
        "Gift wrapping costs $3.",
        "faq.csv",
    )
    assert off_topic["extra"]["outcome"] == "no_answer" and "citations" not in off_topic["extra"]


async def test_the_demo_answers_a_guest_in_either_language(tmp_path):
    async with Program(tmp_path).serving("--demo") as live:
        guest = await live.caller((await live.caller().post("/api/v1/im/guest"))["token"]).connect()

        english, chinese = await guest.ask("Do you offer free shipping?"), await guest.ask("包邮吗？")

        assert (await live.http.get("/")).status_code == 200
    assert "¥99" in english["content"] and "99" in chinese["content"] and "包邮" in chinese["content"]


async def test_a_bad_token_or_frame_is_refused_with_the_reason_and_loses_nothing(live):
    with pytest.raises(InvalidStatus) as refused:
        await live.caller("nonsense").connect()
    shopper = await (await live.customer()).connect()

    for frame in ("{oops", "[]", '{"type": "msg", "payload": {"content": 5, "msg_type": "x"}}', "[" * 9999):
        await shopper.connection.send(frame)
        assert (await shopper.next("error"))["payload"]["code"] == 400
    await shopper.say("still here", client_id="a")

    assert refused.value.response.status_code == 401 and b"invalid token" in refused.value.response.body
    assert await shopper.next("ack", client_id="a")


def test_a_missing_file_and_a_port_in_use_each_give_one_sentence(tmp_path):
    program = Program(tmp_path, **NO_MODELS)
    (tmp_path / "faq.csv").write_text(SHEET)

    assert "gone.csv" in program.refusal("import", "faq.csv", "gone.csv")
    assert program.run("documents", "list") == {"documents": []}
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in program.refusal("serve", "--port", taken.getsockname()[1])


def test_eval_scores_a_beir_folder_and_writes_a_line_a_query(tmp_path):
    own_set = Path(__file__).parents[3] / "benchmarks/data/en-shop"

    figures = Program(tmp_path).run("eval", own_set, "--queries", 20, "--run-out", "run.jsonl")

    lines = [json.loads(line) for line in (tmp_path / "run.jsonl").read_text().splitlines()]
    assert (figures["queries"], len(lines)) == (20, 30) and figures["hit@1"] > 0.5
    assert {"ndcg@10", "p50_ms", "p95_ms", "abstain_auroc", "index_s", "peak_rss_mb"} <= figures.keys()
    assert all(line.keys() == {"_id", "ranking", "confidence", "answered", "ms"} for line in lines)
    assert all(line["ranking"] for line in lines) and not all(line["answered"] for line in lines)
