"""Work that failed for good."""

from im_service.api.access import Agent, Service, Viewer
from im_service.api.envelope import Envelope, Page, Paged, ok
from im_service.api.routing import rest_router
from im_service.hub import dead_letters
from im_service.hub.dead_letters import DeadLetter
from im_service.parsing import Id

router = rest_router("/admin/api/im/dead-letters", "Channels")


@router.get("")
async def list_dead_letters(who: Viewer, services: Service, paging: Paged) -> Envelope[Page[DeadLetter]]:
    return paging.of(*await services.db.read(dead_letters.page, who.tenant, paging.offset, paging.size))


@router.post("/{letter_id}/replay")
async def replay_dead_letter(who: Agent, services: Service, letter_id: Id) -> Envelope[None]:
    await services.desk.run(who.tenant.name, dead_letters.replay, letter_id)
    return ok(None)


@router.delete("/{letter_id}")
async def discard_dead_letter(who: Agent, services: Service, letter_id: Id) -> Envelope[None]:
    await services.desk.run(who.tenant.name, dead_letters.discard, letter_id)
    return ok(None)
