"""What is particular to each kind of channel."""

import base64
import time

import jwt
import pytest
from hypothesis import given
from hypothesis import strategies as st

from im_service.channels.adapter import parts_of
from im_service.channels.adapters.voice import speakable
from tests.im_service.live import eventually
from tests.im_service.program import NO_MODELS, Program
from tests.im_service.scenes import SESSIONS, agent, shopper
from tests.stand_ins.channels import PNG, TelegramSide, VoiceSide, WebhookSide, WecomKfSide, WecomSide

CHANNELS = "/admin/api/im/channels"


async def held(live, side):
    ann = await agent(live)
    await side.write("11", "转人工", 1)
    ann.session_id = (await ann.socket.next("assign"))["session_id"]
    await eventually(lambda: side.texts)
    return ann


async def test_wecoms_published_vector_verifies_the_address(live):
    query = {
        "msg_signature": "5c45ff5e21c57e6ad56bac8758b79b1d9ac89fd3",
        "timestamp": "1409659589",
        "nonce": "263014780",
    }
    query["echostr"] = (
        "P9nAzCzyDtyTWESHep1vC5X9xho/qYX3Zpb4yKa9SKld1DsH3Iyt3tP3zNdtp+4RPcs8TgAE7OaBO+FZXvnaqQ=="
    )
    with WecomSide() as side:
        await side.join(live)

        assert (await live.http.get(side.channel["path"], params=query)).text == "1616140317555161061"
        assert (await side.write("11", "Hi", 1, receiver="another company")).status_code == 401


@pytest.mark.parametrize("kind", [WecomSide, WecomKfSide, TelegramSide])
async def test_pictures_go_both_ways_and_a_long_reply_arrives_whole(live, kind):
    long = "这是一句很长的话😀。" * 900
    with kind() as side:
        ann = await held(live, await side.join(live))
        side.access_token, side.texts = "renewed", []

        await side.send_picture("11", 2)
        extra = (await ann.socket.next("msg", msg_type="image"))["payload"]["extra"]
        await ann.socket.say("same.png", ann.session_id, msg_type="image", extra=extra)
        await ann.socket.say(long, ann.session_id)

        await eventually(lambda: "".join(text for _, text in side.texts) == long)
        assert (await live.http.get(extra["file_url"])).content == PNG
        assert any(PNG in request.raw for request in side.requests)


@given(st.text("ab 好。.!\n😀"), st.integers(4, 40))
def test_parts_keep_to_the_limit_and_lose_no_word(text, most):
    parts = list(parts_of(text, most, lambda part: len(part.encode())))

    assert all(0 < len(part.encode()) <= most for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())


async def test_an_event_is_acknowledged_while_the_assistant_stalls(scripted, live):
    scripted.may_answer.clear()
    with WecomSide() as side:
        response = await (await side.join(live)).write("11", "refund?", 1)

        assert (response.status_code, response.text, side.texts) == (200, "", [])


async def test_voice_takes_audio_and_gives_a_short_answer_with_its_sound(scripted, live):
    recording = b"RIFF\0\0\0\0WAVEfmt "
    with VoiceSide() as side:
        await side.join(live, speech_url=side.url, voice="alloy")
        reply = (await side.write("11", None, 1, audio=base64.b64encode(recording).decode())).json()

    assert (reply["heard"], reply["text"]) == ("Where is my refund?", "About Where is my refund?")
    assert base64.b64decode(reply["audio"]) == b"ID3About Where is my refund?"
    first = (await (await live.staff()).get(f"{SESSIONS}/1/messages"))["list"][-1]
    assert (first["type"], first["content"]) == ("file", "voice.wav")
    spoken = speakable("**Returns**\n• See https://shop.example/returns today. " + "More follows. " * 99)
    assert spoken.startswith("Returns. See today. More") and spoken.endswith(".") and len(spoken) <= 360


async def test_a_webhook_takes_attachments_and_an_action(live):
    attachments = [
        {"name": "a.png", "data": base64.b64encode(PNG).decode()},
        {"url": "https://shop.example/b.png"},
    ]
    with WebhookSide() as side:
        await side.join(live)
        assert (await side.write("11", "", 1)).status_code == 400
        await side.write("11", "", 2, attachments=attachments, action="to_human")

    staff = await live.staff()
    assert [m["type"] for m in (await staff.get(f"{SESSIONS}/1/messages"))["list"][::-1]][:2] == [
        "image",
        "other",
    ]
    assert (await staff.get(f"{SESSIONS}/1"))["status"] == 1


async def test_context_follows_a_signed_link_and_never_an_equal_id(scripted, live):
    secret, on_web = (await live.services.tenants.get("default")).jwt_secret, await shopper(live, 42)
    await on_web.socket.ask("web refund?")
    with WebhookSide() as side:
        await side.join(live)
        claims = {
            "purpose": "link",
            "user_id": 42,
            "channel_id": side.channel["id"],
            "external_id": "abc",
            "exp": time.time() + 60,
        }
        for token, code in (
            (jwt.encode(claims, "x" * 32), 401),
            (on_web.rest.token, 401),
            (jwt.encode(claims, secret), 0),
        ):
            assert await live.caller().code("POST", "/api/v1/im/links", json={"link": token}) == code

        for number, (user, scope) in enumerate([("42", None), ("abc", "billing"), ("abc", None)], 1):
            await side.write(user, "refund?", number, scope=scope)
            await eventually(lambda: len(side.texts) == number)  # noqa: B023

    assert [history for _, history in scripted.asked[1:]] == [[], [], ["web refund?", "About web refund?"]]


async def test_the_console_adds_only_allowed_addresses_and_shows_no_key_again(live):
    root = await live.staff()
    with TelegramSide() as side:
        for kind, settings in (("webhook", {"callback": side.url}), ("telegram", side.settings())):
            assert await root.code("POST", CHANNELS, json={"kind": kind, "settings": settings}) == 400
    added = await root.post(CHANNELS, {"kind": "telegram", "settings": {"bot_token": "123:abc"}})

    listed = str(await root.get(CHANNELS))
    assert added["path"] in listed and added["secret"] not in listed and "123:abc" not in listed
    await root.delete(f"{CHANNELS}/{added['id']}")
    assert (await live.http.post(added["path"])).status_code == 404


def test_the_command_prints_a_path_and_a_secret_and_tells_telegram_its_address(tmp_path):
    program = Program(tmp_path, REPLYDESK_PUBLIC_URL="https://help.shop.example", **NO_MODELS)
    with TelegramSide() as side:
        webhook = program.run("channel", "add", "webhook", "--callback", side.url)
        bot = program.run("channel", "add", "telegram", "--bot-token", "123:abc", "--api-url", side.url)

    assert webhook["path"] == "/api/v1/im/channels/1" and webhook["secret"].startswith("whsec_")
    [told] = side.requests
    assert (told.body["url"], told.body["secret_token"]) == (
        f"https://help.shop.example{bot['path']}",
        bot["secret"],
    )
