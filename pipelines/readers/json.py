"""JSON, and JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pipelines.readers.blocks import Block, UnreadableError
from pipelines.readers.text import decode, without_fence
from pipelines.readers.trees import Tree, tree_blocks

_SPACE = re.compile(r"\s*")


def read_json(data: bytes) -> Iterator[Block]:
    text = without_fence(decode(data)).strip()
    # Numbers stay as they are written: 24.90 is a price, and a long one an order number.
    decoder = json.JSONDecoder(
        parse_float=str, parse_int=str, parse_constant=lambda _: "", object_pairs_hook=_object, strict=False
    )
    values, position = [], 0
    while position < len(text):
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise UnreadableError(
                f"is not valid JSON at line {error.lineno}, column {error.colno} ({error.msg}). "
                "Look there for a comment, or a missing or extra comma, bracket or quotation mark."
            ) from error
        values.append(_tree(value))
        position = space.end() if (space := _SPACE.match(text, position)) else position
    return tree_blocks(values[0] if len(values) == 1 else values)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Tree]:
    fields: dict[str, Tree] = {}
    for name, value in pairs:
        tree = _tree(value)
        if fields.setdefault(name, tree) != tree:
            raise UnreadableError(f"has the name “{name[:80]}” twice in one object. Remove or rename one.")
    return fields


def _tree(value: Any) -> Tree:
    if isinstance(value, str | dict):
        return value
    if isinstance(value, list):
        return list(map(_tree, value))
    return "" if value is None else json.dumps(value)
