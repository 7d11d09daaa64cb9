"""Requests signed as the Standard Webhooks specification says, in both directions."""

import base64
import json
import os
from datetime import UTC, datetime
from typing import Annotated

from pydantic import BaseModel, Field
from standardwebhooks import Webhook, WebhookVerificationError

from im_service.channels.adapter import AdapterSettings, Delivery, Request, Secret, Sender
from im_service.channels.port import Port
from im_service.desk.content import LONGEST_TEXT
from im_service.errors import InvalidError, UnauthenticatedError
from im_service.hub.errands import ErrandError
from im_service.hub.outside import successful

_LONGEST_ID = 256
_PASSED_ON = ("outcome", "citations", "suggestions", "products")


class SignedSettings(AdapterSettings):
    secret: Annotated[Secret, Field(pattern=r"^whsec_[A-Za-z0-9+/]{32,88}={0,2}$")] = Field(
        default_factory=lambda: f"whsec_{base64.b64encode(os.urandom(24)).decode()}"
    )


class Event(BaseModel, coerce_numbers_to_str=True):
    user_id: str = Field(min_length=1, max_length=128)
    text: str | None = Field(None, max_length=LONGEST_TEXT)
    scope: str | None = Field(None, max_length=64)

    def sender(self, event_id: str) -> Sender:
        return Sender(address=self.user_id, event_id=event_id, scope=self.scope or "")


def verified_id(settings: SignedSettings, request: Request) -> str:
    try:
        Webhook(settings.secret).verify(request.body, dict(request.headers), json_parse=False)
    except WebhookVerificationError as error:
        raise UnauthenticatedError(f"The signature is refused: {error}.") from None
    if len(event_id := request.headers["webhook-id"]) > _LONGEST_ID:
        raise InvalidError(f"webhook-id has at most {_LONGEST_ID} characters.")
    return event_id


async def post(port: Port, settings: SignedSettings, url: str, delivery: Delivery, **more: object) -> None:
    extra, now = delivery.response.extra, datetime.now(UTC)
    reply = {"user_id": delivery.address, "scope": delivery.scope, "text": delivery.response.text}
    body: dict[str, object] = {**reply, "trace_id": delivery.trace_id, "sender": delivery.sender}
    body |= {name: extra[name] for name in _PASSED_ON if name in extra}
    if delivery.file:
        body["attachments"] = [
            {"name": delivery.file.name, "mime": delivery.file.mime, "url": extra["file_url"]}
        ]
    content = json.dumps(body | more, ensure_ascii=False).encode()
    headers = {
        "content-type": "application/json",
        "webhook-id": delivery.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(settings.secret).sign(delivery.id, now, content),
    }
    response = await port.call("The callback", "POST", url, content=content, headers=headers)
    try:
        successful("The callback", response)
    except ErrandError as error:
        error.is_final = False  # the specification has any failure tried again
        raise
