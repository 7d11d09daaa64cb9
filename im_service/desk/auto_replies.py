"""Rules that answer a customer who is still in the queue."""

from typing import Any, Literal

import re2
from sqlalchemy import Connection, select

from im_service.errors import InvalidError
from im_service.storage.tables.desk import auto_replies
from pipelines.index.text import fold

MatchType = Literal["exact", "contains", "regex"]


def compile_pattern(pattern: str) -> Any:
    """RE2 matches in linear time, so no rule can stall the desk."""
    options = re2.Options()
    options.case_sensitive, options.log_errors = False, False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        raise InvalidError("keyword is not a regular expression in RE2's syntax.") from error


def matching_reply(connection: Connection, tenant: str, text: str) -> str | None:
    rules = auto_replies.c
    enabled = (
        select(auto_replies).where(rules.tenant == tenant, rules.status == 1).order_by(rules.sort, rules.id)
    )
    folded = fold(text).strip()
    for rule in connection.execute(enabled).all():
        match rule.match_type:
            case "exact":
                matches = fold(rule.keyword) == folded
            case "contains":
                matches = fold(rule.keyword) in folded
            case _:
                matches = bool(compile_pattern(rule.keyword).search(text))
        if matches:
            return str(rule.reply)
    return None
