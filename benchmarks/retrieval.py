"""Quality, speed and memory of the `default` preset, beside the baseline. It prints a JSON line a result.

uv run python -m benchmarks.retrieval --peer peer/bin/python
"""

import argparse
import dataclasses
import random
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import uvloop

from benchmarks.baseline import Baseline, show
from benchmarks.retrieval_sets import SETS, KnownSet, with_similar_questions
from evaluation.metrics import figures_of
from evaluation.run import run_cases
from evaluation.scratch import filled
from pipelines.components.rerank import is_worth_reranking
from pipelines.engine import Engine
from pipelines.index.knowledge import KnowledgeIndex
from pipelines.index.pieces import pieces_of
from pipelines.loading import load_document
from pipelines.models.local import local_embedder, local_reranker
from pipelines.sources import Sources

MANY = 100_000


def models() -> Sources:
    return Sources(index=KnowledgeIndex(None), embedder=local_embedder(), reranker=local_reranker())


def engine(text: str = "extends: default") -> Engine:
    return Engine(load_document(text, file_name="benchmark"))


async def score(known: KnownSet, data: Path) -> dict[str, float]:
    sample, local = known.read(data, known.scored), models()
    if any(map(is_worth_reranking, sample.entries)):
        await local_reranker().warm_up()
    started = time.perf_counter()
    sources = await filled(local, sample.entries, sample.products)
    index_s = time.perf_counter() - started
    results = await run_cases(engine(), sources, sample.cases)
    figures = figures_of(results) | {"index_s": index_s}
    show(known.name, **figures, peak_rss_mb=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)
    results += await run_cases(engine(), sources, known.for_tuning(data).cases)
    show(f"{known.name}, whole", **figures_of(results))
    for count in (1, 3, 10) if known.is_faq else ():
        fewer = with_similar_questions(sample, count)
        results = await run_cases(engine(), await filled(local, fewer.entries), fewer.cases)
        show(f"{known.name}, {count} similar questions", **figures_of(results))
    return figures


def score_alone(known: KnownSet, data: Path) -> dict[str, float]:
    return uvloop.run(score(known, data))


def compare(known: KnownSet, baseline: Baseline, baseline_queries: int) -> None:
    # A process for each set, so that its peak memory is its own and no cache is warm.
    with ProcessPoolExecutor(1, get_context("spawn")) as alone:
        ours = alone.submit(score_alone, known, baseline.data).result()
    if known.is_own:
        return
    queries = 200 if known.is_faq else baseline_queries
    theirs = baseline.figures(known.folder(baseline.data), queries=queries, rerank=not known.is_faq)
    faster = theirs["p50_ms"] / ours["p50_ms" if known.is_faq else "mean_ms"]
    show(
        f"{known.name}, baseline",
        **theirs,
        times_faster=faster,
        index_times_faster=theirs["index_s"] / ours["index_s"],
    )


async def embedding(baseline: Baseline) -> None:
    """Passages that both models read whole."""
    for known in SETS[2:4]:
        entries = known.read(baseline.data).entries[:400]
        texts = [piece for entry in entries for piece in pieces_of(entry.text, 100)][:1000]
        embedder = local_embedder()
        await embedder.embed_passages(texts[:8])
        started = time.perf_counter()
        await embedder.embed_passages(texts)
        ours, theirs = time.perf_counter() - started, baseline.seconds_to_embed(texts)
        show(f"embedding {known.name}", passages_a_second=len(texts) / ours, times_faster=theirs / ours)


async def many_passages(data: Path) -> None:
    """Real sentences, shuffled into new passages. Their vectors are random, and as slow to search."""
    labelled, rng = SETS[3].read(data), random.Random(0)
    sentences = [sentence for entry in labelled.entries for sentence in entry.text.split(". ")]
    entries = [
        dataclasses.replace(
            labelled.entries[0], id=str(n), title="", text=". ".join(rng.sample(sentences, 3))
        )
        for n in range(MANY)
    ]
    vectors = np.random.default_rng(0).standard_normal((MANY, 1, 384), np.float32) / 384**0.5
    index = KnowledgeIndex(local_embedder().name)
    index.apply(
        entries=entries, vectors={entry.id: rows for entry, rows in zip(entries, vectors, strict=True)}
    )
    sources = dataclasses.replace(models(), index=index)
    figures = figures_of(await run_cases(engine("stages: {rerank: false}"), sources, labelled.cases))
    show(f"{MANY:,} passages", p50_ms=figures["p50_ms"], p95_ms=figures["p95_ms"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    Baseline.add_arguments(parser)
    parts = [*(known.name for known in SETS), "embedding", "many"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--baseline-queries", type=int, default=200, help="for its slow, reranked runs")
    arguments = parser.parse_args()
    baseline = Baseline.of(arguments)
    if "embedding" in arguments.only:
        uvloop.run(embedding(baseline))
    for known in SETS:
        if known.name in arguments.only:
            compare(known, baseline, arguments.baseline_queries)
    if "many" in arguments.only:
        uvloop.run(many_passages(baseline.data))


if __name__ == "__main__":
    main()
