"""A reply from the knowledge, for staff to edit and send."""

from pydantic import BaseModel, Field

from im_service.api.access import Agent, Service
from im_service.api.envelope import Envelope, ok
from im_service.api.routing import rest_router
from im_service.assistant.service import Asking
from im_service.desk import inbox
from im_service.desk.intent import wants_person
from im_service.hub import memory
from im_service.parsing import Id
from pipelines.reply import Citation, Outcome
from pipelines.small_talk import small_talk_of

router = rest_router("/admin/api/im", "Sessions")

_BARE_REQUEST = 30  # characters; a longer call for a person usually holds the question too


class Suggestion(BaseModel):
    question: str = Field(description="The shopper's message that it answers.")
    text: str = Field(description="Empty when the knowledge has no answer.")
    citations: list[Citation]


@router.post("/sessions/{id}/suggestion")
async def suggest_reply(who: Agent, services: Service, id: Id) -> Envelope[Suggestion]:
    """Answer the shopper's last question. Nothing is sent or stored."""
    session, tenant = await services.db.read(inbox.readable_session, who, id), who.tenant.name
    history = await services.db.read(memory.recall, session)
    keywords = (await services.assistant.policy(tenant)).human_keywords
    for place, said in reversed(list(enumerate(history))):
        only_calls = len(said.content) <= _BARE_REQUEST and wants_person(said.content, keywords)
        if said.role != "user" or only_calls or small_talk_of(said.content):
            continue
        asking = Asking(history=history[:place], user=f"staff:{who.user_id}", scope=session.scope)
        reply = (await services.assistant.answer(tenant, said.content, asking)).reply
        text = reply.text if reply.outcome == Outcome.ANSWER else ""
        return ok(Suggestion(question=said.content, text=text, citations=list(reply.citations)))
    return ok(Suggestion(question="", text="", citations=[]))
