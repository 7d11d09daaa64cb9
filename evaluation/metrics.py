"""From results to figures."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, median

import numpy as np
from pydantic import BaseModel

from evaluation.run import Result

_DEPTH = 10


class Score(BaseModel):
    """One case's result, as it is saved and compared."""

    key: str
    question: str
    answer: str
    values: dict[str, float]  # by metric; a case has only those that apply to it

    @property
    def is_miss(self) -> bool:
        return bool(self.values.get("unanswerable_answered")) or self.values.get("answered_rightly") == 0


def ndcg(ranking: Sequence[str], gains: Mapping[str, int]) -> float:
    def discounted(values: Iterable[int]) -> float:
        return sum(value / math.log2(rank + 2) for rank, value in zip(range(_DEPTH), values, strict=False))

    return discounted(gains.get(key, 0) for key in ranking) / discounted(sorted(gains.values(), reverse=True))


def ranking_values(ranking: Sequence[str], gains: Mapping[str, int]) -> dict[str, float]:
    ranks = [rank for rank, key in enumerate(ranking[:_DEPTH], 1) if key in gains]
    return {
        "hit@1": float(1 in ranks),
        "ndcg@10": ndcg(ranking, gains),
        "recall@10": len(ranks) / len(gains),
        "mrr@10": 1 / ranks[0] if ranks else 0.0,
    }


def auroc(positives: Sequence[float], negatives: Sequence[float]) -> float:
    """The chance that a positive scores above a negative; a tie counts half."""
    ordered = np.sort(negatives)
    below = np.searchsorted(ordered, positives, "left") + np.searchsorted(ordered, positives, "right")
    return float(below.mean() / (2 * len(ordered)))


def score_of(result: Result) -> Score:
    case = result.case
    values = ranking_values(result.ranking, case.gains) if case.gains else {}
    if case.is_answerable:
        values["answered_rightly"] = float(result.answered_rightly)
        values["answered_wrongly"] = float(result.answered and not result.answered_rightly)
        values["abstained"] = float(not result.answered)
    else:
        values["unanswerable_answered"] = float(result.answered)
    # A BEIR set may number its two kinds of query alike.
    key = case.id if case.is_answerable else f"unanswerable {case.id}"
    return Score(key=key, question=case.question, answer=result.reply.text[:300], values=values)


def means_of(scores: Iterable[Score]) -> dict[str, float]:
    values: dict[str, list[float]] = defaultdict(list)
    for score in scores:
        for name, value in score.values.items():
            values[name].append(value)
    return {name: fmean(each) for name, each in values.items()}


def figures_of(results: Sequence[Result]) -> dict[str, float]:
    """Times are of the answerable cases, if there are any."""
    answerable = [result for result in results if result.case.is_answerable]
    unanswerable = [result for result in results if not result.case.is_answerable]
    timed = answerable or results
    times = [result.ms for result in timed]
    tokens: Counter[str] = Counter()
    for line in (line for result in results for line in result.reply.trace):
        tokens.update({f"{kind}_tokens": count for kind, count in line.get("tokens", {}).items()})
    figures = {
        "queries": len(answerable),
        **means_of(map(score_of, results)),
        "p50_ms": median(times),
        "p95_ms": float(np.percentile(times, 95)),
        "mean_ms": fmean(times),
        "reranked": fmean(any(line.get("scored") for line in r.reply.trace) for r in timed),
        **tokens,
    }
    if answerable and unanswerable:
        confidences = [[result.reply.confidence for result in group] for group in (answerable, unanswerable)]
        figures["abstain_auroc"] = auroc(*confidences)
    return figures


def stage_times(results: Sequence[Result]) -> dict[str, float]:
    """Each stage's mean, in milliseconds."""
    times: dict[str, list[float]] = defaultdict(list)
    for line in (line for result in results for line in result.reply.trace):
        times[line["stage"]].append(line["ms"])
    return {stage: round(fmean(each), 3) for stage, each in times.items()}
