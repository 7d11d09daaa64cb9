"""`/ws/im`, for customers and staff. docs/socket.md describes the frames."""

import asyncio
import logging
import time
from contextlib import AsyncExitStack, suppress

from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from im_service.accounts.identity import REPLY
from im_service.accounts.tokens import verify
from im_service.api.access import BaseUrl, Service, tenant_of
from im_service.api.envelope import NumberFilter, failure
from im_service.api.refusals import refusal_for
from im_service.api.socket_frames import handle
from im_service.channels.web.listener import Listener
from im_service.channels.web.replay import Moment, missed, present_moment
from im_service.desk.frames import Frame, frame, message_frame
from im_service.desk.records import Sender, Status
from im_service.errors import UnauthenticatedError
from im_service.jobs import cancel
from im_service.operating.metrics import SOCKETS
from im_service.services import Services

logger = logging.getLogger(__name__)

router = APIRouter()

_TOKEN_EXPIRED = (4401, "token expired")
_TRY_AGAIN = (1013, "reconnect with ?after=")
_RECHECK_SECONDS = 10
_ON = ("1", "true")


@router.websocket("/ws/im")
async def im_socket(
    socket: WebSocket,
    services: Service,
    base_url: BaseUrl,
    token: str = "",
    after: NumberFilter = None,
    sync: str = "",
    stream: str = "",
) -> None:
    async with AsyncExitStack() as stack:
        stack.enter_context(suppress(WebSocketDisconnect))
        try:
            if not token:
                raise UnauthenticatedError("missing token")
            who = await verify(services.db, await tenant_of(socket), token)
            listener = Listener(who, base_url, sync=sync in _ON, stream=stream in _ON)
            moment = await _join(services, listener, stack)
        except Exception as error:
            code, reason = refusal_for(error, "Opening a socket")
            await socket.send_denial_response(failure(code, reason, status=code))
            return
        await socket.accept()
        stack.enter_context(SOCKETS.track_inprogress())
        await _Line(socket, services, listener, token).serve(moment, after)


async def _join(services: Services, listener: Listener, stack: AsyncExitStack) -> Moment:
    who = listener.who
    if who.role == "user":
        await services.web.save_deliveries(who.tenant.name)
        await services.web.open_session(who)
        stack.push_async_callback(services.web.save_deliveries, who.tenant.name)
    await stack.enter_async_context(services.fanout.subscribed(listener))
    moment = await services.db.read(present_moment, who)
    if who.can(REPLY):
        await stack.enter_async_context(services.web.on_duty(who))
    return moment


class _Line:
    def __init__(self, socket: WebSocket, services: Services, listener: Listener, token: str) -> None:
        self._socket = socket
        self._services = services
        self._listener = listener
        self._who = listener.who
        self._token = token

    async def serve(self, moment: Moment, after: int | None) -> None:
        tasks = reading, expiring, falling_behind, _ = [
            asyncio.create_task(job)
            for job in (
                self._read(),
                self._await_expiry(),
                self._await_overflow(),
                self._write(moment, after),
            )
        ]
        try:
            await asyncio.wait([reading, expiring, falling_behind], return_when=asyncio.FIRST_COMPLETED)
            reason = None if reading.done() else _TOKEN_EXPIRED if expiring.done() else _TRY_AGAIN
        finally:
            await cancel(tasks)
        if reason:
            with suppress(TimeoutError, RuntimeError):
                await asyncio.wait_for(self._socket.close(*reason), 1)

    async def _read(self) -> None:
        while (message := await self._socket.receive())["type"] == "websocket.receive":
            await handle(self._services, self._listener, message.get("text") or message.get("bytes") or "")

    async def _write(self, moment: Moment, after: int | None) -> None:
        try:
            await self._catch_up(moment, after)
            await self._listener.pump(self._send, replayed_up_to=moment.outbox_position)
        except (WebSocketDisconnect, RuntimeError):
            pass  # the reader still takes in what was sent before the close
        except Exception:
            logger.exception("A socket could not be written to")
            self._listener.fell_behind.set()

    async def _catch_up(self, moment: Moment, after: int | None) -> None:
        session, db = moment.session, self._services.db
        if session and session.status == Status.WAITING:
            await self._send(frame("queue", session.id, {"position": session.queue_position}))
        cursor, last = after or 0, moment.last_message_id
        while (after is not None or self._who.role == "user") and cursor < last:
            found = await db.read(missed, self._listener, cursor, last, only_undelivered=after is None)
            for message in found:
                await self._send(message_frame(self._who.tenant, message))
            cursor = found[-1].id if found else last
        if self._listener.sync:
            await self._send(frame("ready", session.id if session else 0, {"last_msg_id": str(last)}))

    async def _send(self, outgoing: Frame) -> None:
        await self._socket.send_text(self._listener.render(outgoing))
        payload = outgoing["payload"]
        if (
            outgoing["type"] == "msg"
            and self._who.role == "user"
            and payload["sender_type"] != Sender.CUSTOMER
        ):
            self._services.web.note_delivery(self._who.tenant.name, int(payload["msg_id"]))

    async def _await_overflow(self) -> None:
        await self._listener.fell_behind.wait()

    async def _await_expiry(self) -> None:
        """A shop's token can only run out. Our own can also be withdrawn."""
        who, services = self._who, self._services
        while (left := who.expires_at - time.time()) > 0:
            await asyncio.sleep(min(left, 3600 if who.source == "shop" else _RECHECK_SECONDS))
            try:
                await verify(services.db, await services.tenants.get(who.tenant.name), self._token)
            except UnauthenticatedError:
                return
            except Exception:
                logger.exception("A socket's token could not be checked")
