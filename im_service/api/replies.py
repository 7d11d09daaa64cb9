"""Prepared texts: auto-replies for the queue, and saved replies for staff to insert."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, StringConstraints, ValidationError, model_validator

from im_service.api.access import Agent, Service, Viewer
from im_service.api.envelope import Envelope, ok
from im_service.api.routing import lyshop_router, rest_router
from im_service.desk.auto_replies import MatchType, compile_pattern
from im_service.desk.content import LONGEST_TEXT
from im_service.desk.views import Record
from im_service.errors import InvalidError, describe
from im_service.parsing import Id
from im_service.storage.rows import Rows
from im_service.storage.tables.desk import auto_replies, saved_replies

lyshop = lyshop_router("/admin/api/im/auto-replies", "Prepared replies")
router = rest_router("/admin/api/im/saved-replies", "Prepared replies")

_RULES = Rows(auto_replies, "auto-reply", order_by="sort", most=1000)
_SAVED = Rows(saved_replies, "saved reply", order_by="shortcut", most=5000)
_NUMBERED_TYPES = {"1": "exact", "2": "contains", "3": "regex"}

_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=128)]
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_TEXT)]


class AutoReply(BaseModel):
    keyword: _Name
    match_type: Annotated[MatchType, BeforeValidator(lambda type: _NUMBERED_TYPES.get(str(type), type))] = (
        Field("contains", description="Also taken as 1, 2 or 3.")
    )
    reply: _Text
    sort: Id = 0
    status: Literal[0, 1] = 1

    @model_validator(mode="after")
    def _pattern_compiles(self) -> Self:
        if self.match_type == "regex":
            compile_pattern(self.keyword)
        return self


class AutoReplyView(Record, AutoReply):
    pass


class SavedReply(BaseModel):
    shortcut: _Name
    content: _Text


class SavedReplyView(Record, SavedReply):
    pass


@lyshop.get("")
async def list_auto_replies(who: Viewer, services: Service) -> Envelope[list[AutoReplyView]]:
    return ok(
        [AutoReplyView.of(row, who.tenant) for row in await services.db.read(_RULES.all, who.tenant.name)]
    )


@lyshop.post("")
async def add_auto_reply(who: Agent, services: Service, rule: AutoReply) -> Envelope[AutoReplyView]:
    return ok(
        AutoReplyView.of(await services.db.write(_RULES.add, who.tenant.name, rule.model_dump()), who.tenant)
    )


@lyshop.put("/{row_id}")
async def change_auto_reply(
    who: Agent, services: Service, row_id: Id, changes: dict[str, Any]
) -> Envelope[None]:
    """Takes any of a rule's fields."""
    stored = await services.db.read(_RULES.get, who.tenant.name, row_id)
    try:
        rule = AutoReply.model_validate(stored._asdict() | changes)
    except ValidationError as error:
        raise InvalidError(describe(error.errors())) from error
    await services.db.write(_RULES.change, who.tenant.name, row_id, rule.model_dump())
    return ok(None)


@lyshop.delete("/{row_id}")
async def remove_auto_reply(who: Agent, services: Service, row_id: Id) -> Envelope[None]:
    await services.db.write(_RULES.remove, who.tenant.name, row_id)
    return ok(None)


@router.get("")
async def list_saved_replies(who: Viewer, services: Service) -> Envelope[list[SavedReplyView]]:
    return ok(
        [SavedReplyView.of(row, who.tenant) for row in await services.db.read(_SAVED.all, who.tenant.name)]
    )


@router.post("")
async def add_saved_reply(who: Agent, services: Service, new: SavedReply) -> Envelope[SavedReplyView]:
    return ok(
        SavedReplyView.of(await services.db.write(_SAVED.add, who.tenant.name, new.model_dump()), who.tenant)
    )


@router.put("/{row_id}")
async def change_saved_reply(
    who: Agent, services: Service, row_id: Id, new: SavedReply
) -> Envelope[SavedReplyView]:
    row = await services.db.write(_SAVED.change, who.tenant.name, row_id, new.model_dump())
    return ok(SavedReplyView.of(row, who.tenant))


@router.delete("/{row_id}")
async def remove_saved_reply(who: Agent, services: Service, row_id: Id) -> Envelope[None]:
    await services.db.write(_SAVED.remove, who.tenant.name, row_id)
    return ok(None)
