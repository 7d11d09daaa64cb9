"""The ranker that learns from a shop's similar questions.

For each question it solves a kernel ridge regression from the candidates' own questions to their
entries. So it learns which words and shades of meaning tell these very candidates apart, with nothing
to train, store or refit, and at a cost that does not grow with the shop.
"""

import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.linalg.lapack import sposv

from pipelines.entry import Entry
from pipelines.index.knowledge import KnowledgeIndex
from pipelines.index.probe import Probe
from pipelines.index.text import terms
from pipelines.index.units import questions_of
from pipelines.models.embedder import Vectors

_MOST_QUESTIONS = 96
_BUCKETS = 512
_SHARPNESS = 1.8
_SPELLING_WEIGHT = 0.3
_RIDGE = 0.2


def votes(
    index: KnowledgeIndex, probe: Probe | None, query: str, entries: Sequence[Entry]
) -> list[dict[str, float]]:
    """For each FAQ, its `vote` (about 1 if the question is its own) and its nearest `spelling`."""
    own = [_spellings(entry) for entry in entries]
    owners = np.repeat(np.arange(len(entries)), [len(rows) for rows in own])
    spellings = np.concatenate(own)
    spelled = spellings @ _spelling(query)
    vectors = _question_vectors(index, entries, own) if probe else None
    if probe and vectors is not None:
        toward = _SPELLING_WEIGHT * spelled + _bump(probe, vectors @ probe.wordings[0])
    else:
        toward = spelled

    kept = (
        np.argpartition(-toward, _MOST_QUESTIONS)[:_MOST_QUESTIONS] if len(toward) > _MOST_QUESTIONS else ...
    )
    spellings = spellings[kept]
    kernel = spellings @ spellings.T
    if probe and vectors is not None:
        vectors = vectors[kept]
        kernel = _SPELLING_WEIGHT * kernel + _bump(probe, vectors @ vectors.T)
    kernel.flat[:: len(kernel) + 1] += _RIDGE
    _, weights, _ = sposv(kernel, toward[kept])
    summed = np.bincount(owners[kept], weights, minlength=len(entries))
    nearest = np.maximum.reduceat(spelled, np.searchsorted(owners, np.arange(len(entries))))
    return [{"vote": v, "spelling": s} for v, s in zip(summed.tolist(), nearest.tolist(), strict=True)]


def _bump(probe: Probe, cosines: Vectors) -> Vectors:
    return np.exp((cosines - 1) * (_SHARPNESS / (1 - probe.floor)))


def _question_vectors(index: KnowledgeIndex, entries: Sequence[Entry], own: list[Vectors]) -> Vectors | None:
    parts = []
    for entry, spellings in zip(entries, own, strict=True):
        rows = index.vectors.of(entry.id)
        if rows is None or len(rows) < len(spellings):  # not embedded yet, or changed since it was found
            return None
        parts.append(rows[: len(spellings)])
    return np.concatenate(parts)


@lru_cache(maxsize=2_000)
def _spellings(entry: Entry) -> Vectors:
    return np.stack([_spelling(question) for question in questions_of(entry)])


def _spelling(text: str) -> Vectors:
    """The text's letter sequences, hashed into a unit vector, so that a typo still comes close."""
    hashes = np.array([code for term in set(terms(text)) for code in _gram_hashes(term)], np.int64)
    vector = np.bincount(hashes % _BUCKETS, (hashes >> 16 & 1) * 2 - 1, _BUCKETS).astype(np.float32)
    return vector / (np.linalg.norm(vector) or np.float32(1))


@lru_cache(maxsize=20_000)
def _gram_hashes(term: str) -> list[int]:
    padded = f" {term} "
    grams = [padded[at : at + size] for size in (3, 4) for at in range(len(padded) - size + 1)]
    return [zlib.crc32(gram.encode()) for gram in (grams if term.isascii() else [term])]
