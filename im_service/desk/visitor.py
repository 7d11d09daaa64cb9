"""What a shopper's page says about them. None of it is trusted, and no token in it is kept."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from im_service.errors import InvalidError
from im_service.parsing import parse_json

_LONGEST = {
    "visitor_id": 128,
    "ip": 64,
    "location": 128,
    "browser": 64,
    "os": 64,
    "language": 32,
    "referrer": 512,
    "url": 512,
    "device": 64,
}
_LONGEST_EXTRA = 4096

_TOKEN_PARAMETER = re.compile(r"(?<=[?&#])(?:\w{0,20}token|jwt)=[^&#\s\"\\]*&?", re.IGNORECASE)
_JWT = re.compile(r"eyJ[\w-]{8,}(?:\.[\w-]*){0,2}")


def clean_visitor(claimed: Mapping[str, str]) -> dict[str, Any]:
    """The values that are not empty, under the names of the `assign` frame."""
    visitor: dict[str, Any] = {
        name: _without_tokens(claimed.get(name, "")).strip()[:longest] for name, longest in _LONGEST.items()
    }
    if len(text := claimed.get("extra", "")) <= _LONGEST_EXTRA:
        with suppress(InvalidError):
            if isinstance(extra := parse_json(_without_tokens(text)), dict):
                visitor["extra"] = extra
    return {name: value for name, value in visitor.items() if value}


def _without_tokens(text: str) -> str:
    kept, removed = _TOKEN_PARAMETER.subn("", text)
    return _JWT.sub("", kept.rstrip("?&#") if removed else kept)
