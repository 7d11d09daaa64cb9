"""Deleting old log entries, dead letters and remembered verdicts. Transcripts and reports' totals stay."""

from collections import Counter
from typing import TYPE_CHECKING

from sqlalchemy import Table, delete, select, update

from im_service.clock import now_ms
from im_service.desk.ledger import Ledger
from im_service.reports.recording import ALL_TIME, EVERYONE
from im_service.storage.tables.desk import dead_letters
from im_service.storage.tables.quality import verdicts
from im_service.storage.tables.reports import events, tallies

if TYPE_CHECKING:
    from im_service.services import Services

_AT_ONCE = 1000  # so that chats never wait long behind it


async def apply_retention(services: "Services") -> None:
    kept = services.settings.retention
    for table, days in (
        (events, kept.log_days),
        (verdicts, kept.log_days),
        (dead_letters, kept.dead_letter_days),
    ):
        if days is None:
            continue
        # Ids grow with time, so the old rows are the first ones and no index on time is needed.
        first = select(table.c.id, table.c.tenant, table.c.created_at).order_by(table.c.id).limit(_AT_ONCE)
        cutoff = now_ms() - days * 86_400_000
        while old := [
            row
            for row in await services.db.read(lambda c, q: c.execute(q).all(), first)
            if row.created_at < cutoff
        ]:
            for tenant in {row.tenant for row in old}:
                await services.desk.run(
                    tenant, _delete, table, [row.id for row in old if row.tenant == tenant]
                )


def _delete(ledger: Ledger, table: Table, ids: list[int]) -> None:
    these = delete(table).where(table.c.id.in_(ids))
    if table is not events:
        ledger.connection.execute(these)
        return
    gone = ledger.connection.execute(these.returning(*events.c["staff_id", "event", "source", "success"]))
    # The totals of all time count what the log still holds, since its pages are numbered by them.
    counts = Counter((whose, *kind) for staff_id, *kind in gone for whose in {EVERYONE, staff_id})
    for key, count in counts.items():
        named = dict(zip(("staff_id", "name", "source", "success"), key, strict=True))
        total = update(tallies).filter_by(tenant=ledger.tenant.name, quarter=ALL_TIME, **named)
        ledger.connection.execute(total.values(times=tallies.c.times - count))
