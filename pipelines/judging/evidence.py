"""What speaks for the first hit, measured in ways that mean the same for every question."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from pipelines.entry import Entry
from pipelines.hits import Hit
from pipelines.index.knowledge import terms_of
from pipelines.turn import Turn

# The lead over the runner-up past which more says little, for each measure.
_CLEAR_LEADS = {"similarity": 0.15, "keywords": 0.5, "vote": 0.3, "rerank": 4.0}
_LARGEST_LOGIT = 8.0
_RIVALS = 4


@dataclass(frozen=True, slots=True)
class Evidence:
    situation: str  # such as "faq+vectors+rerank": each has a calibration of its own
    measures: dict[str, float]


def evidence_for(turn: Turn, query: str, hits: Sequence[Hit]) -> Evidence:
    first, known = hits[0], hits[0].evidence
    rivals = [hit for hit in hits[1:] if not _is_same_answer(hit.entry, first.entry)][:_RIVALS]
    weights = [turn.sources.index.weights(wording) for wording in turn.wordings or [query]]
    measures = {
        "coverage": max(coverage(each, first.entry) for each in weights),
        "length": math.log1p(min(len(weights[0]), 30)),
    }
    situation: list[str] = [first.entry.kind]
    leads = ["keywords"]
    if first.entry.kind == "faq" and "vote" in known and len(first.entry.similar_questions) >= 2:
        situation, leads = ["taught"], ["keywords", "vote"]
        measures |= {"vote": known["vote"], "spelling": known["spelling"]}
    if "similarity" in known:
        situation.append("vectors")
        leads.append("similarity")
        measures |= {"similarity": known["similarity"], "centre": known["centre"]}
    if "rerank" in known:
        situation.append("rerank")
        leads.append("rerank")
        measures["rerank"] = max(-_LARGEST_LOGIT, min(known["rerank"], _LARGEST_LOGIT))
    for name in leads:
        measures[f"{name} lead"] = _lead(name, first, rivals)
    return Evidence("+".join(situation), measures)


def _is_same_answer(one: Entry, other: Entry) -> bool:
    return bool(one.text) and one.text == other.text


def _lead(name: str, first: Hit, rivals: Sequence[Hit]) -> float:
    """From -1 to 1. With no rival to measure against, it is that of a fair lead."""
    if name not in first.evidence:
        return 0.0
    others = [hit.evidence[name] for hit in rivals if name in hit.evidence]
    if name == "keywords":
        others.append(0.0)
    return math.tanh((first.evidence[name] - max(others)) / _CLEAR_LEADS[name]) if others else 0.6


def coverage(weights: dict[str, float], entry: Entry) -> float:
    held = _term_set(entry)
    return sum(weight for term, weight in weights.items() if term in held) / (sum(weights.values()) or 1)


@lru_cache(maxsize=500)
def _term_set(entry: Entry) -> frozenset[str]:
    return frozenset(terms_of(entry))
