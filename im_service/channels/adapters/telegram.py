"""A Telegram bot's private chats, by webhook."""

import secrets
from typing import Annotated, Any

from pydantic import BaseModel, Field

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
from im_service.desk.attachments import LARGEST
from im_service.errors import UnauthenticatedError
from im_service.hub.errands import ErrandError
from im_service.hub.outside import successful

_LONGEST = 4096  # UTF-16 units


class TelegramSettings(AdapterSettings):
    bot_token: Annotated[Secret, Field(pattern=r"^\d+:[\w-]+$")]
    """From BotFather."""
    secret: Annotated[Secret, Field(pattern=r"^[A-Za-z0-9_-]{16,256}$")] = Field(
        default_factory=secrets.token_urlsafe
    )
    api_url: Url = "https://api.telegram.org"


class _File(BaseModel):
    file_id: str
    file_name: str = ""
    file_size: int = 0


class _Chat(BaseModel):
    id: int
    type: str


class _Message(BaseModel):
    message_id: int
    chat: _Chat
    sender: dict[str, Any] = Field({}, alias="from")
    text: str = ""
    caption: str = ""
    photo: list[_File] = []
    document: _File | None = None
    voice: _File | None = None


class _Update(BaseModel):
    message: _Message | None = None


class TelegramAdapter(Adapter[TelegramSettings]):
    """A Telegram bot."""

    kind = "telegram"
    Settings = TelegramSettings

    async def register(self, url: str) -> None:
        await self._call(
            "setWebhook",
            json={"url": url, "secret_token": self.settings.secret, "allowed_updates": ["message"]},
        )

    async def check(self) -> str:
        if not (told := await self._call("getWebhookInfo")).get("url"):
            raise ErrandError(
                "Telegram has no webhook for this bot; set public_url, and add the channel again."
            )
        return f"Telegram posts to {told['url']}"

    async def receive(self, request: Request) -> str:
        given = request.headers.get("x-telegram-bot-api-secret-token", "")
        if not secrets.compare_digest(given.encode(), self.settings.secret.encode()):
            raise UnauthenticatedError("The secret token is wrong.")
        if (message := request.parsed(_Update).message) is None or message.chat.type != "private":
            return ""
        # A message's id is for good, while an update's may start afresh after an idle week.
        address, event_id, text = (
            str(message.chat.id),
            str(message.message_id),
            message.text or message.caption,
        )
        files = [("photo.jpg", each) for each in message.photo[-1:]]
        files += [
            (name, each) for name, each in (("file", message.document), ("voice.ogg", message.voice)) if each
        ]
        for name, file in files:
            job = {"address": address, "event_id": f"{event_id}/file", "name": file.file_name or name}
            await self.port.later(address, job | {"file_id": file.file_id, "size": file.file_size})
        if text.partition(" ")[0] == "/start":
            text = "你好" if str(message.sender.get("language_code")).startswith("zh") else "Hello"
        if text.strip():
            await self.port.take_text(Sender(address=address, event_id=event_id), text)
        elif not files:
            await self.port.take_other(
                Sender(address=address, event_id=event_id), "[sticker, video or place]"
            )
        return ""

    async def fetch(self, job: dict[str, Any]) -> None:
        sender = Sender(address=job["address"], event_id=job["event_id"])
        if job["size"] > LARGEST:
            await self.port.take_other(sender, f"[{job['name']}] The file is larger than 10 MB.")
            return
        path = (await self._call("getFile", json={"file_id": job["file_id"]}))["file_path"]
        url = f"{self.settings.api_url}/file/bot{self.settings.bot_token}/{path}"
        data = successful("Telegram", await self.port.call("Telegram", "GET", url, seconds=60)).content
        await self.port.take_file(sender, File(job["name"], data))

    async def send(self, delivery: Delivery) -> None:
        to = {"chat_id": delivery.address}
        if file := delivery.file:
            field = "photo" if file.mime in ("image/jpeg", "image/png") else "document"
            await self._call(
                f"send{field.title()}", seconds=60, data=to, files={field: (file.name, file.data)}
            )
            return
        # With no parse mode, the text stays text.
        for part in parts_of(
            delivery.response.text, _LONGEST, lambda part: len(part.encode("utf-16-le")) // 2
        ):
            await self._call("sendMessage", json=to | {"text": part})

    async def _call(self, method: str, **request: Any) -> Any:
        url = f"{self.settings.api_url}/bot{self.settings.bot_token}/{method}"
        response = await self.port.call("Telegram", "POST", url, **request)
        if response.status_code == 429:
            pause = response.json().get("parameters", {}).get("retry_after", 0)
            raise ErrandError("Telegram is over its rate limit.", retry_after=pause)
        return successful("Telegram", response).json()["result"]
