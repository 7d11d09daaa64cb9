"""The other side of each channel: it signs events as the vendor does, and keeps what it is sent."""

import base64
import hashlib
import json
import os
import time
from datetime import UTC, datetime
from urllib.parse import parse_qsl, urlsplit

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from standardwebhooks import Webhook

from tests.stand_ins.server import StandIn

PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)


class Side(StandIn):
    """`texts` holds each reply's recipient and text."""

    def __init__(self):
        super().__init__()
        self.texts = []

    async def join(self, live, tenant="default", **more):
        added = await live.services.channels.add(tenant, self.kind, self.settings() | more, is_trusted=True)
        self.http, self.channel = live.http, added.model_dump()
        return self


class WebhookSide(Side):
    kind = "webhook"

    def settings(self):
        return {"callback": self.url}

    async def write(self, user, text, number, *, forged=False, **more):
        body, now = json.dumps({"user_id": user, "text": text, **more}), datetime.now(UTC)
        signature = Webhook(self.channel["secret"]).sign(f"e{number}", now, body + " " * forged)
        headers = {"webhook-id": f"e{number}", "webhook-timestamp": str(int(now.timestamp()))}
        return await self.http.post(
            self.channel["path"], content=body, headers=headers | {"webhook-signature": signature}
        )

    def answer(self, request):
        reply = Webhook(self.channel["secret"]).verify(request.raw, dict(request.headers))
        self.texts.append((reply["user_id"], reply["text"]))
        return 200, {}


class VoiceSide(WebhookSide):
    """A gateway, and a speech server too."""

    kind = "voice"

    async def write(self, user, text, number, **more):
        response = await super().write(user, text, number, **more)
        if (
            response.is_success
            and (spoken := (user, response.json()["text"]))[1]
            and spoken not in self.texts
        ):
            self.texts.append(spoken)
        return response

    def answer(self, request):
        if request.path == "/audio/transcriptions":
            return (200, {"text": "Where is my refund?"}) if b"WAVE" in request.raw else (400, {})
        if request.path == "/audio/speech":
            return 200, b"ID3" + request.body["input"].encode()
        return super().answer(request)


class TelegramSide(Side):
    kind = "telegram"

    def settings(self):
        return {"bot_token": "123:abc", "api_url": self.url}

    async def write(self, user, text, number, *, forged=False, **more):
        message = {"message_id": number, "chat": {"id": int(user), "type": "private"}, "text": text, **more}
        headers = {"X-Telegram-Bot-Api-Secret-Token": "guess" if forged else self.channel["secret"]}
        return await self.http.post(
            self.channel["path"], json={"update_id": number, "message": message}, headers=headers
        )

    async def send_picture(self, user, number):
        return await self.write(user, "", number, photo=[{"file_id": "small"}, {"file_id": "large"}])

    def answer(self, request):
        if request.path == "/file/bot123:abc/photos/large":
            return 200, PNG
        method = request.path.removeprefix("/bot123:abc/")
        if method == "sendMessage":
            if len(request.body["text"].encode("utf-16-le")) > 2 * 4096:
                return 400, {"ok": False, "description": "message is too long"}
            self.texts.append((request.body["chat_id"], request.body["text"]))
        return 200, {"ok": True, "result": {"file_path": f"photos/{request.body.get('file_id')}"}}


class WecomSide(Side):
    kind = "wecom"
    # The vendor's published sample values.
    TOKEN, KEY, CORP = "QDG6eK", "jWmYm7qr5nMoAUwZRjGtBxmz3KA1tkAj3ykkR6q2B2C", "wx5823bf96d3bd56c7"

    def __init__(self):
        super().__init__()
        self.access_token = "first"

    def settings(self):
        given = {
            "corp_id": self.CORP,
            "corp_secret": "s",
            "token": self.TOKEN,
            "aes_key": self.KEY,
            "api_url": self.url,
        }
        return given | ({"agent_id": 7} if self.kind == "wecom" else {})

    async def call_back(self, forged=False, receiver=CORP, **fields):
        inner = "".join(f"<{name}><![CDATA[{value}]]></{name}>" for name, value in fields.items())
        xml = f"<xml>{inner}</xml>".encode()
        plain, key = (
            os.urandom(16) + len(xml).to_bytes(4) + xml + receiver.encode(),
            base64.b64decode(f"{self.KEY}="),
        )
        padding = 32 - len(plain) % 32
        cipher = Cipher(algorithms.AES(key), modes.CBC(key[:16])).encryptor()
        sealed = base64.b64encode(cipher.update(plain + bytes([padding]) * padding)).decode()
        signature = hashlib.sha1(
            "".join(sorted([self.TOKEN + "x" * forged, "1", "n", sealed])).encode()
        ).hexdigest()
        query = {"msg_signature": signature, "timestamp": "1", "nonce": "n"}
        return await self.http.post(
            self.channel["path"], params=query, content=f"<xml><Encrypt>{sealed}</Encrypt></xml>"
        )

    async def write(self, user, text, number, **options):
        return await self.call_back(FromUserName=user, MsgType="text", Content=text, MsgId=number, **options)

    async def send_picture(self, user, number):
        return await self.call_back(FromUserName=user, MsgType="image", MediaId="m1", MsgId=number)

    def answer(self, request):
        url = urlsplit(request.path)
        route, query = url.path.removeprefix("/cgi-bin/"), dict(parse_qsl(url.query))
        if route == "gettoken":
            return 200, {"errcode": 0, "access_token": self.access_token, "expires_in": 7200}
        if query["access_token"] != self.access_token:
            return 200, {"errcode": 42001, "errmsg": "access_token expired"}
        if route == "media/get":
            return 200, PNG
        if "text" in request.body:
            # The real one cuts the text short, and says nothing.
            self.texts.append(
                (
                    request.body["touser"],
                    request.body["text"]["content"].encode()[:2048].decode(errors="ignore"),
                )
            )
        return 200, {"errcode": 0, "media_id": "m2", **self.news(route, request.body)}

    def news(self, route, body):
        return {}


class WecomKfSide(WecomSide):
    kind = "wecom_kf"

    def __init__(self):
        super().__init__()
        self.messages = [self.message("old", 0, "text", {"content": "From yesterday"}) | {"send_time": 1}]

    def message(self, user, number, kind, content):
        about = {
            "msgid": f"m{number}",
            "open_kfid": "wk1",
            "external_userid": user,
            "send_time": int(time.time()) + 1,
        }
        return about | {"origin": 3, "msgtype": kind, kind: content}

    async def announce(self, message, forged=False):
        self.messages += [] if forged else [message]
        return await self.call_back(
            forged, MsgType="event", Event="kf_msg_or_event", Token="t", OpenKfId="wk1"
        )

    async def write(self, user, text, number, forged=False):
        return await self.announce(self.message(user, number, "text", {"content": text}), forged)

    async def send_picture(self, user, number):
        return await self.announce(self.message(user, number, "image", {"media_id": "m1"}))

    def news(self, route, body):
        if route != "kf/sync_msg":
            return {}
        page = self.messages[(at := int(body["cursor"] or 0)) : at + 1]
        return {
            "msg_list": page,
            "next_cursor": str(at + len(page)),
            "has_more": int(at + 1 < len(self.messages)),
        }


SIDES = [WebhookSide, VoiceSide, TelegramSide, WecomSide, WecomKfSide]
