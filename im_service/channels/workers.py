"""The channels' slow work: sending each reply, and fetching what an event only announced."""

from functools import partial
from typing import Any

from sqlalchemy import Connection, select

from im_service.channels.adapter import Adapter, Delivery, File
from im_service.desk import phrases
from im_service.desk.content import with_file_url
from im_service.desk.conversation import add_note, mark_delivered
from im_service.desk.ledger import Ledger, session_by_id
from im_service.desk.records import Message, Sender, Session
from im_service.errors import NotFoundError
from im_service.hub.errands import Effect, ErrandError, ErrandWorker
from im_service.hub.events import ReachResponse
from im_service.hub.tasks import Task
from im_service.storage.tables.desk import messages
from im_service.tenants import path_prefix

_QUOTED = 80


class _ChannelWorker(ErrandWorker):
    async def adapter(self) -> Adapter[Any]:
        channel_id = int(self.lane.split(":")[1].partition(".")[2])
        try:
            return await self.services.channels.adapter(self.tenant.name, channel_id)
        except NotFoundError:
            raise ErrandError("The channel has been removed.", is_final=True) from None


class IntakeWorker(_ChannelWorker):
    async def run(self, task: Task) -> None:
        await (await self.adapter()).fetch(task.payload)


class DeliveryWorker(_ChannelWorker):
    async def run(self, task: Task) -> Effect:
        services, tenant = self.services, self.tenant
        session, message = await services.db.read(self._read, task)
        file, extra = None, message.extra
        if path := extra.get("file_path"):
            file = File(extra["file_name"], bytes(await services.files.get(tenant.name, path)), extra["mime"])
        base_url = (services.settings.public_url or "").rstrip("/") + path_prefix(tenant.name)
        delivery = Delivery(
            id=f"msg_{tenant.created_at:x}_{message.id}",
            address=session.address,
            scope=session.scope,
            trace_id=task.trace_id,
            sender=Sender(message.sender_type).name.lower(),
            response=ReachResponse(
                outcome=extra.get("outcome", ""), text=message.content, extra=with_file_url(extra, base_url)
            ),
            file=file,
        )
        await (await self.adapter()).send(delivery)
        return partial(_delivered, task=task)

    def give_up(self, ledger: Ledger, task: Task, reason: str) -> None:
        super().give_up(ledger, task, reason)
        _tell_staff(ledger, task, phrases.UNDELIVERED, reason)

    def _read(self, connection: Connection, task: Task) -> tuple[Session, Message]:
        session = session_by_id(connection, self.tenant.name, task.session_id)
        return session, Message(
            **connection.execute(select(messages).filter_by(id=task.message_id)).one()._asdict()
        )


def _delivered(ledger: Ledger, task: Task) -> None:
    mark_delivered(ledger, [task.message_id])
    if task.payload.get("replayed"):
        _tell_staff(ledger, task, phrases.DELIVERED_LATE)


def _tell_staff(ledger: Ledger, task: Task, phrase: phrases.Phrase, reason: str = "") -> None:
    note = phrase[ledger.session(task.session_id).language].format(task.text[:_QUOTED], reason)
    add_note(ledger, 0, task.session_id, note)
