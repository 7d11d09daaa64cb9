import shutil
import time
from types import SimpleNamespace

import pytest

from im_service.channels.web import fanout
from im_service.operating import shared
from im_service.services import Services
from tests.im_service.live import eventually, serving
from tests.im_service.program import NO_MODELS, Program
from tests.im_service.scenes import agent, handed_off, publish, shopper, teach
from tests.im_service.stores import Redis


@pytest.fixture
def redis():
    if not shutil.which("redis-server"):
        pytest.skip("needs redis-server on the PATH")
    with Redis() as redis:
        yield redis


@pytest.fixture
async def replicas(settings, postgres_url, redis):
    common = settings.model_copy(update={"database_url": postgres_url, "redis_url": redis.url})
    one, other = Services(common), Services(common)
    async with serving(one) as first, serving(other) as second:
        await eventually(lambda: subscribers(one))
        yield first, second
    await one.aclose()
    await other.aclose()


async def subscribers(services):
    return (await services.shared._redis.client_list(_type="pubsub"))[1:]


async def test_people_on_two_replicas_see_each_other_by_redis_alone(replicas, monkeypatch):
    monkeypatch.setattr(fanout, "_LOOK_ANYWAY_SECONDS", 3600)
    ann = await agent(replicas[0])
    customer = await handed_off(replicas[1])

    await customer.socket.send("typing_draft", {"draft": "It bro"})
    await customer.socket.say("It broke")
    await ann.socket.say("Sorry!", customer.session_id)

    assert await ann.socket.next("typing_draft", draft="It bro") and await ann.socket.next(
        "msg", content="It broke"
    )
    assert await customer.socket.next("msg", content="Sorry!")
    assert (await (await replicas[1].staff()).get("/admin/api/im/staff/status"))["is_online"] == 1


async def test_limits_knowledge_and_pipeline_versions_agree(replicas, monkeypatch):
    await teach(replicas[0], "Do you ship abroad?", "Yes.")
    await publish(replicas[0], extends="keyword")
    customer = await shopper(replicas[1])

    async def answer():
        reply = await customer.socket.ask("Do you ship abroad?")
        return (reply["content"], reply["extra"]["pipeline_version"]) == ("Yes.", 1)

    assert await eventually(answer)
    monkeypatch.setattr(
        shared, "time", SimpleNamespace(time=lambda: 0, monotonic=time.monotonic)
    )  # one minute
    allowed = [await replicas[turn % 2].services.limits.allow("default:key", 3) for turn in range(4)]
    assert allowed == [True, True, True, False]


async def test_nothing_is_lost_while_redis_is_away(replicas, redis):
    ann = await agent(replicas[0])
    customer = await handed_off(replicas[1])

    redis.stop()
    await customer.socket.say("Anyone?")
    assert await ann.socket.next("msg", content="Anyone?")
    assert (await replicas[0].http.get("/ready")).json() == {"ready": True, "redis": False}

    redis.start()
    await eventually(lambda: subscribers(replicas[0].services))

    async def draft_passes():
        await customer.socket.send("typing_draft", {"draft": "Back"})
        await ann.socket.settle()
        return "typing_draft" in str(ann.socket.unread)

    assert await eventually(draft_passes)


async def test_a_second_server_on_a_sqlite_folder_says_why_it_will_not_start(tmp_path):
    program = Program(tmp_path, **NO_MODELS)
    async with program.serving() as live:
        assert "two cannot share SQLite" in program.refusal("serve", "--port", 0)
        live.process.terminate()
        assert await live.process.wait() == 0
