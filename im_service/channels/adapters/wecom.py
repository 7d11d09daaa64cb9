"""WeCom (企业微信): an application's chat with members, and WeChat Customer Service for outside shoppers."""

import asyncio
import base64
import hashlib
import hmac
import time
from abc import abstractmethod
from dataclasses import asdict
from typing import Annotated, Any, ClassVar, TypeVar

import httpx
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from lxml import etree
from pydantic import Field

from im_service.channels.adapter import (
    Adapter,
    AdapterSettings,
    Delivery,
    File,
    Request,
    Secret,
    Sender,
    Url,
    parts_of,
)
from im_service.channels.port import Port
from im_service.errors import InvalidError, UnauthenticatedError
from im_service.hub.errands import ErrandError
from im_service.hub.outside import successful

_LONGEST = 2048  # UTF-8 bytes
_STALE_TOKEN = (40001, 40014, 42001)
_SENT_BEFORE = 95033
_MEDIA_NAMES = {"image": "image.jpg", "voice": "voice.amr"}
_FROM_SHOPPER = 3


class WecomSettings(AdapterSettings):
    corp_id: str = Field(min_length=1)
    corp_secret: Annotated[Secret, Field(min_length=1)]
    token: Annotated[Secret, Field(min_length=1)]
    """The callback's Token."""
    aes_key: Annotated[Secret, Field(pattern=r"^[A-Za-z0-9+/]{43}$")]
    """The callback's EncodingAESKey."""
    api_url: Url = "https://qyapi.weixin.qq.com"


class ApplicationSettings(WecomSettings):
    agent_id: int


SettingsType = TypeVar("SettingsType", bound=WecomSettings)


def opened(settings: WecomSettings, request: Request, sealed: str) -> bytes:
    signed = sorted(
        [settings.token, request.query.get("timestamp", ""), request.query.get("nonce", ""), sealed]
    )
    signature = hashlib.sha1("".join(signed).encode()).hexdigest()
    if not hmac.compare_digest(signature.encode(), request.query.get("msg_signature", "").encode()):
        raise UnauthenticatedError("The signature is wrong.")
    key = base64.b64decode(f"{settings.aes_key}=")
    try:
        plain = Cipher(algorithms.AES(key), modes.CBC(key[:16])).decryptor().update(base64.b64decode(sealed))
    except ValueError:
        plain = b""
    # 16 random bytes, the length, the message, its receiver, and padding to 32 bytes.
    end = 20 + int.from_bytes(plain[16:20])
    if not plain or plain[end : -plain[-1]] != settings.corp_id.encode():
        raise UnauthenticatedError("The message is not for this company, or the EncodingAESKey is wrong.")
    return plain[20:end]


def _fields(xml: bytes) -> dict[str, str]:
    try:
        return {
            str(each.tag): each.text or ""
            for each in etree.fromstring(xml, etree.XMLParser(resolve_entities=False))
        }
    except etree.XMLSyntaxError:
        raise InvalidError("This is not XML.") from None


