"""What shoppers and staff do on the web, by socket or by REST alike."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from im_service.accounts.identity import REPLY, Identity
from im_service.clock import now_ms
from im_service.desk import conversation, lifecycle, presence
from im_service.desk.frames import to_customer, to_staff
from im_service.desk.ledger import Ledger, open_session_of, session_by_id
from im_service.desk.records import WEB, Content, Message, Origin, Sender, Session
from im_service.errors import ForbiddenError
from im_service.hub.events import ReachEvent
from pipelines.language import Language

if TYPE_CHECKING:
    from im_service.services import Services

_STAFF_ALLOWANCE = 10  # times a shopper's, for they hold several chats
_TYPING_FRAMES_A_MINUTE = 1200
_LONGEST_DRAFT = 500


class WebChannel:
    def __init__(self, services: "Services") -> None:
        self._services = services
        self._staff_sockets: Counter[tuple[str, int]] = Counter()
        self._delivered: defaultdict[str, list[int]] = defaultdict(list)

    async def open_session(
        self, who: Identity, visitor: Mapping[str, Any] | None = None, language: Language | None = None
    ) -> Session:
        services = self._services
        await services.limits.require(f"visits:{who.key}", services.settings.limits.messages)
        ai_enabled = (await services.assistant.policy(who.tenant.name)).enabled
        return await services.desk.run(
            who.tenant.name,
            lifecycle.open_session,
            WEB,
            who.user_id,
            ai_enabled=ai_enabled,
            visitor=visitor,
            language=language,
        )

    async def send(self, who: Identity, content: Content, origin: Origin) -> Message:
        event = ReachEvent(
            channel_type=WEB, channel_id=WEB, user_id=who.user_id, payload=content, origin=origin
        )
        return await self._services.hub.receive(who.tenant, event)

    async def ask_for_person(self, who: Identity) -> None:
        session = await self.open_session(who)

        def hand_off(ledger: Ledger) -> None:
            lifecycle.hand_off(ledger, ledger.session(session.id), reason="button")

        await self._services.desk.run(who.tenant.name, hand_off)

    async def reply(self, who: Identity, session_id: int, content: Content, origin: Origin) -> Message:
        services = self._services
        if not who.can(REPLY):
            raise ForbiddenError(f"Replying needs the permission {REPLY}.")
        await services.limits.require(
            f"messages:{who.key}", services.settings.limits.messages * _STAFF_ALLOWANCE
        )
        return await services.desk.run(who.tenant.name, conversation.reply, who, session_id, content, origin)

    async def show_typing(self, who: Identity, session_id: int, draft: str | None) -> None:
        """Pass a draft, or with None its end, between a customer and whoever has their session."""
        services, tenant = self._services, who.tenant.name
        if not await services.limits.allow(f"typing:{who.key}", _TYPING_FRAMES_A_MINUTE):
            return
        type = "typing_stop" if draft is None else "typing_draft"
        payload: dict[str, Any] = {"sender_id": who.user_id, "updated_at": now_ms()}
        if draft is not None:
            payload["draft"] = draft.strip()[:_LONGEST_DRAFT]
        if who.role == "user":
            session = await services.db.read(open_session_of, tenant, WEB, who.user_id)
            if session and session.holder:
                dispatch = to_staff(
                    session.holder, session, type, sender_type=int(Sender.CUSTOMER), **payload
                )
                services.fanout.whisper(tenant, dispatch)
        elif who.can(REPLY):
            session = await services.db.read(session_by_id, tenant, session_id)
            if session.holder == who.user_id:
                services.fanout.whisper(
                    tenant, to_customer(session, type, sender_type=int(Sender.STAFF), **payload)
                )

    @asynccontextmanager
    async def on_duty(self, who: Identity) -> AsyncIterator[None]:
        """An agent is online from their first socket until their last one closes."""
        desk, node, key = self._services.desk, self._services.node, (who.tenant.name, who.user_id)
        self._staff_sockets[key] += 1
        try:
            await desk.run(who.tenant.name, presence.connected, who.user_id, node)
            yield
        finally:
            self._staff_sockets[key] -= 1
            if not self._staff_sockets[key]:
                del self._staff_sockets[key]
                await desk.run(who.tenant.name, presence.disconnected, who.user_id, node)

    async def vouch_for_staff(self) -> None:
        desk, node = self._services.desk, self._services.node
        await asyncio.gather(
            *(
                desk.run(tenant, presence.connected, admin_id, node)
                for tenant, admin_id in self._staff_sockets
            )
        )

    def note_delivery(self, tenant: str, message_id: int) -> None:
        """Saved in bulk a moment later, since it is not worth a commit of its own."""
        self._delivered[tenant].append(message_id)

    async def save_deliveries(self, tenant: str) -> None:
        if message_ids := self._delivered.pop(tenant, None):
            await self._services.desk.run(tenant, conversation.mark_delivered, message_ids)

    async def save_all_deliveries(self) -> None:
        for tenant in list(self._delivered):
            await self.save_deliveries(tenant)
