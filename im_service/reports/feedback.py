"""Shoppers' thumbs and a judge's scores. A score that was not given is NULL, so that 0 counts."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, delete, func, insert, select

from im_service.errors import InvalidError
from im_service.storage.tables.desk import messages
from im_service.storage.tables.reports import feedback


def add(connection: Connection, /, tenant: str, *, session_id: int, source: str, **values: Any) -> None:
    connection.execute(insert(feedback).values(tenant=tenant, session_id=session_id, source=source, **values))


def question_of(connection: Connection, answers_extra: dict[str, Any]) -> str:
    asked = select(messages.c.content).where(messages.c.id.in_(answers_extra.get("reply_to", [])))
    return " ".join(connection.scalars(asked.order_by(messages.c.id)))


def add_from_user(
    connection: Connection, /, tenant: str, *, session_id: int, message_id: int, **values: Any
) -> None:
    """A rating that names its message replaces an earlier one, and quotes the transcript itself."""
    if not message_id and values["answer"]:  # LYShop's clients name the answer by its text
        quoted = select(func.max(messages.c.id)).filter_by(session_id=session_id, content=values["answer"])
        message_id = connection.scalar(quoted) or 0
    if message_id:
        rated = connection.execute(select(messages).filter_by(id=message_id, session_id=session_id)).first()
        if rated is None:
            raise InvalidError("That message is not in this session.")
        values |= {"query": question_of(connection, rated.extra) or values["query"], "answer": rated.content}
        connection.execute(
            delete(feedback).filter_by(session_id=session_id, message_id=message_id, source="user")
        )
    add(connection, tenant, session_id=session_id, source="user", message_id=message_id, **values)


def page(
    connection: Connection, tenant: str, session_id: int | None, offset: int, limit: int
) -> tuple[Sequence[Row[Any]], int]:
    matching = [feedback.c.tenant == tenant, *([feedback.c.session_id == session_id] if session_id else [])]
    rows = select(feedback).where(*matching).order_by(feedback.c.id.desc()).offset(offset).limit(limit)
    return connection.execute(rows).all(), connection.execute(
        select(func.count()).where(*matching)
    ).scalar_one()


def statistics(connection: Connection, tenant: str) -> list[dict[str, Any]]:
    query = select(
        feedback.c.source,
        func.count().label("count"),
        func.avg(feedback.c.faithfulness).label("avg_faith"),
        func.avg(feedback.c.relevance).label("avg_relevance"),
        func.avg(feedback.c.rating).label("avg_rating"),
    )
    by_source = query.where(feedback.c.tenant == tenant).group_by(feedback.c.source)
    return [row._asdict() for row in connection.execute(by_source)]
