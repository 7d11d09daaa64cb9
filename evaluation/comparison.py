"""Whether one pipeline is worse than another on the same cases, or differs only by chance."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from evaluation.metrics import Score
from pipelines.errors import ReplydeskError

# The metrics that can fail a gate, and which way is better.
GATED = {"hit@1": 1, "ndcg@10": 1, "answered_rightly": 1, "answered_wrongly": -1, "unanswerable_answered": -1}
_FALSE_ALARMS = 0.04  # for all of them together
_DRAWS = 4000
# A handful of cases can prove nothing, but one in five lost and none won is no noise either.
_PLAIN_LOSS = 0.2


class Difference(BaseModel):
    metric: str
    before: float
    after: float
    low: float  # the 95% interval of after - before
    high: float
    verdict: str  # "better", "worse" or "noise"


class Changed(BaseModel):
    question: str
    before: str
    after: str


class Comparison(BaseModel):
    cases: int
    differences: list[Difference]
    better: list[Changed]
    worse: list[Changed]

    @property
    def regressions(self) -> list[Difference]:
        return [each for each in self.differences if each.verdict == "worse"]

    def improves(self, metric: str) -> bool:
        return any((each.metric, each.verdict) == (metric, "better") for each in self.differences)


def compare(before: Sequence[Score], after: Sequence[Score]) -> Comparison:
    """On the cases that both have."""
    earlier = {(score.key, score.question): score for score in before}
    pairs = [(earlier[new.key, new.question], new) for new in after if (new.key, new.question) in earlier]
    metrics = [name for name in GATED if any(name in old.values and name in new.values for old, new in pairs)]
    if not metrics:
        raise ReplydeskError("The two results have no case in common, so they cannot be compared.")
    # By case, metric and side; NaN where a metric does not apply.
    values = np.array(
        [[[side.values.get(name, np.nan) for side in pair] for name in metrics] for pair in pairs]
    )
    changes = values[..., 1] - values[..., 0]
    gains = np.nan_to_num(changes) * [GATED[name] for name in metrics]
    rng, differences = np.random.default_rng(0), []
    chances = {"worse": _chances(-gains, rng), "better": _chances(gains, rng)}
    for place, name in enumerate(metrics):
        applies = ~np.isnan(changes[:, place])
        gain, (old, new) = gains[:, place], values[applies, place].mean(axis=0)
        is_plain_loss = gain.max() <= 0 and -gain.sum() >= _PLAIN_LOSS * len(pairs)
        shown = (word for word, chance in chances.items() if chance[place] <= _FALSE_ALARMS)
        low, high = _interval(changes[applies, place], rng)
        verdict = "worse" if is_plain_loss else next(shown, "noise")
        differences.append(
            Difference(metric=name, before=old, after=new, low=low, high=high, verdict=verdict)
        )
    # A slip far down the ranking changes nothing for a shopper.
    felt = gains[:, [name != "ndcg@10" for name in metrics]].sum(axis=1)
    changed = [Changed(question=new.question, before=old.answer, after=new.answer) for old, new in pairs]
    return Comparison(
        cases=len(pairs),
        differences=differences,
        better=[changed[place] for place in np.argsort(-felt, kind="stable") if felt[place] > 0],
        worse=[changed[place] for place in np.argsort(felt, kind="stable") if felt[place] < 0],
    )


def _chances(gains: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.float64]:
    """For each metric, how often swapping the two sides at random gives any metric so large a gain."""
    moved = gains[gains.any(axis=1)]
    scaled = moved / np.maximum(np.linalg.norm(moved, axis=0), 1e-9)
    signs = rng.integers(0, 2, (_DRAWS, len(moved)), np.int8) * 2 - 1
    by_chance = (signs @ scaled.astype(np.float32)).max(axis=1)
    chances: NDArray[np.float64] = (by_chance[:, None] >= scaled.sum(axis=0) - 1e-4).mean(axis=0)
    return chances


def _interval(changes: NDArray[np.float64], rng: np.random.Generator) -> tuple[float, float]:
    """By the paired bootstrap."""
    distinct, counts = np.unique(changes, return_counts=True)
    means = rng.multinomial(len(changes), counts / len(changes), _DRAWS) @ distinct / len(changes)
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)
