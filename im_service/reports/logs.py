"""Searching the event log.

An event's level, category and message follow from its kind: its name, source and success. So those
filters choose among a few dozen kinds, whose totals are kept, and no search scans the log.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, String, cast, func, select, union_all

from im_service.reports.recording import ALL_TIME, EVERYONE
from im_service.storage.tables.reports import events, tallies
from pipelines.language import Language

CATEGORY = "im"

_DESCRIPTIONS: dict[str, dict[Language, str]] = {
    "session_created": {"zh": "会话创建", "en": "A session was opened"},
    "message_sent": {"zh": "发送消息", "en": "A message was sent"},
    "ai_reply": {"zh": "AI 回复", "en": "The AI replied"},
    "ai_failed": {"zh": "AI 回复失败", "en": "The AI failed to reply"},
    "rag_hit": {"zh": "知识库命中", "en": "The knowledge had a match"},
    "to_human": {"zh": "转人工", "en": "Handed over to people"},
    "staff_accept": {"zh": "客服接入", "en": "Staff took the session"},
    "session_close": {"zh": "会话关闭", "en": "The session was closed"},
    "session_transfer": {"zh": "会话转接", "en": "The session was transferred"},
    "file_uploaded": {"zh": "上传文件", "en": "A file was uploaded"},
    "web_search": {"zh": "联网搜索", "en": "The web was searched"},
    "hand_back": {"zh": "转回智能客服", "en": "Handed back to the AI"},
    "reassign": {"zh": "客服离线，重新排队", "en": "Queued again, as its agent had gone"},
}


class Kind(NamedTuple):
    event: str
    source: str
    success: int

    @property
    def level(self) -> str:
        return "info" if self.success else "warn" if self.event == "web_search" else "error"

    def message(self, language: Language) -> str:
        return _DESCRIPTIONS[self.event][language]


@dataclass(frozen=True, slots=True, kw_only=True)
class LogFilter:
    event: str = ""
    level: str = ""
    category: str = ""
    source: str = ""
    keyword: str = ""
    trace_id: str = ""
    success: int | None = None
    session_id: int | None = None
    user_id: int | None = None
    staff_id: int | None = None

    def admits(self, kind: Kind) -> bool:
        exact = {
            kind.event: self.event,
            kind.level: self.level,
            CATEGORY: self.category,
            kind.source: self.source,
        }
        words = (kind.event, *_DESCRIPTIONS[kind.event].values())
        return (
            all(asked in ("", actual) for actual, asked in exact.items())
            and self.success in (None, kind.success)
            and any(self.keyword.casefold() in text.casefold() for text in words)
        )


def search(
    connection: Connection, tenant: str, asked: LogFilter, offset: int, limit: int
) -> tuple[Sequence[Row[Any]], int]:
    """A page, newest first, and how many events match in all."""
    known = select(*tallies.c["name", "source", "success", "times"]).filter_by(
        tenant=tenant, staff_id=asked.staff_id or EVERYONE, quarter=ALL_TIME
    )
    totals = {Kind(*row[:3]): row.times for row in connection.execute(known) if row.name in _DESCRIPTIONS}
    kinds = [kind for kind in totals if asked.admits(kind)]
    if not kinds:
        return [], 0
    if narrow := {
        name: value for name in ("trace_id", "session_id", "user_id") if (value := getattr(asked, name))
    }:
        # Only the narrowest filter stands as a bare column, so that its index is the one used.
        narrowest = next(iter(narrow))
        others = {
            name: value
            for name, value in (narrow | {"staff_id": asked.staff_id}).items()
            if value and name != narrowest
        }
        kind_text = events.c.event + events.c.source + cast(events.c.success, String)
        matching = select(events.c.id).filter_by(tenant=tenant, **{narrowest: narrow[narrowest]})
        ids = matching.where(
            *(events.c[name] + 0 == value for name, value in others.items()),
            kind_text.in_([f"{kind.event}{kind.source}{kind.success}" for kind in kinds]),
        ).subquery()
        total = connection.execute(select(func.count()).select_from(ids)).scalar_one()
    else:
        whose = {"staff_id": asked.staff_id} if asked.staff_id else {}
        newest_of_each = [
            select(events.c.id)
            .filter_by(tenant=tenant, **whose, **kind._asdict())
            .order_by(events.c.id.desc())
            .limit(offset + limit)
            .subquery()
            for kind in kinds
        ]
        ids = union_all(*(select(each.c.id) for each in newest_of_each)).subquery()
        total = sum(totals[kind] for kind in kinds)
    if offset >= total:
        return [], total
    chosen = select(ids.c.id).order_by((ids.c.id + 0).desc()).offset(offset).limit(limit)
    return connection.execute(
        select(events).where(events.c.id.in_(chosen)).order_by(events.c.id.desc())
    ).all(), total
