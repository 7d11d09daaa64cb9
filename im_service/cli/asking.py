"""What `ask` and `search` share."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from im_service.cli.plumbing import Invocation
from pipelines.errors import ModelUnavailableError

if TYPE_CHECKING:
    from im_service.assistant.service import Assistant
    from im_service.assistant.setups import Setup

PIPELINE_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
pipeline_option = click.option(
    "--pipeline", "file", type=PIPELINE_FILE, help="Use this file, without publishing it [the live version]."
)


async def setup_of(run: Invocation, file: Path | None) -> tuple["Assistant", "Setup"]:
    """The pipeline in `file`, or else the live one."""
    from im_service.assistant.files import read_pipeline
    from im_service.assistant.publishing import Change

    assistant = (await run.services()).assistant
    if file is None:
        return assistant, await assistant.live(run.tenant)
    change = Change(text=read_pipeline(file), origin="command", file_name=str(file))
    return assistant, await assistant.publisher.propose(run.tenant, change)


async def prepared(run: Invocation, question: str, file: Path | None) -> tuple["Assistant", "Setup"]:
    """The pipeline to run, with its model loaded and every entry embedded."""
    if not question.strip():
        raise click.UsageError("The question is empty.")
    services = await run.services()
    assistant, setup = await setup_of(run, file)
    reranker = assistant.load_reranker(setup)
    embedder = None
    with suppress(ModelUnavailableError):  # already logged; keywords still work
        embedder = await assistant.embedder_of(setup, wait=True)
    if embedder:
        try:
            await services.knowledge.embed(run.tenant, embedder)
        except ModelUnavailableError as error:
            click.echo(f"{error} Entries that have no vectors are found by keyword only.", err=True)
    if reranker:
        await reranker
    return assistant, setup
