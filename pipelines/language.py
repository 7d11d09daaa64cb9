"""Which language the service should use for its own words."""

import re
from collections.abc import Iterable
from typing import Literal

Language = Literal["zh", "en"]

_HAN = re.compile("[\u3400-\u9fff]")
_ENGLISH_WORD = re.compile(r"\b(?!ok\b)[a-z]{2,}\b", re.IGNORECASE | re.ASCII)


def language_of(texts: Iterable[str], default: Language = "zh") -> Language:
    """The language of the first text that has one: a bare "X200?" or "OK" has none."""
    for text in texts:
        han, words = len(_HAN.findall(text)), len(_ENGLISH_WORD.findall(text))
        if han or words:
            # Chinese shoppers name products in English far more often than the reverse.
            return "zh" if han and (han >= words or _HAN.match(text.rstrip("?？!！。. ")[-1])) else "en"
    return default
