"""Who takes sessions, how many, and whether they are online."""

from typing import Annotated

from pydantic import BaseModel, Field

from im_service.accounts import staff_accounts
from im_service.accounts.identity import Identity
from im_service.api.access import Agent, Manager, Service, Viewer
from im_service.api.envelope import Envelope, ok
from im_service.api.routing import lyshop_router, rest_router
from im_service.desk import presence
from im_service.desk.presence import DEFAULT_MAX_LOAD
from im_service.desk.views import Record
from im_service.errors import InvalidError
from im_service.parsing import Id
from im_service.services import Services

lyshop = lyshop_router("/admin/api/im/staff", "Staff")
router = rest_router("/admin/api/im", "Staff")


class StaffView(Record):
    admin_id: int
    name: str = Field(default="", description="The user name of a built-in account.")
    is_online: int = 0
    max_load: int = DEFAULT_MAX_LOAD
    current_load: int = 0


class Presence(BaseModel):
    online: bool


class Capacity(BaseModel):
    max_load: Annotated[int, Field(le=100_000)] | None = None

    @property
    def or_default(self) -> int:
        return self.max_load if self.max_load and self.max_load > 0 else DEFAULT_MAX_LOAD


class NewStaff(Capacity):
    admin_id: Id


async def _roster(services: Services, who: Identity) -> list[StaffView]:
    accounts = await services.db.read(staff_accounts.list_accounts, who.tenant.name)
    names = {account.admin_id: account.username for account in accounts}
    return [
        StaffView.of(
            member,
            who.tenant,
            is_online=int(member.is_online),
            current_load=load,
            name=names.get(member.admin_id, ""),
        )
        for member, load in await services.db.read(presence.roster, who.tenant.name)
    ]


async def _one(services: Services, who: Identity, admin_id: int) -> StaffView:
    unlisted = StaffView(id=0, created_at="", updated_at="", admin_id=admin_id)
    return next((each for each in await _roster(services, who) if each.admin_id == admin_id), unlisted)


@lyshop.get("/status")
async def own_status(who: Viewer, services: Service) -> Envelope[StaffView]:
    return ok(await _one(services, who, who.user_id))


@lyshop.post("/online")
async def set_presence(who: Agent, services: Service, chosen: Presence) -> Envelope[None]:
    """Going offline lasts until it is undone here; connecting does not undo it."""
    await services.desk.run(who.tenant.name, presence.choose, who.user_id, online=chosen.online)
    return ok(None)


@router.get("/colleagues")
async def colleagues(who: Agent, services: Service) -> Envelope[list[StaffView]]:
    """The staff, for choosing whom to transfer a session to."""
    return ok(await _roster(services, who))


@lyshop.get("")
async def list_staff(who: Manager, services: Service) -> Envelope[list[StaffView]]:
    return ok(await _roster(services, who))


@lyshop.post("")
async def add_staff(who: Manager, services: Service, new: NewStaff) -> Envelope[StaffView]:
    if not new.admin_id:
        raise InvalidError("admin_id is required.")
    await services.desk.run(who.tenant.name, presence.add, new.admin_id, new.or_default)
    return ok(await _one(services, who, new.admin_id))


@lyshop.put("/{row_id}")
async def set_capacity(who: Manager, services: Service, row_id: Id, capacity: Capacity) -> Envelope[None]:
    await services.desk.run(who.tenant.name, presence.set_max_load, row_id, capacity.or_default)
    return ok(None)


@lyshop.delete("/{row_id}")
async def remove_staff(who: Manager, services: Service, row_id: Id) -> Envelope[None]:
    """Their sessions go to the front of the queue."""
    await services.desk.run(who.tenant.name, presence.remove, row_id)
    return ok(None)
