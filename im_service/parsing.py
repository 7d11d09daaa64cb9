"""Input from outside, held to what either database and any JSON client can represent."""

import re
from typing import Annotated, Any

from pydantic import Field
from pydantic_core import from_json

from im_service.errors import InvalidError

LARGEST_ID = 2**53 - 1
Id = Annotated[int, Field(ge=-LARGEST_ID, le=LARGEST_ID)]

_ESCAPE = re.compile(rb"(\\\\)|\\u0000")


def parse_json(text: bytes | str) -> Any:
    """Refuses deep nesting and half characters, and drops NUL, which PostgreSQL cannot store."""
    data = text.encode() if isinstance(text, str) else text
    try:
        return from_json(_ESCAPE.sub(rb"\1", data) if rb"\u0000" in data else data, allow_inf_nan=False)
    except ValueError as error:
        raise InvalidError(f"This is not valid JSON: {error}.") from error
