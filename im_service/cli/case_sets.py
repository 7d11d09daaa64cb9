"""What `eval` and `tune` share: from their arguments to cases, and the knowledge to put them to."""

import asyncio
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

from evaluation import bundle
from evaluation.beir import read_beir
from evaluation.case_files import WrittenCase, read_cases, resolved
from evaluation.cases import LabelledSet
from evaluation.scratch import filled
from im_service.assistant.setups import Setup
from im_service.cli.asking import pipeline_option, setup_of
from im_service.cli.plumbing import Invocation
from im_service.errors import InvalidError
from im_service.knowledge.files import ReadOptions, find_files, parse_files
from im_service.knowledge.merging import merge
from im_service.knowledge.rows import StoredEntry
from im_service.quality import cases as stored_cases
from im_service.quality import trials
from pipelines.components.rerank import is_worth_reranking
from pipelines.entry import Entry
from pipelines.errors import ModelUnavailableError
from pipelines.index.knowledge import KnowledgeIndex
from pipelines.models.local import local_reranker
from pipelines.product import Product
from pipelines.sources import Sources

_OPTIONS = [
    click.argument("path", metavar="[CASES]", required=False, type=click.Path(exists=True, path_type=Path)),
    click.option("--faq", is_flag=True, help="In a BEIR set, each line of a text is a similar question."),
    click.option(
        "--knowledge", type=click.Path(exists=True, path_type=Path), help="Documents to ask [the tenant's]."
    ),
    pipeline_option,
    click.option("--queries", type=click.IntRange(1), help="Use a seeded sample of this size [all]."),
]


def case_set_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@dataclass(frozen=True)
class CaseSet:
    labelled: LabelledSet
    setup: Setup
    is_tenants: bool  # and so is searched in the tenant's own index

    async def sources(
        self, run: Invocation, models: Sources, setup: Setup, indexed: Sources | None = None
    ) -> Sources:
        if self.is_tenants:
            return await trials.whole_sources(await run.services(), setup)
        if indexed and (not models.embedder or models.embedder.name == indexed.index.model):
            return replace(models, index=indexed.index, catalog=indexed.catalog)
        return await filled(models, self.labelled.entries, self.labelled.products)


async def case_set(
    run: Invocation,
    path: Path | None,
    faq: bool,
    knowledge: Path | None,
    file: Path | None,
    queries: int | None,
) -> CaseSet:
    is_bundle = path is not None and bundle.is_bundle(path)
    if path and not is_bundle and path.is_dir():  # noqa: ASYNC240
        return CaseSet(read_beir(path, faq=faq, sample=queries), (await setup_of(run, file))[1], False)
    services = await run.services()
    if path:
        written = read_cases(path / bundle.CASES if is_bundle else path)
    else:
        written = list((await services.db.read(stored_cases.stored, run.tenant)).values())
    products: list[Product] = []
    if knowledge:
        entries = await asyncio.to_thread(_read_documents, knowledge)
    elif path and is_bundle:
        exported, products = bundle.read_knowledge(path)
        entries = [(entry.id, replace(entry, id=str(place))) for place, entry in enumerate(exported)]
    else:
        entries = await trials.keyed_entries(services, run.tenant)
    labelled = _labelled(path.name if path else run.tenant, written, entries, queries)
    _, setup = await setup_of(run, file or (path / bundle.PIPELINE if path and is_bundle else None))
    return CaseSet(replace(labelled, products=products), setup, not (knowledge or is_bundle))


def _labelled(
    name: str, written: Sequence[WrittenCase], entries: list[tuple[str, Entry]], sample: int | None
) -> LabelledSet:
    cases, stale = resolved(written, entries)
    if stale:
        raise InvalidError(
            f"No entry in use has the key {stale[0].entry[0]!r}, which the case {stale[0].question!r} expects"
            f"{f', and likewise for {len(stale) - 1} more' * (len(stale) > 1)}."
        )
    return LabelledSet(
        name,
        [entry for _, entry in entries],
        [],
        random.Random(0).sample(cases, sample) if sample and sample < len(cases) else cases,
    )


def _read_documents(folder: Path) -> list[tuple[str, Entry]]:
    files = parse_files(find_files([folder], {})[0], ReadOptions())
    stored = [
        StoredEntry(row, file.name) for file in files for row in merge([], file.drafts, 0).rows if row.enabled
    ]
    return [(each.key, replace(each.entry, id=str(place))) for place, each in enumerate(stored)]


async def loaded_models(
    run: Invocation, setup: Setup, labelled: LabelledSet, *, rerank: bool = False
) -> Sources:
    """Every model that the pipeline would use: scores without one would be another pipeline's."""
    embedder = await (await run.services()).assistant.embedder_of(setup, wait=True)
    if embedder is None and "dense" in setup.stages:
        raise ModelUnavailableError("The pipeline has `dense` on, but the settings name no embedding model.")
    local, stage = None, setup.engine.document.stages.get("rerank")
    if not setup.clients.reranker and (stage or rerank) and run.settings.rerank_model:
        local = local_reranker(run.settings.rerank_model)
        if rerank or (stage and stage["when"] == "always") or any(map(is_worth_reranking, labelled.entries)):
            await local.warm_up()
    return Sources(
        index=KnowledgeIndex(None),
        embedder=embedder,
        reranker=setup.clients.reranker or local,
        chat=setup.clients.chat,
        web_search=setup.clients.web_search,
    )
