"""The records from which the quality report is summed."""

from sqlalchemy import Connection, select

from evaluation.feedback import Opinion, QualityReport, summarise
from im_service.clock import now_ms, rfc3339
from im_service.storage.tables.desk import messages, sessions
from im_service.storage.tables.reports import events, feedback
from im_service.tenants import Tenant


def quality_report(connection: Connection, tenant: Tenant, days: int) -> QualityReport:
    since = now_ms() - days * 86_400_000
    given = (
        select(
            *feedback.c["created_at", "rating", "faithfulness", "relevance"],
            sessions.c.channel,
            messages.c.extra,
        )
        .join(sessions, sessions.c.id == feedback.c.session_id)
        .outerjoin(messages, messages.c.id == feedback.c.message_id)
        .where(feedback.c.tenant == tenant.name, feedback.c.created_at >= since)
    )
    opinions = []
    for row in connection.execute(given):
        about = row.extra or {}
        entry = next((cited["title"] for cited in about.get("citations", ())), "")
        day, version = rfc3339(row.created_at, tenant.zone)[:10], str(about.get("pipeline_version", ""))
        opinions.append(
            Opinion(day, entry, row.channel, version, row.rating, row.faithfulness, row.relevance)
        )
    hand_offs = (
        select(events.c.extra)
        .filter_by(tenant=tenant.name, event="to_human")
        .where(events.c.created_at >= since)
    )
    return summarise(
        opinions, (facts["cause"] for facts in connection.scalars(hand_offs) if "cause" in facts)
    )
