"""Searching for settings that answer more questions rightly, within limits on wrong answers and on time.

Half of the cases choose the settings, one at a time. The other half decide whether the gain is real.
"""

import dataclasses
import random
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from evaluation.comparison import Comparison, compare
from evaluation.folds import Fold
from evaluation.metrics import score_of
from evaluation.remembering import remembering
from evaluation.run import Result, run_cases
from pipelines.engine import Engine
from pipelines.errors import ReplydeskError

# By stage and parameter. The parameter "enabled" is the stage's switch.
Changes = dict[tuple[str, str], Any]
EngineWith = Callable[[Changes], Awaitable[Engine]]

THRESHOLD = ("answer_gate", "threshold")
FEWEST_CASES = 20
_THRESHOLDS = [round(0.05 * step, 2) for step in range(4, 20)]
_MOST_SEARCHED = 600
_TIMED = 12
_SEARCH_SECONDS = 75
_CHOICES: list[Changes] = [
    *({("fusion", "weights"): {"keyword": weight}} for weight in (0.5, 2)),
    {("fusion", "learn"): False},
    {("fusion", "method"): "rrf"},
    {("fusion", "method"): "score"},
    {("rerank", "enabled"): False},
    {("rerank", "enabled"): True},
    {("rerank", "weight"): 0.6},
    {("rerank", "when"): "always", ("rerank", "candidates"): 3},
    *({("dense", "context_weight"): weight, ("keyword", "context_weight"): weight} for weight in (0.1, 0.6)),
    {("hyde", "enabled"): True},
    {("multi_query", "enabled"): True},
]


@dataclass(frozen=True)
class Tuned:
    changes: Changes  # none if the best that was found is within noise
    best: Changes
    comparison: Comparison  # of `best`, on the cases that it was not chosen on
    max_wrong: float
    max_ms: float
    tried: int


async def tune(
    engine_with: EngineWith,
    folds: Sequence[Fold],
    *,
    max_wrong: float | None = None,
    max_ms: float | None = None,
) -> Tuned:
    """Left out, the limits are today's share of wrong answers, and twice today's p95 or else 100 ms."""
    if sum(len(fold.cases) for fold in folds) < FEWEST_CASES:
        raise ReplydeskError(f"Tuning needs at least {FEWEST_CASES} test cases or similar questions.")
    stop_at, base = time.monotonic() + _SEARCH_SECONDS, await engine_with({})
    if "answer_gate" not in (stages := base.document.stages):
        raise ReplydeskError("Tuning needs the stage answer_gate on.")
    searched, held_out = _halves(folds)
    today = await _run(base, searched)
    max_ms = max_ms or max(100, 2 * await _p95(base, folds[0]))
    cap = _wrong_share(today) if max_wrong is None else max_wrong
    # With no question that has no answer, nothing would speak against answering all.
    lowest = (
        0 if any(not result.case.is_answerable for result in today) else stages["answer_gate"]["threshold"]
    )
    thresholds = sorted(
        {each for each in (*_THRESHOLDS, stages["answer_gate"]["threshold"]) if each >= lowest}
    )

    async def merit(changes: Changes) -> tuple[tuple[float, float], float]:
        # One run that answers all it may stands for every threshold. A model's wording changes no outcome.
        unchecked = {THRESHOLD: 0, ("web_search", "enabled"): False, ("generate", "enabled"): False}
        return _best_threshold(await _run(await engine_with(changes | unchecked), searched), thresholds, cap)

    best: Changes = {}
    tried, has_history = 1, any(result.case.history for result in today)
    is_too_slow = await _p95(base, folds[0]) > max_ms
    most, threshold = await merit(best)
    for choice in _CHOICES:
        if time.monotonic() > stop_at or not _applies(choice, stages, folds[0], has_history):
            continue
        tried += 1
        if await _p95(await engine_with(best | choice), folds[0]) <= max_ms:
            found, at = await merit(best | choice)
            if found > most or is_too_slow:
                best, most, threshold, is_too_slow = best | choice, found, at, False
    if threshold != stages["answer_gate"]["threshold"]:
        best[THRESHOLD] = threshold
    before, after = await _run(base, held_out), await _run(await engine_with(best), held_out)
    comparison = compare(list(map(score_of, before)), list(map(score_of, after)))
    # Keeping to a limit that today's pipeline breaks is a gain too, whatever else it costs.
    is_fewer_wrong = comparison.improves("answered_wrongly") or comparison.improves("unanswerable_answered")
    meets_a_limit = (_wrong_share(today) > cap and is_fewer_wrong) or await _p95(base, folds[0]) > max_ms
    is_gain = comparison.improves("answered_rightly") and (
        max_wrong is not None or not comparison.regressions
    )
    is_gain = is_gain and not any(each.metric in ("hit@1", "ndcg@10") for each in comparison.regressions)
    return Tuned(best if is_gain or meets_a_limit else {}, best, comparison, cap, max_ms, tried)


def _applies(choice: Changes, stages: dict[str, dict[str, Any]], fold: Fold, has_history: bool) -> bool:
    (stage, name), value = next(iter(choice.items()))
    if name == "enabled":
        return value != (stage in stages) and bool(
            fold.sources.reranker if stage == "rerank" else fold.sources.chat
        )
    is_idle = (name == "context_weight" and not has_history) or (
        stage == "rerank" and not fold.sources.reranker
    )
    return all(each in stages for each, _ in choice) and stages[stage][name] != value and not is_idle


def _halves(folds: Sequence[Fold]) -> tuple[list[Fold], list[Fold]]:
    searched, held_out = [], []
    for fold in folds:
        cases, sources = random.Random(0).sample(list(fold.cases), len(fold.cases)), remembering(fold.sources)
        count = min(len(cases) // 2, _MOST_SEARCHED // len(folds))
        searched.append(Fold(sources, cases[:count]))
        held_out.append(Fold(sources, cases[count:]))
    return searched, held_out


async def _run(engine: Engine, folds: Sequence[Fold]) -> list[Result]:
    return [result for fold in folds for result in await run_cases(engine, fold.sources, fold.cases)]


async def _p95(engine: Engine, fold: Fold) -> float:
    results = await _run(engine, [dataclasses.replace(fold, cases=fold.cases[:_TIMED])])
    return float(np.percentile([result.ms for result in results], 95))


def _wrong_share(results: Sequence[Result]) -> float:
    return fmean(result.answered and not result.answered_rightly for result in results)


def _best_threshold(
    results: Sequence[Result], thresholds: Sequence[float], cap: float
) -> tuple[tuple[float, float], float]:
    """Its merit, which is first how near it keeps to the cap and then the share answered rightly."""

    def merit(threshold: float) -> tuple[float, float]:
        sent = [r.answered_rightly for r in results if r.answered and r.reply.confidence >= threshold]
        return min(cap - (len(sent) - sum(sent)) / len(results) + 1e-9, 0), sum(sent) / len(results)

    return max((merit(threshold), threshold) for threshold in thresholds)
