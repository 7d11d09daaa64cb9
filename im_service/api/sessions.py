"""Staff at work on sessions."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints

from im_service.accounts.identity import REPLY
from im_service.api.access import Agent, BaseUrl, Service, Viewer
from im_service.api.envelope import Envelope, NumberFilter, Page, PagedBy50, ok
from im_service.api.routing import lyshop_router, rest_router
from im_service.desk import conversation, inbox, lifecycle
from im_service.desk.content import LONGEST_TEXT, Draft, MessageType
from im_service.desk.records import Origin
from im_service.desk.views import MessageView, NoteView, SessionView, message_view, session_view
from im_service.parsing import Id

lyshop = lyshop_router("/admin/api/im/sessions", "Sessions")
router = rest_router("/admin/api/im/sessions", "Sessions")


class StaffMessage(Draft):
    type: MessageType | Literal[""] | None = "text"


class Transfer(BaseModel):
    to_staff_id: Id
    remark: str = Field(default="", max_length=255, description="The customer sees it too.")


class NewNote(BaseModel):
    content: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_TEXT)]


@lyshop.get("")
async def list_sessions(
    who: Viewer,
    services: Service,
    staff_id: NumberFilter = None,
    status: NumberFilter = None,
    user_id: NumberFilter = None,
    mode: Literal["ai", "human", ""] = "",
    page: NumberFilter = None,
) -> Envelope[list[SessionView]]:
    """The 50 most recently changed. The first page also has every one that waits or is held."""
    found = await services.db.read(
        inbox.list_sessions,
        who.tenant.name,
        staff_id=staff_id,
        status=status,
        user_id=user_id,
        mode=mode or None,
        page=max(page or 1, 1),
    )
    return ok([session_view(session, who.tenant, for_staff=True) for session in found])


@router.get("/{session_id}")
async def get_session(who: Viewer, services: Service, session_id: Id) -> Envelope[SessionView]:
    session = await services.db.read(inbox.readable_session, who, session_id)
    return ok(session_view(session, who.tenant, for_staff=True))


@lyshop.get("/{session_id}/messages")
async def transcript(
    who: Viewer, services: Service, base_url: BaseUrl, session_id: Id, paging: PagedBy50
) -> Envelope[Page[MessageView]]:
    """Newest first. It resets `unread_count`, unless a colleague has the session."""
    session, found, total = await services.db.read(
        inbox.transcript_page, who, session_id, paging.offset, paging.size
    )
    if session.unread_count and (not session.holder or (session.holder == who.user_id and who.can(REPLY))):
        await services.desk.run(who.tenant.name, conversation.mark_read_by_staff, session_id)
    return paging.of([message_view(each, who.tenant, base_url) for each in found], total)


@lyshop.post("/{session_id}/reply")
@lyshop.post("/{session_id}/messages", summary="Reply, as LYShop's mobile app does")
async def reply(
    who: Agent, services: Service, base_url: BaseUrl, session_id: Id, new: StaffMessage
) -> Envelope[MessageView]:
    message = await services.web.reply(
        who, session_id, new.to_content(new.type or "text"), Origin(new.client_id)
    )
    return ok(message_view(message, who.tenant, base_url))


@lyshop.post("/{session_id}/accept")
async def accept(who: Agent, services: Service, session_id: Id) -> Envelope[None]:
    """Take a waiting session, even when offline or full."""
    await services.desk.run(who.tenant.name, lifecycle.accept, who, session_id)
    return ok(None)


@router.post("/{session_id}/take-over")
async def take_over(who: Agent, services: Service, session_id: Id) -> Envelope[None]:
    """Take a session from the AI."""
    await services.desk.run(who.tenant.name, lifecycle.take_over, who, session_id)
    return ok(None)


@lyshop.post("/{session_id}/transfer")
async def transfer(who: Agent, services: Service, session_id: Id, asked: Transfer) -> Envelope[None]:
    await services.desk.run(
        who.tenant.name, lifecycle.transfer, who, session_id, asked.to_staff_id, asked.remark.strip()
    )
    return ok(None)


@router.post("/{session_id}/hand-back")
async def hand_back(who: Agent, services: Service, session_id: Id) -> Envelope[None]:
    """Give the session back to the AI, which answers from the next message on."""
    ai_enabled = (await services.assistant.policy(who.tenant.name)).enabled
    await services.desk.run(who.tenant.name, lifecycle.hand_back, who, session_id, ai_enabled=ai_enabled)
    return ok(None)


@lyshop.post("/{session_id}/close")
async def close(who: Agent, services: Service, session_id: Id) -> Envelope[None]:
    """Closing a colleague's session needs `im:staff:manage`."""
    await services.desk.run(who.tenant.name, lifecycle.close, who, session_id)
    return ok(None)


@router.get("/{session_id}/notes")
async def list_notes(who: Viewer, services: Service, session_id: Id) -> Envelope[list[NoteView]]:
    """Oldest first. No customer ever sees a note."""
    return ok(
        [NoteView.of(note, who.tenant) for note in await services.db.read(inbox.notes_on, who, session_id)]
    )


@router.post("/{session_id}/notes")
async def add_note(who: Agent, services: Service, session_id: Id, new: NewNote) -> Envelope[NoteView]:
    note = await services.desk.run(
        who.tenant.name, conversation.add_note, who.user_id, session_id, new.content
    )
    return ok(NoteView.of(note, who.tenant))
