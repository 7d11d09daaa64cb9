"""People type a question in pieces. A piece that can be answered never waits for the next."""

import re
from collections.abc import Sequence

from pipelines.small_talk import small_talk_of

MOST_FRAGMENTS = 6

_WORD = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+")
_FEW_WORDS = 3


def may_continue(text: str) -> bool:
    return not text.rstrip().endswith((*"?？。.!！吗",)) or text.rstrip().endswith("..")


def is_opening(text: str) -> bool:
    """Too slight to be taken alone when the next piece is already there."""
    return may_continue(text) and (
        len(_WORD.findall(text)) <= _FEW_WORDS or text.rstrip().endswith((*",，、",))
    )


def joined(texts: Sequence[str]) -> str:
    if len(texts) == 1:
        return texts[0]
    return " ".join([text for text in texts if not small_talk_of(text)] or texts)
