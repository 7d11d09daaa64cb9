"""`replydesk eval`."""

import json
import sys
import time
from pathlib import Path
from typing import TextIO

import click

from evaluation.beir import read_beir
from evaluation.cases import LabelledSet
from evaluation.metrics import figures_of
from evaluation.run import run_cases
from evaluation.scratch import filled
from im_service.assistant.service import Assistant
from im_service.assistant.setups import Setup
from im_service.cli.asking import pipeline_option, setup_of
from im_service.cli.plumbing import Command, Invocation
from pipelines.components.rerank import is_worth_reranking
from pipelines.errors import ModelUnavailableError
from pipelines.index.knowledge import KnowledgeIndex
from pipelines.models.local import local_reranker
from pipelines.sources import Sources


@click.command("eval", cls=Command)
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--faq", is_flag=True, help="Each line of a document's text is a similar question.")
@pipeline_option
@click.option("--queries", type=click.IntRange(1), help="Score a seeded sample of this size [all].")
@click.option(
    "--run-out", type=click.File("w", "utf-8", lazy=False), help="Write a JSON line for each query."
)
async def command(
    run: Invocation, folder: Path, faq: bool, file: Path | None, queries: int | None, run_out: TextIO | None
) -> None:
    """Score a pipeline on the BEIR set in FOLDER, in a scratch index."""
    labelled = read_beir(folder, faq=faq, sample=queries)
    assistant, setup = await setup_of(run, file)
    models = await _models(run, assistant, setup, labelled)
    started = time.perf_counter()
    sources = await filled(models, labelled.entries, labelled.products)
    index_s = time.perf_counter() - started
    results = await run_cases(setup.engine, sources, labelled.cases)
    for result in results if run_out else ():
        line = {"_id": result.case.id, "ranking": result.ranking, "confidence": result.reply.confidence}
        print(json.dumps(line | {"answered": result.answered, "ms": round(result.ms, 3)}), file=run_out)
    measured = figures_of(results) | {"index_s": index_s, "peak_rss_mb": _peak_memory_mb()}
    figures = {"set": labelled.name, "rerank": "rerank" in setup.stages}
    figures |= {name: round(value, 3) for name, value in measured.items()}
    run.show(figures, "\n".join(f"{name:22} {value}" for name, value in figures.items()))


async def _models(run: Invocation, assistant: Assistant, setup: Setup, labelled: LabelledSet) -> Sources:
    """Every model that the pipeline would use, loaded: scores without one would be another pipeline's."""
    embedder, reranker = await assistant.embedder_of(setup, wait=True), setup.clients.reranker
    if embedder is None and "dense" in setup.stages:
        raise ModelUnavailableError("The pipeline has `dense` on, but the settings name no embedding model.")
    local = None
    if not reranker and "rerank" in setup.stages and run.settings.rerank_model:
        local = local_reranker(run.settings.rerank_model)
        is_always = setup.engine.document.stages["rerank"]["when"] == "always"
        if is_always or any(map(is_worth_reranking, labelled.entries)):
            await local.warm_up()
    return Sources(
        index=KnowledgeIndex(None),
        embedder=embedder,
        reranker=reranker or local,
        chat=setup.clients.chat,
        web_search=setup.clients.web_search,
    )


def _peak_memory_mb() -> float:
    if sys.platform == "win32":
        return 0.0
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1024**2 if sys.platform == "darwin" else 1024
    )
