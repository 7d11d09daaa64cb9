"""Cutting a text into pieces that an encoder can read whole."""

import math
import re
from collections.abc import Mapping

from pipelines.index.text import terms

_SENTENCE_END = re.compile(r"(?<=[。！？；\n])|(?<=[.!?;]\s)")


def estimated_tokens(text: str) -> float:
    """A Chinese character, three bytes, is about three quarters of a token; a Latin one about a quarter."""
    return len(text.encode(errors="replace")) / 3.8


def pieces_of(text: str, most_tokens: int) -> list[str]:
    """Runs of whole sentences of about equal length. Only a sentence that is too long by itself is cut."""
    total = estimated_tokens(text)
    if total <= most_tokens:
        return [text]
    even_share = total / math.ceil(total / most_tokens)
    pieces, filled = [""], 0.0
    for sentence in _SENTENCE_END.split(text):
        for part in _cut(sentence, most_tokens):
            size = estimated_tokens(part)
            if filled and (filled >= even_share or filled + size > most_tokens):
                pieces.append("")
                filled = 0.0
            pieces[-1] += part
            filled += size
    return pieces


def excerpt(text: str, wanted: Mapping[str, float], most_tokens: int) -> str:
    """The sentences that together hold most of the wanted terms' weight, in their own order."""
    if estimated_tokens(text) <= most_tokens:
        return text
    parts = [part for sentence in _SENTENCE_END.split(text) for part in _cut(sentence, most_tokens)]
    left = {at: wanted.keys() & terms(part) for at, part in enumerate(parts) if part.strip()}
    worth = dict(wanted)
    chosen: list[int] = []
    room = float(most_tokens)
    while left:
        best = max(left, key=lambda at: sum(worth[term] for term in left[at]))
        room -= estimated_tokens(parts[best])
        if chosen and room < 0:
            break
        chosen.append(best)
        worth.update({term: wanted[term] / 4 for term in left.pop(best)})
    return "".join(parts[at] for at in sorted(chosen))


def _cut(sentence: str, most_tokens: int) -> list[str]:
    if not sentence:
        return []
    count = math.ceil(estimated_tokens(sentence) / most_tokens)
    length = math.ceil(len(sentence) / count)
    return [sentence[start : start + length] for start in range(0, len(sentence), length)]
