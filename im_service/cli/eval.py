"""`replydesk eval`."""

import asyncio
import json
import sys
import time
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean
from typing import Any, TextIO

import click

from evaluation import reporting
from evaluation.comparison import Comparison, compare
from evaluation.judge import Exchange, Grades
from evaluation.metrics import Score, figures_of, score_of, stage_times
from evaluation.remembering import remembering
from evaluation.run import Result, run_cases
from im_service.assistant.editing import changed
from im_service.cli.asking import setup_of
from im_service.cli.case_sets import CaseSet, case_set, case_set_options, loaded_models
from im_service.cli.plumbing import Command, Invocation
from im_service.errors import InvalidError
from im_service.quality.judging import grades_for
from pipelines.errors import ReplydeskError
from pipelines.loading.source import PipelineError
from pipelines.sources import Sources

_OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)


@click.command("eval", cls=Command)
@case_set_options
@click.option(
    "--run-out", type=click.File("w", "utf-8", lazy=False), help="Write a JSON line for each query."
)
@click.option("--save", type=_OUTPUT, help="Keep the result, for a later --against.")
@click.option(
    "--against",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A saved result, or a pipeline's .yaml to run too. Exits 1 on a regression.",
)
@click.option("--ablate", is_flag=True, help="Also score the pipeline without each of its stages.")
@click.option("--judge", is_flag=True, help="Have the chat model grade the answers from 0 to 5.")
@click.option("--ragas", is_flag=True, help="Add ragas's metrics; it needs the extra.")
@click.option("--junit", type=_OUTPUT, help="Write JUnit XML.")
@click.option("--html", type=_OUTPUT, help="Write a report that needs no other file.")
async def command(
    run: Invocation,
    run_out: TextIO | None,
    save: Path | None,
    against: Path | None,
    ablate: bool,
    judge: bool,
    ragas: bool,
    junit: Path | None,
    html: Path | None,
    **which: Any,
) -> None:
    """Score a pipeline. CASES is a BEIR folder, an exported folder or a file [the tenant's own cases]."""
    before = (
        reporting.read_saved(against).scores if against and against.suffix not in (".yaml", ".yml") else None
    )
    chosen = await case_set(run, **which)
    setup, cases = chosen.setup, chosen.labelled.cases
    if not cases:
        raise InvalidError(
            "This tenant has no test cases; name a file, or add some with `replydesk cases import`."
        )
    if (judge or ragas) and not setup.clients.chat:
        raise InvalidError("Judging needs a chat model; connect one first.")
    if ragas and not (find_spec("ragas") and "dense" in setup.stages):
        raise InvalidError("--ragas needs `dense` on, and the extra: `uv sync --extra ragas`.")
    models = await loaded_models(run, setup, chosen.labelled)
    started = time.perf_counter()
    sources = await chosen.sources(run, models, setup)
    index_s = time.perf_counter() - started
    results = await run_cases(setup.engine, sources, cases)
    for result in results if run_out else ():
        line = {"_id": result.case.id, "ranking": result.ranking, "confidence": result.reply.confidence}
        print(json.dumps(line | {"answered": result.answered, "ms": round(result.ms, 3)}), file=run_out)
    figures = figures_of(results) | {"index_s": index_s, "peak_rss_mb": _peak_memory_mb()}
    figures |= await _graded(run, sources, results, judge=judge, ragas=ragas)
    scores = list(map(score_of, results))
    if against and before is None:
        before = await _scores_of_another(run, chosen, against, sources)
    evaluation = reporting.Evaluation(
        name=chosen.labelled.name,
        figures={name: round(value, 3) for name, value in figures.items()},
        stage_ms=stage_times(results),
        scores=scores,
        comparison=None if before is None else compare(before, scores),
        ablation=await _ablation(run, chosen, sources, scores) if ablate else {},
    )
    _write(evaluation, save, junit, html)
    is_regression = bool(evaluation.comparison and evaluation.comparison.regressions)
    details = evaluation.model_dump(include={"stage_ms", "comparison", "ablation"}, exclude_defaults=True)
    shown = {"set": evaluation.name, "rerank": "rerank" in setup.stages, **evaluation.figures, **details}
    run.show(shown | ({"regression": is_regression} if against else {}), reporting.as_text(evaluation))
    if is_regression:
        raise click.exceptions.Exit(1)


def _write(
    evaluation: reporting.Evaluation, save: Path | None, junit: Path | None, html: Path | None
) -> None:
    if save:
        save.write_text(evaluation.model_dump_json(exclude={"comparison", "ablation"}), encoding="utf-8")
    if junit:
        junit.write_bytes(reporting.as_junit(evaluation))
    if html:
        html.write_text(reporting.as_html(evaluation), encoding="utf-8")


async def _scores_of_another(run: Invocation, chosen: CaseSet, file: Path, indexed: Sources) -> list[Score]:
    _, setup = await setup_of(run, file)
    sources = await chosen.sources(run, await loaded_models(run, setup, chosen.labelled), setup, indexed)
    return list(map(score_of, await run_cases(setup.engine, sources, chosen.labelled.cases)))


async def _ablation(
    run: Invocation, chosen: CaseSet, sources: Sources, scores: list[Score]
) -> dict[str, Comparison]:
    setup, engines, sources = (
        chosen.setup,
        (await run.services()).assistant.setups.engines,
        remembering(sources),
    )
    found = {}
    for stage in setup.engine.document.stages:
        try:
            engine = await engines.load(changed(setup, {(stage, "enabled"): False}), "ablation")
        except PipelineError:
            continue  # the others cannot run without it
        found[stage] = compare(
            scores, list(map(score_of, await run_cases(engine, sources, chosen.labelled.cases)))
        )
    return found


async def _graded(
    run: Invocation, sources: Sources, results: Sequence[Result], *, judge: bool, ragas: bool
) -> dict[str, float]:
    figures: dict[str, float] = {}
    answered = [result for result in results if result.answered]
    exchanges = [
        Exchange(each.case.question, each.contexts, each.reply.text) for each in answered if judge or ragas
    ]
    if judge and sources.chat:
        db = (await run.services()).db
        verdicts = await asyncio.gather(
            *(grades_for(db, run.tenant, sources.chat, e) for e in exchanges), return_exceptions=True
        )
        if unforeseen := [
            v for v in verdicts if isinstance(v, BaseException) and not isinstance(v, ReplydeskError)
        ]:
            raise unforeseen[0]
        grades = [verdict.model_dump() for verdict in verdicts if isinstance(verdict, Grades)]
        figures |= {name: fmean(each[name] for each in grades) for name in Grades.model_fields if grades}
        figures["judge_failures"] = len(verdicts) - len(grades)
    if ragas and sources.chat and sources.embedder:
        from evaluation.ragas_metrics import ragas_figures

        references = [
            next((e.text or e.title for e in map(sources.index.get, each.case.gains) if e), each.case.phrase)
            for each in answered
        ]
        figures |= await ragas_figures(
            sources.chat, sources.embedder, list(zip(exchanges, references, strict=True))
        )
    return figures


def _peak_memory_mb() -> float:
    if sys.platform == "win32":
        return 0.0
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1024**2 if sys.platform == "darwin" else 1024
    )
