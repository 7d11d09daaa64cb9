"""What staff are told with a hand-off. It quotes the transcript, so it needs no model and invents nothing."""

from sqlalchemy import Connection, select

from im_service.desk import phrases
from im_service.desk.inbox import latest_messages
from im_service.desk.records import Sender, Session
from im_service.reports.feedback import question_of
from im_service.storage.tables.reports import feedback

_QUESTIONS = 3
_QUOTE_LENGTH = 80


def summarise(connection: Connection, session: Session) -> str:
    newest_first = latest_messages(connection, session.id, limit=20)
    asked = [_quote(each.content) for each in newest_first if each.sender_type == Sender.CUSTOMER][
        :_QUESTIONS
    ]
    lines = [phrases.ASKED[session.language] + " / ".join(reversed(asked))] if asked else []
    if answer := next((each for each in newest_first if each.sender_type == Sender.AI), None):
        if answer.extra.get("outcome") == "answer":
            lines.append(phrases.AI_ANSWERED[session.language] + _quote(answer.content))
        else:
            lines.append(phrases.AI_HAD_NO_ANSWER[session.language])
    return "\n".join(lines)


def _quote(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _QUOTE_LENGTH else line[: _QUOTE_LENGTH - 1] + "…"


def cause_of_hand_off(connection: Connection, session: Session) -> tuple[int, dict[str, str]]:
    """The AI's last message that was no small talk, and what it and its question were."""
    said = latest_messages(connection, session.id, limit=20)
    answers = (
        m
        for m in said
        if m.sender_type == Sender.AI and (m.extra.get("outcome") != "answer" or "citations" in m.extra)
    )
    if (answer := next(answers, None)) is None:
        return 0, {"cause": "at_once"}
    rated_down = select(feedback.c.id).filter_by(session_id=session.id, message_id=answer.id, rating=-1)
    cause = "thumbs_down" if connection.scalar(rated_down) else answer.extra.get("outcome", "answer")
    return answer.id, {"cause": cause, "query": question_of(connection, answer.extra)}
