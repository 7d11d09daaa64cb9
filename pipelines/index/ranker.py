"""The ranker that learns from a shop's similar questions.

For each question it solves a kernel ridge regression from the candidates' own questions to their
entries. So it learns which words and shades of meaning tell these very candidates apart, with nothing
to train, store or refit, and at a cost that does not grow with the shop.
"""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from weakref import ReferenceType, ref

import numpy as np
from numpy.typing import NDArray

from pipelines.entry import Entry
from pipelines.index.keywords import KeywordIndex
from pipelines.index.knowledge import KnowledgeIndex
from pipelines.index.probe import Probe
from pipelines.index.text import terms
from pipelines.index.units import questions_of
from pipelines.models.embedder import Vectors

_MOST_QUESTIONS = 96
_BUCKETS = 1024
_SHARPNESS = 1.9
_SPELLING_WEIGHT = 0.2
_RIDGE = 0.2


def votes(
    index: KnowledgeIndex, probe: Probe | None, query: str, entries: Sequence[Entry]
) -> list[dict[str, float]]:
    """For each FAQ, its `vote` (near 1 if the question is its own) and its nearest `spelling`."""
    own = [_spellings(ref(index.keywords), index.keywords.revision, entry) for entry in entries]
    sizes = [len(rows) for rows in own]
    spellings = np.concatenate(own)
    spelled = spellings @ _spelled(index.keywords, [query])[0]
    vectors = _question_vectors(index, entries, sizes) if probe else None
    toward = spelled
    if probe and vectors is not None:
        toward = _SPELLING_WEIGHT * spelled + _bump(probe, vectors @ probe.wordings[0])

    kept = np.argsort(-toward)[:_MOST_QUESTIONS] if len(toward) > _MOST_QUESTIONS else slice(None)
    spellings = spellings[kept]
    kernel = spellings @ spellings.T
    if probe and vectors is not None:
        vectors = vectors[kept]
        kernel = _SPELLING_WEIGHT * kernel + _bump(probe, vectors @ vectors.T)
    kernel.flat[:: len(kernel) + 1] += _RIDGE
    owners = np.repeat(np.arange(len(entries)), sizes)[kept]
    summed = np.bincount(owners, np.linalg.solve(kernel, toward[kept]), minlength=len(entries))
    nearest = np.maximum.reduceat(spelled, np.cumsum([0, *sizes[:-1]]))
    return [{"vote": v, "spelling": s} for v, s in zip(summed.tolist(), nearest.tolist(), strict=True)]


def _bump(probe: Probe, cosines: Vectors) -> Vectors:
    return np.exp(np.multiply(cosines - 1, _SHARPNESS / (1 - probe.floor)))


def _question_vectors(index: KnowledgeIndex, entries: Sequence[Entry], sizes: list[int]) -> Vectors | None:
    parts = []
    for entry, size in zip(entries, sizes, strict=True):
        rows = index.vectors.of(entry.id)
        if rows is None or len(rows) < size:  # not embedded yet, or changed since it was found
            return None
        parts.append(rows[:size])
    return np.concatenate(parts)


@lru_cache(maxsize=1_000)
def _spellings(keywords: ReferenceType[KeywordIndex], _revision: int, entry: Entry) -> Vectors:
    """Cached under a weak reference, so that an evicted index can go."""
    alive = keywords()
    assert alive
    return _spelled(alive, questions_of(entry))


def _spelled(keywords: KeywordIndex, texts: Sequence[str]) -> Vectors:
    """Each text's letter sequences, hashed into a unit vector, so that a typo still comes close."""
    termed = [dict.fromkeys(terms(text)) for text in texts]
    rarity = keywords.rarity({term for found in termed for term in found})
    vectors = np.zeros((len(texts), _BUCKETS), np.float32)
    for vector, found in zip(vectors, termed, strict=True):
        for term in filter(rarity.__contains__, found):
            buckets, signs = _grams(term)
            vector[buckets] += signs * (1 + rarity[term])
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return vectors


@lru_cache(maxsize=20_000)
def _grams(term: str) -> tuple[NDArray[np.intp], Vectors]:
    padded = f" {term} "
    grams = [padded[at : at + size] for size in (3, 4) for at in range(len(padded) - size + 1)]
    hashes = np.array([zlib.crc32(gram.encode()) for gram in (grams if term.isascii() else [term])], np.intp)
    return hashes % _BUCKETS, ((hashes >> 16 & 1) * 2 - 1).astype(np.float32)
