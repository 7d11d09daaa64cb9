"""Whether the evaluation loop does what it promises: gaps, tuning, speed and the gate.

uv run python -m benchmarks.evaluating
"""

import argparse
import dataclasses
import json
import random
import time
from collections import Counter
from pathlib import Path

import uvloop

from benchmarks.baseline import show
from benchmarks.retrieval import engine, models
from benchmarks.retrieval_sets import SETS, with_similar_questions
from evaluation.comparison import compare
from evaluation.folds import Fold
from evaluation.gaps import clusters
from evaluation.metrics import Score, figures_of, score_of
from evaluation.plots import plot
from evaluation.remembering import remembering
from evaluation.run import run_cases
from evaluation.scratch import filled
from evaluation.tuning import Changes, tune
from pipelines.engine import Engine
from pipelines.index.probe import unrelated_cosine
from pipelines.models.local import local_reranker

CURVE = Path(__file__).parents[1] / "docs/images/gaps.svg"
REVIEWED = range(0, 51, 5)
WORSE = {
    "keywords only": {("dense", "enabled"): False},
    "no vote, and ranks fused": {("fusion", "method"): "rrf", ("fusion", "weights"): {"keyword": 5}},
    "threshold 0.8": {("answer_gate", "threshold"): 0.8},
}


async def engine_with(changes: Changes) -> Engine:
    stages: dict[str, dict[str, object]] = {}
    for (stage, name), value in changes.items():
        stages.setdefault(stage, {})[name] = value
    return engine(json.dumps({"stages": stages}))


async def gaps(data: Path) -> None:
    """The reviewer gives each group to the entry that most of it is about, and unticks the rest."""
    curves = {}
    for known in SETS[:2]:
        start, local = with_similar_questions(known.read(data), 0), remembering(models())
        cases = random.Random(1).sample(list(start.cases), len(start.cases))
        traffic, held_out = cases[::2], [case for case in cases[1::2] if case.gains]
        results = await run_cases(engine(), await filled(local, start.entries), traffic)
        missed = [r.case for r in results if not r.answered_rightly]  # unanswered, or rated down
        questions = [case.question for case in missed]
        groups = clusters(
            questions, await local.embedder.embed_passages(questions), await unrelated_cosine(local.embedder)
        )
        taught, wrong = {entry.id: [] for entry in start.entries}, []
        for count, group in enumerate([[], *sorted(groups, key=len, reverse=True)[: REVIEWED[-1]]]):
            for entry_id, _ in Counter(key for place in group for key in missed[place].gains).most_common(1):
                taught[entry_id] += [questions[place] for place in group if entry_id in missed[place].gains]
            if count in REVIEWED:
                entries = [
                    dataclasses.replace(e, similar_questions=tuple(taught[e.id])) for e in start.entries
                ]
                wrong.append(
                    1 - figures_of(await run_cases(engine(), await filled(local, entries), held_out))["hit@1"]
                )
        show(
            f"gaps, {known.name}",
            groups=len(groups),
            wrong_before=wrong[0],
            wrong_after=wrong[-1],
            cut=1 - wrong[-1] / wrong[0],
        )
        curves[known.name] = [round(share, 3) for share in wrong]
    CURVE.write_text(plot([str(count) for count in REVIEWED], curves), encoding="utf-8")


async def tuning(data: Path) -> None:
    """Tuned on up to 1,000 cases, and scored on the sample that it never saw."""
    await local_reranker().warm_up()
    for known in SETS[:5]:
        sample, rest = known.read(data, known.scored), known.for_tuning(data)
        sources = await filled(models(), sample.entries)
        cases = random.Random(0).sample(list(rest.cases), min(1000, len(rest.cases)))
        started = time.perf_counter()
        tuned = await tune(engine_with, [Fold(sources, cases)])
        seconds, verdicts = time.perf_counter() - started, {}
        if tuned.changes:
            runs = [
                await run_cases(await engine_with(each), sources, sample.cases)
                for each in ({}, tuned.changes)
            ]
            differences = compare(*(list(map(score_of, run)) for run in runs)).differences
            verdicts = {
                each.metric: f"{each.after - each.before:+.3f} {each.verdict}" for each in differences
            }
        show(f"tune, {known.name}", cases=len(cases), seconds=seconds, changes=str(tuned.changes), **verdicts)


async def speed(data: Path) -> None:
    faqs = SETS[1].read(data)
    sources, started = await filled(models(), faqs.entries), time.perf_counter()
    figures_of(await run_cases(engine(), sources, faqs.cases))
    show("evaluating", cases=len(faqs.cases), seconds=time.perf_counter() - started)


async def gate(data: Path) -> None:
    """Equally good pipelines: each side puts each case to one of eight jittered ones, drawn at random."""
    rng = random.Random(0)
    for known in SETS[:2]:
        faqs = known.read(data, known.scored)
        sources = await filled(remembering(models()), faqs.entries)

        async def scores(changes: Changes) -> list[Score]:
            return list(map(score_of, await run_cases(await engine_with(changes), sources, faqs.cases)))  # noqa: B023

        jittered = [
            await scores(
                {
                    ("fusion", "weights"): {"keyword": rng.uniform(0.3, 2)},
                    ("answer_gate", "threshold"): rng.uniform(0.42, 0.48),
                }
            )
            for _ in range(8)
        ]
        by_case = list(zip(*jittered, strict=True))
        mixed = [
            compare(*([rng.choice(case) for case in by_case] for _ in "ab")).regressions for _ in range(1000)
        ]
        whole = [
            compare(one, other).regressions for one in jittered for other in jittered if one is not other
        ]
        default = await scores({})
        failed = {
            name: bool(compare(default, await scores(changes)).regressions) for name, changes in WORSE.items()
        }
        alarms = {
            "false_alarms": sum(map(bool, mixed)) / len(mixed),
            "between_whole_ones": sum(map(bool, whole)) / len(whole),
        }
        show(f"gate, {known.name}", **alarms, **failed)


PARTS = {part.__name__: part for part in (speed, gaps, gate, tuning)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    for name in arguments.only:
        uvloop.run(PARTS[name](arguments.data))
