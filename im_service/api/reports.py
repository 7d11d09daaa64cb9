"""Analytics, the event log and feedback."""

from datetime import date
from typing import Annotated, Any

from fastapi import Query
from pydantic import BaseModel, BeforeValidator, Field
from sqlalchemy import Row

from im_service.api.access import AskedLanguage, Service, Viewer
from im_service.api.envelope import Envelope, NumberFilter, Page, Paged, ok
from im_service.api.routing import lyshop_router
from im_service.desk.views import Record, json_text
from im_service.reports import feedback, logs
from im_service.reports.analytics import Analytics, analyse
from im_service.tenants import Tenant
from pipelines.language import Language

lyshop = lyshop_router("/admin/api/im", "Reports")

Day = Annotated[
    Annotated[date, Field(ge=date(1000, 1, 1), lt=date.max)] | None,
    BeforeValidator(lambda text: text or None),
]


class EventView(Record):
    event: str
    level: str
    category: str = logs.CATEGORY
    trace_id: str
    session_id: int
    user_id: int
    staff_id: int
    message_id: int
    source: str
    success: int
    latency_ms: int
    message: str
    meta: str = Field(description="JSON text. For `ai_reply`, the pipeline's `trace`.")
    extra: str = Field(description="JSON text.")


class FeedbackView(Record):
    session_id: int
    message_id: int
    source: str
    rating: int = Field(description="1, -1, or 0 if none was given.")
    comment: str
    faithfulness: float
    relevance: float
    query: str
    answer: str


class FeedbackStatistics(BaseModel):
    count: int
    avg_faith: float | None
    avg_relevance: float | None
    avg_rating: float | None


def event_view(row: Row[Any], tenant: Tenant, language: Language) -> EventView:
    kind = logs.Kind(row.event, row.source, row.success)
    texts = {"meta": json_text(row.meta), "extra": json_text(row.extra)}
    return EventView.of(row, tenant, level=kind.level, message=kind.message(language), **texts)


def feedback_view(row: Row[Any], tenant: Tenant) -> FeedbackView:
    return FeedbackView.of(
        row, tenant, **{name: getattr(row, name) or 0 for name in ("rating", "faithfulness", "relevance")}
    )


@lyshop.get("/analytics")
async def analytics(
    who: Viewer,
    services: Service,
    first: Annotated[Day, Query(alias="from")] = None,
    last: Annotated[Day, Query(alias="to")] = None,
    staff_id: NumberFilter = None,
) -> Envelope[Analytics]:
    """By the shop's days, both ends included. An average of nothing is 0."""
    return ok(await services.db.read(analyse, who.tenant, first, last, staff_id))


@lyshop.get("/logs")
async def event_log(
    who: Viewer,
    services: Service,
    language: AskedLanguage,
    paging: Paged,
    event: str = "",
    level: str = "",
    category: str = "",
    source: str = "",
    keyword: str = "",
    trace_id: str = "",
    success: NumberFilter = None,
    session_id: NumberFilter = None,
    user_id: NumberFilter = None,
    staff_id: NumberFilter = None,
) -> Envelope[Page[EventView]]:
    asked = logs.LogFilter(
        event=event,
        level=level,
        category=category,
        source=source,
        keyword=keyword.strip(),
        trace_id=trace_id,
        success=success,
        session_id=session_id,
        user_id=user_id,
        staff_id=staff_id,
    )
    rows, total = await services.db.read(logs.search, who.tenant.name, asked, paging.offset, paging.size)
    return paging.of([event_view(row, who.tenant, language) for row in rows], total)


@lyshop.get("/feedback")
async def list_feedback(
    who: Viewer, services: Service, paging: Paged, session_id: NumberFilter = None
) -> Envelope[Page[FeedbackView]]:
    rows, total = await services.db.read(
        feedback.page, who.tenant.name, session_id, paging.offset, paging.size
    )
    return paging.of([feedback_view(row, who.tenant) for row in rows], total)


@lyshop.get("/feedback/stats")
async def feedback_statistics(who: Viewer, services: Service) -> Envelope[dict[str, FeedbackStatistics]]:
    """By source: `user` or `auto`."""
    rows = await services.db.read(feedback.statistics, who.tenant.name)
    return ok({row["source"]: FeedbackStatistics.model_validate(row) for row in rows})
