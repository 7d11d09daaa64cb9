"""All that an adapter may ask of the service."""

import asyncio
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import httpx
from sqlalchemy import Connection, Row, select, update

from im_service.channels import identities
from im_service.channels.adapter import File, Sender
from im_service.desk import attachments
from im_service.desk.content import LONGEST_TEXT
from im_service.desk.ledger import Ledger
from im_service.desk.records import INTAKE, TURN, Content, Message, Origin
from im_service.errors import InvalidError
from im_service.hub import outside
from im_service.hub.events import ReachEvent
from im_service.storage.tables.desk import channels, messages, tasks

if TYPE_CHECKING:
    from im_service.services import Services

_POLL_SECONDS = 0.025


class Port:
    def __init__(self, services: "Services", channel: Row[Any]) -> None:
        self._services = services
        self._channel = channel
        self.name = f"{channel.kind}.{channel.id}"
        self.created_at: int = channel.created_at

    async def take_text(self, sender: Sender, text: str, *, wants_person: bool = False) -> Message:
        return await self._take(
            sender, Content(text.replace("\0", "")[:LONGEST_TEXT]), wants_person=wants_person
        )

    async def take_other(self, sender: Sender, description: str) -> Message:
        """Something that we cannot read, such as a sticker. Staff see that it came, and it starts no turn."""
        return await self._take(sender, Content(description[:LONGEST_TEXT], "other"))

    async def take_file(self, sender: Sender, file: File) -> Message:
        files, tenant = self._services.files, self._channel.tenant
        try:
            upload = await asyncio.to_thread(attachments.inspect_upload, file.name, file.data, or_audio=True)
        except InvalidError as error:
            return await self.take_other(sender, f"[{file.name}] {error}")
        await files.put(tenant, upload.path, file.data)
        message = await self._take(
            sender, Content(upload.name, "file", {"file_path": upload.path}), upload=upload
        )
        if message.extra.get("file_path") != upload.path:  # it was a repeat
            await files.remove(tenant, [upload.path])
        return message

    async def later(self, order: str, job: dict[str, Any]) -> None:
        """Have the adapter's `fetch` called with this, durably, after earlier jobs of the same `order`."""

        def add(ledger: Ledger) -> None:
            ledger.add_task(f"{INTAKE}:{self.name}:{order}", payload=job)

        await self._services.desk.run(self._channel.tenant, add)

    async def reply_to(self, asked: Message) -> Message | None:
        """Wait for the AI's reply, whichever process gives it. None if a person has the session."""
        while True:
            reply, is_waiting = await self._services.db.read(_reply_to, asked)
            if not is_waiting:
                return reply
            await asyncio.sleep(_POLL_SECONDS)

    async def call(self, service: str, method: str, url: str, **request: Any) -> httpx.Response:
        return await outside.fetch(self._services.assistant.setups.pool.http, service, method, url, **request)

    async def recalled(self, name: str) -> Any:
        return (await self._services.db.read(self._state)).get(name)

    async def remember(self, name: str, value: Any) -> None:
        def save(ledger: Ledger) -> None:
            state = self._state(ledger.connection) | {name: value}
            ledger.connection.execute(update(channels).filter_by(id=self._channel.id).values(state=state))

        await self._services.desk.run(self._channel.tenant, save)

    def _state(self, connection: Connection) -> dict[str, Any]:
        return connection.scalar(select(channels.c.state).filter_by(id=self._channel.id)) or {}

    async def _take(self, sender: Sender, content: Content, **details: Any) -> Message:
        services, tenant = self._services, self._channel.tenant
        event = ReachEvent(
            channel_type=self._channel.kind,
            channel_id=self.name,
            user_id=await identities.user_id_of(services.db, tenant, self.name, sender.address),
            payload=content,
            origin=Origin(sender.event_id),
            scope=sender.scope,
            address=sender.address,
        )
        return await services.hub.receive(await services.tenants.get(tenant), replace(event, **details))


def _reply_to(connection: Connection, asked: Message) -> tuple[Message | None, bool]:
    """The reply, and whether it is still to come."""
    turn = select(tasks.c.id).filter_by(
        tenant=asked.tenant, lane=f"{TURN}:{asked.session_id}", message_id=asked.id
    )
    if connection.scalar(turn):
        return None, True
    later = select(messages).where(messages.c.session_id == asked.session_id, messages.c.id > asked.id)
    rows = connection.execute(later.order_by(messages.c.id)).all()
    return next(
        (Message(**row._asdict()) for row in rows if asked.id in row.extra.get("reply_to", ())), None
    ), False
