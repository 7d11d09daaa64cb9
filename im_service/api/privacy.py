"""Export and erasure of one customer's data."""

from pydantic import BaseModel

from im_service.api.access import AskedLanguage, BaseUrl, Manager, Service
from im_service.api.envelope import Envelope, ok
from im_service.api.reports import EventView, FeedbackView, event_view, feedback_view
from im_service.api.routing import rest_router
from im_service.desk import privacy
from im_service.desk.content import FILES_PATH
from im_service.desk.records import Message, Session
from im_service.desk.views import MessageView, NoteView, Record, SessionView, message_view, session_view
from im_service.parsing import Id
from im_service.storage.tables.desk import attachments, messages, notes, sessions
from im_service.storage.tables.reports import events, feedback

router = rest_router("/admin/api/im/customers", "Privacy")


class FileView(Record):
    session_id: int
    name: str
    url: str


class CustomerData(BaseModel):
    sessions: list[SessionView]
    messages: list[MessageView]
    notes: list[NoteView]
    files: list[FileView]
    feedback: list[FeedbackView]
    events: list[EventView]


class Erased(BaseModel):
    sessions: int
    files: int


@router.get("/{user_id}/export")
async def export_customer(
    who: Manager, services: Service, base_url: BaseUrl, language: AskedLanguage, user_id: Id
) -> Envelope[CustomerData]:
    tenant, tables = who.tenant, (sessions, messages, notes, attachments, feedback, events)
    chats, said, noted, files, rated, logged = await services.db.read(
        privacy.rows_about, tenant.name, user_id, tables
    )
    return ok(
        CustomerData(
            sessions=[session_view(Session(**row._asdict()), tenant, for_staff=True) for row in chats],
            messages=[message_view(Message(**row._asdict()), tenant, base_url) for row in said],
            notes=[NoteView.of(row, tenant) for row in noted],
            files=[FileView.of(row, tenant, url=base_url + FILES_PATH + row.path) for row in files],
            feedback=[feedback_view(row, tenant) for row in rated],
            events=[event_view(row, tenant, language) for row in logged],
        )
    )


@router.delete("/{user_id}")
async def erase_customer(who: Manager, services: Service, user_id: Id) -> Envelope[Erased]:
    """Cannot be undone. Totals in the reports stay as they were."""
    # The files go first: if their store is down, the rows that name them remain for another try.
    [files] = await services.db.read(privacy.rows_about, who.tenant.name, user_id, [attachments])
    await services.files.remove(who.tenant.name, [row.path for row in files])
    erased = await services.desk.run(who.tenant.name, privacy.erase, user_id)
    await services.db.purge_log()
    return ok(Erased(sessions=erased, files=len(files)))