class _Wecom(Adapter[SettingsType]):
    send_route: ClassVar[str]

    def __init__(self, settings: SettingsType, port: Port) -> None:
        super().__init__(settings, port)
        self._token, self._token_until = "", 0.0
        self._renewing = asyncio.Lock()

    @abstractmethod
    async def take(self, event: dict[str, str]) -> None: ...

    @abstractmethod
    def addressed(self, delivery: Delivery, part: int) -> dict[str, Any]: ...

    async def check(self) -> str:
        await self._access_token()
        return "WeCom gives a token"

    async def receive(self, request: Request) -> str:
        if request.method == "GET":
            # A plus that came unescaped reads as a space.
            return opened(self.settings, request, request.query.get("echostr", "").replace(" ", "+")).decode()
        await self.take(_fields(opened(self.settings, request, _fields(request.body).get("Encrypt", ""))))
        return ""

    async def send(self, delivery: Delivery) -> None:
        contents: list[tuple[str, dict[str, str]]]
        if file := delivery.file:
            kind = (
                "image"
                if file.mime in ("image/jpeg", "image/png") and len(file.data) <= 2 * 2**20
                else "file"
            )
            stored = await self.call(
                "POST", "media/upload", {"type": kind}, files={"media": (file.name, file.data)}
            )
            contents = [(kind, {"media_id": stored.json()["media_id"]})]
        else:
            parts = parts_of(delivery.response.text, _LONGEST, lambda part: len(part.encode()))
            contents = [("text", {"content": part}) for part in parts]
        for number, (kind, content) in enumerate(contents):
            body = self.addressed(delivery, number) | {"msgtype": kind, kind: content}
            await self.call("POST", self.send_route, json=body)

    async def take_content(self, sender: Sender, kind: str, text: str, media_id: str) -> None:
        if kind == "text":
            await self.port.take_text(sender, text)
        elif kind in _MEDIA_NAMES:
            # A task of its own, so that a slow download holds up nobody's words.
            await self.port.later(
                sender.address, {"sender": asdict(sender), "kind": kind, "media_id": media_id}
            )
        else:
            await self.port.take_other(sender, f"[{kind}]")

    async def fetch(self, job: dict[str, Any]) -> None:
        data = (await self.call("GET", "media/get", {"media_id": job["media_id"]}, seconds=60)).content
        await self.port.take_file(Sender(**job["sender"]), File(_MEDIA_NAMES[job["kind"]], data))

    async def call(
        self, method: str, route: str, query: dict[str, str] | None = None, **request: Any
    ) -> httpx.Response:
        for _ in range(2):
            token = await self._access_token()
            response, code = await self._call(
                method, route, params={"access_token": token, **(query or {})}, **request
            )
            if code not in _STALE_TOKEN:
                break
            if self._token == token:
                self._token_until = 0
        if code not in (0, _SENT_BEFORE):
            raise ErrandError(f"WeCom answered {route} with error {code}.")
        return response

    async def _access_token(self) -> str:
        async with self._renewing:
            if time.monotonic() >= self._token_until:
                company = {"corpid": self.settings.corp_id, "corpsecret": self.settings.corp_secret}
                response, code = await self._call("GET", "gettoken", params=company)
                if code:
                    raise ErrandError(f"WeCom gave no token (error {code}); check corp_id and corp_secret.")
                given = response.json()
                self._token, self._token_until = (
                    given["access_token"],
                    time.monotonic() + 0.9 * given["expires_in"],
                )
            return self._token

    async def _call(self, method: str, route: str, **request: Any) -> tuple[httpx.Response, int]:
        """Errors come with HTTP 200, as JSON even where a file was asked for."""
        url = f"{self.settings.api_url}/cgi-bin/{route}"
        response = successful("WeCom", await self.port.call("WeCom", method, url, **request))
        return response, response.json().get("errcode", 0) if response.content.startswith(b"{") else 0


class ApplicationAdapter(_Wecom[ApplicationSettings]):
    """A WeCom application, which the company's members write to."""

    kind = "wecom"
    Settings = ApplicationSettings
    send_route = "message/send"

    async def take(self, event: dict[str, str]) -> None:
        if "MsgId" in event:  # and not that someone opened the application, or the like
            sender = Sender(address=event["FromUserName"], event_id=event["MsgId"])
            await self.take_content(
                sender, event["MsgType"], event.get("Content", ""), event.get("MediaId", "")
            )

    def addressed(self, delivery: Delivery, part: int) -> dict[str, Any]:
        return {"touser": delivery.address, "agentid": self.settings.agent_id}


class CustomerServiceAdapter(_Wecom[WecomSettings]):
    """WeChat Customer Service, for outside shoppers. Each of the company's service accounts is a scope."""

    kind = "wecom_kf"
    Settings = WecomSettings
    send_route = "kf/send_msg"

    async def take(self, event: dict[str, str]) -> None:
        if event.get("Event") == "kf_msg_or_event":
            await self.port.later(
                event["OpenKfId"], {"open_kfid": event["OpenKfId"], "token": event["Token"]}
            )

    async def fetch(self, job: dict[str, Any]) -> None:
        if "media_id" in job:
            await super().fetch(job)
            return
        account, has_more = job["open_kfid"], True
        while has_more:
            asked = {
                "open_kfid": account,
                "token": job["token"],
                "cursor": await self.port.recalled(account) or "",
            }
            news = (await self.call("POST", "kf/sync_msg", json=asked)).json()
            for message in news["msg_list"]:
                # The first pull brings three days of chats that were dealt with elsewhere.
                if (
                    message.get("origin") == _FROM_SHOPPER
                    and message["send_time"] >= self.port.created_at // 1000
                ):
                    await self._take_pulled(message)
            if news.get("next_cursor"):
                await self.port.remember(account, news["next_cursor"])
            has_more = news["has_more"]

    async def _take_pulled(self, message: dict[str, Any]) -> None:
        kind = message["msgtype"]
        sender = Sender(
            address=message["external_userid"], event_id=message["msgid"], scope=message["open_kfid"]
        )
        content = message.get(kind, {})
        await self.take_content(sender, kind, content.get("content", ""), content.get("media_id", ""))

    def addressed(self, delivery: Delivery, part: int) -> dict[str, Any]:
        return {"touser": delivery.address, "open_kfid": delivery.scope, "msgid": f"{delivery.id}_{part}"}
