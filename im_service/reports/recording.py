"""Writing events, together with the totals that reports read."""

from collections import defaultdict
from functools import cache
from typing import Any, Literal

from sqlalchemy import Connection, Executable, insert
from sqlalchemy.dialects import postgresql, sqlite

from im_service.storage.tables.reports import events, tallies

EventName = Literal[
    "session_created",
    "message_sent",
    "ai_reply",
    "ai_failed",
    "rag_hit",
    "to_human",
    "staff_accept",
    "session_close",
    "session_transfer",
    "file_uploaded",
    "web_search",
    "hand_back",
    "reassign",
]
EventSource = Literal["user", "staff", "ai", "system"]
Measure = Literal["first_reply", "queue_wait", "settled_by_ai", "rating"]

QUARTER_MS = 900_000
ALL_TIME = -1
EVERYONE = 0

_INSERT_EVENTS = insert(events)
_BLANK = {"success": 1, "staff_id": 0, "message_id": 0, "latency_ms": 0, "extra": {}, "meta": {}}


class Recorder:
    """Gathers what one transaction logs, to write it in two statements."""

    def __init__(self, tenant: str, now: int) -> None:
        self._tenant = tenant
        self._now = now
        self._events: list[dict[str, Any]] = []
        self.written: list[dict[str, Any]] = []
        self._totals: defaultdict[tuple[int, str, str, int], list[int]] = defaultdict(lambda: [0, 0])

    def log(self, event: EventName, source: EventSource, **columns: Any) -> None:
        stamp = {"tenant": self._tenant, "created_at": self._now, "updated_at": self._now}
        row: dict[str, Any] = {**_BLANK, **stamp, "event": event, "source": source, **columns}
        self._events.append(row)
        self._add(row["staff_id"], event, source, row["success"], row["latency_ms"])

    def measure(self, name: Measure, amount: int, staff_id: int) -> None:
        """Add to an average that has no event of its own."""
        self._add(staff_id, name, "", 1, amount)

    def flush(self, connection: Connection) -> None:
        if self._events:
            connection.execute(_INSERT_EVENTS, self._events)
        rows = [
            {"tenant": self._tenant, "staff_id": staff_id, "quarter": quarter, "name": name}
            | {"source": source, "success": success, "times": times, "amount": amount}
            for (staff_id, name, source, success), (times, amount) in self._totals.items()
            for quarter in (self._now // QUARTER_MS, ALL_TIME)
        ]
        if rows:
            connection.execute(_add_to_tallies(connection.dialect.name), rows)
        self.written += self._events
        self._events.clear()
        self._totals.clear()

    def _add(self, staff_id: int, name: str, source: str, success: int, amount: int) -> None:
        for whose in {EVERYONE, staff_id}:
            total = self._totals[whose, name, source, success]
            total[0] += 1
            total[1] += amount


@cache
def _add_to_tallies(dialect: str) -> Executable:
    new = sqlite.insert(tallies) if dialect == "sqlite" else postgresql.insert(tallies)
    added = {name: tallies.c[name] + new.excluded[name] for name in ("times", "amount")}
    return new.on_conflict_do_update(index_elements=list(tallies.primary_key), set_=added)
