"""The texts of an entry that are embedded, each on its own."""

import hashlib
from collections.abc import Sequence

import numpy as np

from pipelines.entry import Entry
from pipelines.index.pieces import pieces_of
from pipelines.models.embedder import Embedder, Vectors

# Raise this when the units change, so that stored vectors are made again.
_UNITS_VERSION = 1
_PIECE_TOKENS = 160


def questions_of(entry: Entry) -> list[str]:
    if entry.kind != "faq":
        return []
    return list(dict.fromkeys([entry.title, *entry.similar_questions]))


def passages_of(entry: Entry, window: int = 512) -> list[str]:
    if entry.kind == "faq" and not entry.text:
        return []
    pieces = pieces_of(entry.text, min(_PIECE_TOKENS, window * 7 // 8))
    return [f"{entry.title}\n{piece}".strip() for piece in pieces]


def units_of(entry: Entry, window: int) -> list[str]:
    return questions_of(entry) + passages_of(entry, window)


def content_key(entry: Entry) -> str:
    content = (str(_UNITS_VERSION), entry.kind, entry.title, entry.text, *entry.similar_questions)
    return hashlib.blake2b("\0".join(content).encode(), digest_size=16).hexdigest()


async def embed_entries(embedder: Embedder, entries: Sequence[Entry]) -> list[Vectors]:
    """A matrix for each entry, with a row for each of its units."""
    if not entries:
        return []
    units = [units_of(entry, embedder.window) for entry in entries]
    vectors = await embedder.embed_passages([unit for texts in units for unit in texts])
    return np.split(vectors, np.cumsum([len(texts) for texts in units])[:-1])
