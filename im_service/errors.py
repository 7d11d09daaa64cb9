"""Refusals. The command line prints the message; routes and the socket add the code."""

from collections.abc import Mapping, Sequence
from typing import Any

from pipelines.errors import ReplydeskError


class RefusalError(ReplydeskError):
    code: int


class InvalidError(RefusalError):
    """Bad input, or a step that the present state does not allow."""

    code = 400


class UnauthenticatedError(RefusalError):
    code = 401


class ForbiddenError(RefusalError):
    code = 403


class NotFoundError(RefusalError):
    code = 404


class TooManyError(RefusalError):
    code = 429


class UnavailableError(RefusalError):
    """Worth sending again."""

    code = 503


def code_of(error: ReplydeskError) -> int:
    return error.code if isinstance(error, RefusalError) else InvalidError.code


def describe(problems: Sequence[Mapping[str, Any]]) -> str:
    """The first of pydantic's findings as one sentence, without the value, which may be a secret."""
    place = ".".join(str(step) for step in problems[0]["loc"])
    reason = problems[0]["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{place}: {reason}." if place else f"{reason}."
