"""`replydesk pipeline`."""

import difflib
import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from im_service.assistant import versions
from im_service.assistant.files import read_pipeline
from im_service.assistant.publishing import Change, Published
from im_service.cli.asking import PIPELINE_FILE, setup_of
from im_service.cli.plumbing import Group, Invocation
from im_service.clock import rfc3339

if TYPE_CHECKING:
    from pipelines.loading import PipelineDocument

_force = click.option("--force", is_flag=True, help="Publish even if a gate refuses.")


@click.group("pipeline", cls=Group)
def command() -> None:
    """Check, show, publish and roll back pipelines.

    A PIPELINE is a file, a published version's number or a preset's name. Left out, it is the live version.
    """


@command.command()
@click.argument("file", type=PIPELINE_FILE)
def check(run: Invocation, file: Path) -> None:
    """Say whether FILE loads, and if not, where it is wrong. It needs no data folder and no model."""
    stages = list(_load(run, read_pipeline(file), str(file)).stages)
    run.show({"ok": True, "stages": stages}, f"{file} is valid. Stages: {', '.join(stages)}.")


@command.command()
@click.argument("pipeline", required=False)
async def show(run: Invocation, pipeline: str | None) -> None:
    """Print PIPELINE as it was written."""
    text, _ = await _text_of(run, pipeline)
    run.show({"text": text}, text.rstrip())


@command.command()
@click.argument("pipeline", required=False)
async def render(run: Invocation, pipeline: str | None) -> None:
    """Print PIPELINE as plain Haystack YAML."""
    document = _load(run, *await _text_of(run, pipeline))
    run.show(document.graph, document.render().rstrip())


@command.command()
@click.argument("pipeline", required=False)
async def draw(run: Invocation, pipeline: str | None) -> None:
    """Print PIPELINE's graph in Mermaid."""
    drawing = _load(run, *await _text_of(run, pipeline)).draw()
    run.show({"mermaid": drawing}, drawing.rstrip())


@command.command()
@click.argument("pipelines", nargs=-1, required=True, metavar="[OLD] NEW")
async def diff(run: Invocation, pipelines: tuple[str, ...]) -> None:
    """Show how two pipelines differ in effect. OLD is the live version unless given."""
    if len(pipelines) > 2:
        raise click.UsageError("Give one pipeline or two.")
    old, new = [await _text_of(run, name) for name in (None, *pipelines)[-2:]]
    before, after = (_load(run, *side).render().splitlines() for side in (old, new))
    changes = "\n".join(difflib.unified_diff(before, after, old[1], new[1], lineterm=""))
    run.show({"same": not changes, "diff": changes}, changes or "They run the same.")


@command.command()
@click.argument("file", type=PIPELINE_FILE)
@click.option("--note", default="", help="Shown in the history.")
@_force
async def publish(run: Invocation, file: Path, note: str, force: bool) -> None:
    """Make FILE the live version, in running servers too."""
    change = Change(text=read_pipeline(file), origin="command", file_name=str(file), note=note, force=force)
    assistant = (await run.services()).assistant
    await assistant.live(run.tenant)
    _report(run, await assistant.publisher.publish(run.tenant, change))


@command.command()
@click.argument("file", type=PIPELINE_FILE)
@click.option(
    "--count", type=click.IntRange(1, 100_000), default=200, help="How many of the latest questions [200]."
)
async def replay(run: Invocation, file: Path, count: int) -> None:
    """Show which of shoppers' latest questions FILE would answer otherwise. No shopper sees it."""
    from im_service.quality import trials

    assistant, proposed = await setup_of(run, file)
    found = await trials.replay(await run.services(), await assistant.live(run.tenant), proposed, count)
    lines = [
        f"{each.question}\n  now:   {each.before[:100]!r}\n  would: {each.after[:100]!r}"
        for each in found.changed
    ]
    run.show(
        found.model_dump(),
        "\n".join([*lines, f"{len(found.changed)} of {found.questions} answers would change."]),
    )


@command.command()
@click.argument("version", type=int, required=False)
@_force
async def rollback(run: Invocation, version: int | None, force: bool) -> None:
    """Publish VERSION again [the one before the live one]."""
    assistant = (await run.services()).assistant
    await assistant.live(run.tenant)
    _report(run, await assistant.publisher.roll_back(run.tenant, version, origin="command", force=force))


@command.command()
@click.option("--count", type=click.IntRange(1, 10_000), default=20, show_default=True)
async def history(run: Invocation, count: int) -> None:
    """List the published versions, the live one first."""
    services = await run.services()
    await services.assistant.files.sync(run.tenant)
    zone = (await services.tenants.get(run.tenant)).zone
    published = await services.db.read(versions.history, run.tenant, count)
    lines = [
        f"{each.number:>4}  {rfc3339(each.created_at, zone)[:19] if each.number else '':19}  "
        f"{each.origin:8}  {each.author}  {each.note}".rstrip()
        for each in published
    ]
    run.show({"live": published[0].number, "versions": list(map(asdict, published))}, "\n".join(lines))


@command.command()
def schema(run: Invocation) -> None:
    """Print a JSON Schema of pipeline files, for an editor."""
    from pipelines.loading import json_schema

    click.echo(json.dumps(json_schema(), indent=2, ensure_ascii=False))


def _load(run: Invocation, text: str, name: str) -> "PipelineDocument":
    from pipelines.loading import load_document

    return load_document(text, file_name=name, extra_components=run.settings.components)


async def _text_of(run: Invocation, pipeline: str | None) -> tuple[str, str]:
    """A pipeline's text, and what messages call it."""
    from pipelines.loading import preset_names

    if pipeline in preset_names():
        return f"extends: {pipeline}\n", f"preset {pipeline}"
    if pipeline and not pipeline.isdecimal():
        return read_pipeline(Path(pipeline)), pipeline
    services = await run.services()
    if pipeline:
        version = await services.db.read(versions.numbered, run.tenant, int(pipeline))
    else:
        version = (await services.assistant.live(run.tenant)).version
    return version.text, f"version {version.number}"


def _report(run: Invocation, published: Published) -> None:
    number = published.version.number
    run.show(
        {"version": number, "changed": published.is_new},
        f"Version {number} is live."
        if published.is_new
        else f"Nothing changed; version {number} stays live.",
    )
