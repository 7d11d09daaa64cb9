"""What every kind of channel must do, against an assistant that echoes."""

import pytest

from im_service.assistant.service import Answer
from im_service.channels.registry import kinds
from pipelines.reply import Outcome, Reply
from tests.im_service.live import eventually
from tests.im_service.scenes import SESSIONS, agent
from tests.stand_ins.channels import SIDES


@pytest.fixture(params=SIDES, ids=lambda side: side.kind)
async def side(request, live, monkeypatch):
    async def echo(tenant, question, asking):
        earlier = [said.content for said in asking.history if said.role == "user"]
        return Answer(Reply(outcome=Outcome.ANSWER, text=" ".join([*earlier, question])), 1)

    monkeypatch.setattr(live.services.assistant, "answer", echo)
    with request.param() as side:
        yield await side.join(live)


def test_every_kind_is_under_contract():
    assert {side.kind for side in SIDES} == kinds().keys()


async def test_a_reply_comes_back_with_the_context_kept_and_a_duplicate_dropped(side, live):
    assert (await side.write("11", "一号？", 1)).status_code == 200
    await eventually(lambda: side.texts)
    assert (await side.write("11", "一号？", 1)).status_code == 200
    await side.write("11", "Two?", 2)
    await eventually(lambda: len(side.texts) > 1)
    await side.write("22", "Mine?", 3)
    await eventually(lambda: len(side.texts) > 2)

    assert side.texts == [("11", "一号？"), ("11", "一号？ Two?"), ("22", "Mine?")]
    assert (await (await live.staff()).get("/admin/api/im/analytics"))["summary"]["messages"] == 6


async def test_a_bad_signature_is_refused_and_stores_nothing(side, live):
    assert (await side.write("11", "Hello?", 1, forged=True)).status_code == 401
    assert await (await live.staff()).get(SESSIONS) == []


async def test_a_persons_reply_goes_out_through_the_channel(side, live):
    ann = await agent(live)

    await side.write("11", "转人工", 1)
    await ann.socket.say("我来帮您。", (await ann.socket.next("assign"))["session_id"])

    await eventually(lambda: ("11", "我来帮您。") in side.texts)
