"""Fit the answer gate's calibration on the questions that are not kept for scoring.

    uv run python -m benchmarks.calibrate_gate ../shared/data

Run it after any change to retrieval or to the gate's evidence. It takes about a quarter of an hour.
"""

import argparse
import asyncio
import csv
import dataclasses
import json
import math
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.retrieval_sets import SETS, with_similar_questions
from evaluation.cases import Case, LabelledSet
from evaluation.run import run_cases
from evaluation.scratch import filled
from pipelines.engine import Engine
from pipelines.entry import Entry
from pipelines.index.knowledge import KnowledgeIndex
from pipelines.loading import load_document
from pipelines.models.local import local_embedder, local_reranker
from pipelines.sources import Sources

ROOT = Path(__file__).parents[1]
MOST_CASES = 400
MOST_RERANKED = 150
# Unanswerable questions weigh as much as answerable ones, whatever a set's own mix. But a shop that has
# taught similar questions has covered more of what is asked, so there the odds start this much better.
TAUGHT_ODDS = 1.7
Sample = tuple[dict[str, float], bool, float]  # the measures, whether the hit was right, a weight


def only(labelled: LabelledSet, kept: Sequence[Entry]) -> LabelledSet:
    """Questions about the other entries become unanswerable."""
    ids = {entry.id for entry in kept}
    cases = [
        dataclasses.replace(case, gains={key: gain for key, gain in case.gains.items() if key in ids})
        for case in labelled.cases
    ]
    return dataclasses.replace(labelled, entries=kept, cases=cases)


def demo_faqs(language: str) -> LabelledSet:
    """The demo shop's FAQs, each asked by its first similar question, which is left out of it."""
    with (ROOT / f"config/demo/knowledge/faq.{language}.csv").open(encoding="utf-8-sig") as lines:
        rows = [(question, answer, similar.split("|")) for question, answer, similar, _ in csv.reader(lines)][
            1:
        ]
    entries = [
        Entry(id=title, title=title, text=text, similar_questions=tuple(rest[1:]))
        for title, text, rest in rows
    ]
    cases = [Case(title, rest[0], gains={title: 1}) for title, _, rest in rows]
    return LabelledSet(f"demo-{language}", entries, [], cases)


def training_sets(public_data: Path, rng: random.Random) -> Iterator[tuple[LabelledSet, float]]:
    """Each set with its weight. Real shoppers' questions count most."""
    for known in SETS:
        labelled = known.for_tuning(public_data)
        products = {product.id for product in labelled.products}
        cases = [case for case in labelled.cases if not products.intersection(case.gains)]
        labelled = dataclasses.replace(labelled, products=[], cases=cases)
        entries = list(labelled.entries)
        if all(case.gains for case in cases):
            labelled, weight = only(labelled, rng.sample(entries, len(entries) * 3 // 4)), 0.3
        else:
            weight = 1.0
        yield labelled, weight * (2 if known.is_faq else 1)
        if known.is_faq:
            yield from ((with_similar_questions(labelled, count), weight / 2) for count in (1, 3))
        # New shops start with a handful of entries.
        asked_about = [entry for entry in entries if any(entry.id in case.gains for case in cases)]
        for size in (1, 3, 6, 12):
            yield only(labelled, rng.sample(asked_about, size)), weight / 16
    for language in ("zh", "en"):
        demo = demo_faqs(language)
        for _ in range(3):
            yield only(demo, rng.sample(list(demo.entries), len(demo.entries) * 2 // 3)), 0.15


async def samples_of(public_data: Path) -> dict[str, list[Sample]]:
    rng = random.Random(0)
    models = Sources(index=KnowledgeIndex(None), embedder=local_embedder(), reranker=local_reranker())
    samples: dict[str, list[Sample]] = defaultdict(list)
    for labelled, weight in training_sets(public_data, rng):
        sources = await filled(models, labelled.entries)
        answerable = [case for case in labelled.cases if case.gains]
        others = [case for case in labelled.cases if not case.gains]
        for dense in (True, False):
            for rerank in (False, {"when": "always", "candidates": 2}):
                stages = {"dense": dense, "rerank": rerank, "review": False}
                engine = Engine(load_document(json.dumps({"stages": stages}), file_name="calibration"))
                for cases in (answerable, others[: 2 * len(answerable) + 10]):
                    cases = cases[: MOST_RERANKED if rerank else MOST_CASES]
                    for result in await run_cases(engine, sources, cases):
                        gate = next(line for line in result.reply.trace if line["stage"] == "answer_gate")
                        if "evidence" in gate:
                            first = next(key for key in result.ranking if key not in gate.get("differs", ()))
                            sample = gate["evidence"], first in result.case.gains, weight / len(cases)
                            samples[gate["situation"]].append(sample)
    return samples


def fitted(samples: Sequence[Sample]) -> dict[str, float]:
    """Logistic regression in which no evidence for an entry may count against it."""
    names = list(samples[0][0])
    measures = np.array([[*(row[name] for name in names), 1.0] for row, _, _ in samples])
    right = np.array([is_right for _, is_right, _ in samples], float)
    weights = np.array([weight for _, _, weight in samples])
    weights /= weights.sum()
    penalty = 2e-3 * measures.var(axis=0)

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        logits = measures @ coefficients
        value = weights @ (np.logaddexp(0, logits) - right * logits) + penalty @ coefficients**2
        return value, measures.T @ (weights * (expit(logits) - right)) + 2 * penalty * coefficients

    bounds = [(None, None) if name in ("length", "bias") else (0, None) for name in [*names, "bias"]]
    found = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    return dict(zip([*names, "bias"], found.round(3).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit the answer gate's calibration.")
    parser.add_argument("public_data", type=Path)
    samples = asyncio.run(samples_of(parser.parse_args().public_data))
    calibration = {situation: fitted(samples[situation]) for situation in sorted(samples)}
    for situation, coefficients in calibration.items():
        if situation.startswith("taught"):
            coefficients["bias"] = round(coefficients["bias"] + math.log(TAUGHT_ODDS), 3)
    lines = [f"  {json.dumps(name)}: {json.dumps(values)}" for name, values in calibration.items()]
    (ROOT / "pipelines/judging/calibration.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
