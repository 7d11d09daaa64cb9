"""`replydesk tune`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from evaluation.folds import Fold, left_out_in_turn
from evaluation.remembering import remembering
from evaluation.reporting import comparison_lines, described
from evaluation.tuning import Changes, Tuned, tune
from im_service.assistant.editing import changed
from im_service.cli.case_sets import case_set, case_set_options, loaded_models
from im_service.cli.plumbing import Command, Invocation
from pipelines.engine import Engine


@click.command("tune", cls=Command)
@case_set_options
@click.option(
    "--max-wrong",
    type=click.FloatRange(0, 1),
    help="The share of all questions that may get a wrong answer [as now].",
)
@click.option("--max-ms", type=click.FloatRange(1), help="The p95 of one question [twice as now, or 100].")
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), default="tuned.yaml", show_default=True
)
async def command(
    run: Invocation, max_wrong: float | None, max_ms: float | None, out: Path, **which: Any
) -> None:
    """Search for better settings on CASES [the tenant's cases, or else its similar questions]."""
    chosen = await case_set(run, **which)
    setup, labelled, engines = chosen.setup, chosen.labelled, (await run.services()).assistant.setups.engines
    models = await loaded_models(run, setup, labelled, rerank=True)
    if labelled.cases:
        folds = [Fold(await chosen.sources(run, models, setup), labelled.cases)]
    else:
        once = await left_out_in_turn(remembering(models), labelled.entries)
        folds = [Fold(replace(models, index=fold.sources.index), fold.cases) for fold in once]

    async def engine_with(changes: Changes) -> Engine:
        return await engines.load(changed(setup, changes), "tuning")

    tuned = await tune(engine_with, folds, max_wrong=max_wrong, max_ms=max_ms)
    lines = [
        f"Tried {tuned.tried} settings. The best, on {tuned.comparison.cases} cases that did not choose it:"
    ]
    lines += comparison_lines(tuned.comparison)
    if tuned.changes:
        out.write_text(_remarks(tuned) + changed(setup, tuned.changes), encoding="utf-8")  # noqa: ASYNC240
        lines.append(f"Wrote {out}; `replydesk pipeline publish {out}` makes it live.")
    else:
        lines.append("That is no clear gain, so nothing was written.")
    shown = {f"{stage}.{name}": value for (stage, name), value in tuned.changes.items()}
    about = {"changed": bool(shown), "changes": shown, "file": str(out) if shown else None}
    run.show(about | {"held_out": tuned.comparison.model_dump()}, "\n".join(lines))


def _remarks(tuned: Tuned) -> str:
    lines = [
        f"Tuned for at most {tuned.max_wrong:.1%} wrong answers and {tuned.max_ms:.0f} ms at p95.",
        f"Changed: {', '.join(f'{stage}.{name}' for stage, name in tuned.changes)}.",
        f"On {tuned.comparison.cases} cases that it was not tuned on, with 95% intervals:",
        *(f"  {each.metric:22} {described(each)}" for each in tuned.comparison.differences),
    ]
    return "".join(f"# {line}\n" for line in lines)
