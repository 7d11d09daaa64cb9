"""Any program that can post JSON and take it back at a callback."""

from typing import Annotated, Any, Literal

from pydantic import Base64Bytes, BaseModel, Field

from im_service.channels import signed
from im_service.channels.adapter import Adapter, Delivery, File, Request, Url
from im_service.errors import InvalidError


class WebhookSettings(signed.SignedSettings):
    callback: Annotated[Url, Field(min_length=1)]
    """Where replies are posted."""


class _Attachment(BaseModel):
    name: str = Field("", max_length=255)
    data: Base64Bytes | None = None
    url: str = Field("", max_length=2048)  # shown to staff as a link, and never fetched


class _Event(signed.Event):
    attachments: list[_Attachment] | None = Field(None, max_length=10)
    action: Literal["to_human"] | None = None


class WebhookAdapter(Adapter[WebhookSettings]):
    """Signed events in, and signed replies to a callback."""

    kind = "webhook"
    Settings = WebhookSettings

    async def receive(self, request: Request) -> dict[str, Any]:
        event_id, event = signed.verified_id(self.settings, request), request.parsed(_Event)
        text, taken = (event.text or "").strip(), []
        if not (text or event.attachments or event.action):
            raise InvalidError("An event needs `text`, `attachments` or `action`.")
        for number, each in enumerate(event.attachments or ()):
            sender = event.sender(f"{event_id}/{number}")
            if each.data:
                taken.append(await self.port.take_file(sender, File(each.name, each.data)))
            else:
                taken.append(await self.port.take_other(sender, f"[{each.name or 'attachment'}] {each.url}"))
        if text or event.action:
            taken.append(
                await self.port.take_text(
                    event.sender(event_id), text or "🙋", wants_person=bool(event.action)
                )
            )
        return {"message_ids": [message.id for message in taken]}

    async def send(self, delivery: Delivery) -> None:
        await signed.post(self.port, self.settings, self.settings.callback, delivery)
