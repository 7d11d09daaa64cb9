"""From results to figures."""

import math
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

import numpy as np

from evaluation.run import Result


def ndcg(ranking: Sequence[str], gains: Mapping[str, int], depth: int = 10) -> float:
    def discounted(values: Iterable[int]) -> float:
        return sum(value / math.log2(rank + 2) for rank, value in zip(range(depth), values, strict=False))

    return discounted(gains.get(key, 0) for key in ranking) / discounted(sorted(gains.values(), reverse=True))


def auroc(positives: Sequence[float], negatives: Sequence[float]) -> float:
    """The chance that a positive scores above a negative; a tie counts half."""
    ordered = np.sort(negatives)
    below = np.searchsorted(ordered, positives, "left") + np.searchsorted(ordered, positives, "right")
    return float(below.mean() / (2 * len(ordered)))


def figures_of(results: Sequence[Result]) -> dict[str, float]:
    """Times are of the answerable cases only."""
    answerable = [result for result in results if result.case.gains]
    unanswerable = [result for result in results if not result.case.gains]
    times = [result.ms for result in answerable]
    figures = {
        "queries": len(answerable),
        "ndcg@10": fmean(ndcg(result.ranking, result.case.gains) for result in answerable),
        "hit@1": fmean(any(key in r.case.gains for key in r.ranking[:1]) for r in answerable),
        "answered_rightly": fmean(result.answered_rightly for result in answerable),
        "answered_wrongly": fmean(result.answered and not result.answered_rightly for result in answerable),
        "p50_ms": float(np.median(times)),
        "p95_ms": float(np.percentile(times, 95)),
        "mean_ms": fmean(times),
        "reranked": fmean(any(line.get("scored") for line in r.reply.trace) for r in answerable),
    }
    if unanswerable:
        confidences = [[result.reply.confidence for result in group] for group in (answerable, unanswerable)]
        figures["abstain_auroc"] = auroc(*confidences)
        figures["unanswerable_answered"] = fmean(result.answered for result in unanswerable)
    return figures
