"""A shopper's routes."""

from typing import Annotated, Literal

from fastapi import Query, Request
from pydantic import BaseModel, Field

from im_service.accounts.identity import Identity
from im_service.api.access import AskedLanguage, BaseUrl, Customer, Service, language_tagged
from im_service.api.envelope import Envelope, Page, PagedBy50, ok
from im_service.api.routing import lyshop_router, rest_router
from im_service.desk import conversation, inbox, lifecycle
from im_service.desk.content import Draft, MessageType
from im_service.desk.records import Origin, Sender
from im_service.desk.views import MessageView, SessionView, message_view, session_view
from im_service.desk.visitor import clean_visitor
from im_service.errors import ForbiddenError, NotFoundError
from im_service.parsing import Id
from im_service.reports import feedback
from im_service.services import Services
from pipelines.language import language_of

lyshop = lyshop_router("/api/v1/im", "Shoppers")
router = rest_router("/api/v1/im", "Shoppers")

_SUGGESTED = 4


class Visit(BaseModel):
    visitor_id: str = ""
    visitor_location: str = ""
    visitor_browser: str = ""
    visitor_os: str = ""
    visitor_language: str = ""
    visitor_referrer: str = ""
    visitor_url: str = ""
    visitor_device: str = ""
    visitor_extra: str = Field(default="", description="A JSON object as text.")
    lang: str = Field(
        default="", description="`zh` or `en`, for the desk's notices until the shopper has written."
    )


class NewMessage(Draft):
    msg_type: MessageType = "text"


class NewFeedback(BaseModel):
    session_id: Id
    rating: Literal[1, -1]
    message_id: Id = Field(default=0, description="The answer that is rated; the question is then filled in.")
    comment: str = Field(default="", max_length=512)
    query: str = Field(default="", max_length=20_000)
    answer: str = Field(default="", max_length=20_000)


class Rating(BaseModel):
    session_id: Id
    rating: int = Field(ge=1, le=5)
    comment: str = Field(default="", max_length=512)


class Welcome(BaseModel):
    text: str
    questions: list[str]


async def require_own_session(services: Services, who: Identity, session_id: int) -> None:
    """An unknown session is refused like another's, so that a customer cannot count them."""
    try:
        await services.db.read(inbox.readable_session, who, session_id)
    except NotFoundError as error:
        raise ForbiddenError("This session is not yours.") from error


@lyshop.get("/session")
async def current_session(
    who: Customer, services: Service, request: Request, visit: Annotated[Visit, Query()]
) -> Envelope[SessionView]:
    """The caller's one open session, made if there is none."""
    claimed = {name.removeprefix("visitor_"): value for name, value in visit}
    claimed["visitor_id"] = visit.visitor_id
    claimed["language"] = visit.visitor_language.strip() or request.headers.get("accept-language", "")
    claimed["referrer"] = visit.visitor_referrer.strip() or request.headers.get("referer", "")
    claimed["ip"] = request.client.host if request.client else ""
    language = language_tagged(tag) if (tag := visit.lang or claimed["language"]) else None
    session = await services.web.open_session(who, clean_visitor(claimed), language)
    return ok(session_view(session, who.tenant, for_staff=False))


@lyshop.get("/messages")
async def history(
    who: Customer, services: Service, base_url: BaseUrl, session_id: Id, paging: PagedBy50
) -> Envelope[Page[MessageView]]:
    """Newest first. What it returns is not replayed to a socket that connects without `after`."""
    _, found, total = await services.db.read(
        inbox.transcript_page, who, session_id, paging.offset, paging.size
    )
    if unread := [each.id for each in found if each.sender_type != Sender.CUSTOMER and not each.is_read]:
        await services.desk.run(who.tenant.name, conversation.mark_delivered, unread)
    return paging.of([message_view(each, who.tenant, base_url) for each in found], total)


@lyshop.post("/feedback")
async def rate_answer(who: Customer, services: Service, given: NewFeedback) -> Envelope[None]:
    await services.limits.require(f"feedback:{who.key}", services.settings.limits.messages)
    await require_own_session(services, who, given.session_id)
    await services.db.write(feedback.add_from_user, who.tenant.name, **given.model_dump())
    return ok(None)


@router.get("/welcome")
async def welcome(who: Customer, services: Service, language: AskedLanguage) -> Envelope[Welcome]:
    """What a chat page opens with."""
    questions = who.tenant.options.suggested_questions
    if not questions:
        sources = await services.assistant.sources(await services.assistant.live(who.tenant.name))
        titles = [entry.title for entry in sources.index.first(200) if entry.kind == "faq"]
        questions = [title for title in titles if language_of([title]) == language][:_SUGGESTED]
    return ok(Welcome(text=who.tenant.options.welcome, questions=questions))


@router.post("/messages")
async def send_message(
    who: Customer, services: Service, base_url: BaseUrl, new: NewMessage
) -> Envelope[MessageView]:
    """Send without a socket, into the caller's open session. The answer comes by socket or in the history."""
    message = await services.web.send(who, new.to_content(new.msg_type), Origin(new.client_id))
    return ok(message_view(message, who.tenant, base_url))


@router.post("/to-human")
async def ask_for_a_person(who: Customer, services: Service) -> Envelope[None]:
    await services.web.ask_for_person(who)
    return ok(None)


@router.post("/rating")
async def rate_session(who: Customer, services: Service, given: Rating) -> Envelope[None]:
    """Rate a closed session, once."""
    await services.desk.run(
        who.tenant.name, lifecycle.rate, who, given.session_id, given.rating, given.comment
    )
    return ok(None)
