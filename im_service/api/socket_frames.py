"""The frames that clients send."""

from typing import Any

from pydantic import BaseModel, ValidationError

from im_service.api.refusals import refusal_for
from im_service.channels.web.listener import Listener
from im_service.desk.content import Draft, MessageType
from im_service.desk.frames import frame
from im_service.desk.records import Origin
from im_service.errors import InvalidError, describe
from im_service.parsing import Id, parse_json
from im_service.services import Services


class _Incoming(BaseModel):
    type: str
    session_id: Id | None = None
    payload: dict[str, Any] | None = None


class _Said(Draft):
    msg_type: MessageType | None = None


async def handle(services: Services, listener: Listener, text: str | bytes) -> None:
    """Act on one frame. A refusal is an `error` frame, and the socket stays open."""
    incoming = _Incoming(type="")
    try:
        incoming = _Incoming.model_validate(_object_in(text))
        await _act(services, listener, incoming.type, incoming.session_id or 0, incoming.payload or {})
        return
    except ValidationError as error:
        code, reason = 400, describe(error.errors())
    except Exception as error:
        code, reason = refusal_for(error, "A frame")
    client_id = str((incoming.payload or {}).get("client_id", ""))[:128]
    listener.offer(
        frame("error", incoming.session_id or 0, {"code": code, "msg": reason, "client_id": client_id})
    )


def _object_in(text: str | bytes) -> dict[str, Any]:
    if not isinstance(parsed := parse_json(text), dict):
        raise InvalidError("A frame must be a JSON object.")
    return parsed


async def _act(
    services: Services, listener: Listener, type: str, session_id: int, payload: dict[str, Any]
) -> None:
    web, who = services.web, listener.who
    match type:
        case "msg":
            said = _Said.model_validate(payload)
            content, origin = said.to_content(said.msg_type or "text"), Origin(said.client_id, listener.id)
            if who.role == "user":
                message = await web.send(who, content, origin)
            else:
                message = await web.reply(who, session_id, content, origin)
            if said.client_id:
                receipt = {"client_id": payload["client_id"], "msg_id": str(message.id)}
                listener.offer(frame("ack", message.session_id, receipt))
        case "ping":
            listener.offer(frame("pong", 0, None))
        case "typing_draft":
            await web.show_typing(who, session_id, str(payload.get("draft") or ""))
        case "typing_stop":
            await web.show_typing(who, session_id, None)
        case "to_human" if who.role == "user":
            await web.ask_for_person(who)
        case _:
            raise InvalidError(f"This socket takes no frame of type {type[:40]!r}.")
