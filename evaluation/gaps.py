"""Grouping the questions that went wrong, so that one look mends many."""

import re
import zlib
from collections.abc import Sequence

import numpy as np

from pipelines.index.text import terms
from pipelines.models.embedder import Vectors

_SAME_SUBJECT = 0.42  # the least mean likeness within a group
_WORDS_SHARE = 0.25
_BUCKETS = 2048

_PRIVATE = {
    "[email]": r"[\w.+-]{1,64}@[A-Za-z\d-]{1,63}(?:\.[A-Za-z\d-]{1,63}){1,5}",
    "[address]": r"(?:[\u4e00-\u9fff]{2,3}?(?:省|自治区))?(?:[\u4e00-\u9fff]{2,3}?[市区县镇]){0,3}"
    r"[\u4e00-\u9fff]{1,4}?(?:路|街|大道|巷|弄|村|小区|花园|大厦|公寓|苑)"
    r"(?:[ \-]?[\d一二三四五六七八九十A-Z]{1,5} ?(?:号楼?|[弄栋幢座室层楼组]|单元)){1,5}\d{0,4}"
    r"|(?i:\b(?:(?:flat|apt|unit|room)\.? \w{1,5},? )?\d{1,5}[a-z]?,? (?:[a-z']{2,15} ){1,3}"
    r"(?:street|st|road|rd|avenue|ave|lane|ln|drive|boulevard|blvd|court|terrace|square)\b)"
    r"|\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b",
    "[phone]": r"(?<![A-Za-z\d#])(?:\+\d{1,3}[ -]?)?(?:1[3-9]\d[ -]?\d{4}[ -]?\d{4}"
    r"|\(?\d{2,5}\)?(?:[ -]\d{3,5}){2,3}|\d{3,5}[ -]\d{5,8})(?!\d)",
    "[number]": r"#\d{3,}|[A-Za-z]{0,6}-?\d{6,}[A-Za-z\d-]*"
    r"|(?i:(?<=order )|(?<=order no\. )|(?<=订单)|(?<=单号))[:：]? ?[A-Z-]{0,6}\d{4,}",
}
_PRIVATE_PATTERNS = {mark: re.compile(pattern) for mark, pattern in _PRIVATE.items()}


def masked(text: str) -> str:
    """Without what looks like a phone number, an address or an order number. A person checks the rest."""
    for mark, pattern in _PRIVATE_PATTERNS.items():
        text = pattern.sub(mark, text)
    return text


def clusters(questions: Sequence[str], vectors: Vectors | None, floor: float = 0.0) -> list[list[int]]:
    """Groups of places in `questions`, each with its most typical one first.

    `floor` is the cosine of unrelated texts. Without vectors, shared words alone decide.
    """
    # Slow to import, and the server should start without.
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    if len(questions) < 2:
        return [[0]] * len(questions)
    likeness = _shared_words(questions)
    if vectors is not None:
        likeness = _WORDS_SHARE * likeness + (1 - _WORDS_SHARE) * (vectors @ vectors.T - floor) / (1 - floor)
    tree = linkage(squareform(np.clip(1 - likeness, 0, None), checks=False), "average")
    labels = fcluster(tree, 1 - _SAME_SUBJECT, "distance")
    groups = (np.flatnonzero(labels == label) for label in np.unique(labels))
    return [
        group[np.argsort(-likeness[np.ix_(group, group)].sum(axis=1), kind="stable")].tolist()
        for group in groups
    ]


def _shared_words(questions: Sequence[str]) -> Vectors:
    held = np.zeros((len(questions), _BUCKETS), np.float32)
    for row, question in zip(held, questions, strict=True):
        row[[zlib.crc32(term.encode()) % _BUCKETS for term in terms(question)]] = 1
    held *= np.log(1 + len(held) / (1 + held.sum(axis=0)))
    held /= np.maximum(np.linalg.norm(held, axis=1, keepdims=True), 1e-9)
    return held @ held.T
