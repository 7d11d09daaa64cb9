"""`replydesk cases`."""

from dataclasses import replace
from pathlib import Path

import click

from evaluation.bundle import write_bundle
from evaluation.case_files import read_cases
from im_service.cli.plumbing import Group, Invocation
from im_service.errors import InvalidError
from im_service.quality import cases, trials


@click.group("cases", cls=Group)
def command() -> None:
    """Manage the test cases that every new pipeline must pass."""


@command.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
async def import_(run: Invocation, file: Path) -> None:
    """Add the cases in a YAML or CSV file. One with the same question and history is replaced."""
    services, written = await run.services(), read_cases(file)
    if stale := (await trials.cases_for(services, run.tenant, written))[1]:
        raise InvalidError(
            f"No entry in use has the key {stale[0].entry[0]!r}; `replydesk cases keys` lists them."
        )
    await services.db.write(cases.store, run.tenant, written)
    run.show({"cases": len(written)}, f"Stored {len(written):,} cases.")


@command.command("list")
async def list_(run: Invocation) -> None:
    """List the cases."""
    stored = await (await run.services()).db.read(cases.stored, run.tenant)
    lines = [
        f"{id:>6}  {case.question} -> {' | '.join(case.entry) or case.phrase or 'no answer'}"
        for id, case in stored.items()
    ]
    run.show(
        {"cases": [{"id": id, **case.model_dump()} for id, case in stored.items()]},
        "\n".join(lines) or "There are none.",
    )


@command.command()
async def keys(run: Invocation) -> None:
    """List the keys by which cases name entries."""
    found = [key for key, _ in await trials.keyed_entries(await run.services(), run.tenant)]
    run.show({"keys": found}, "\n".join(found))


@command.command()
@click.argument("id", type=click.IntRange(1, 2**53))
async def remove(run: Invocation, id: int) -> None:
    """Remove a case."""
    await (await run.services()).db.write(cases.remove, run.tenant, id)
    run.show({"removed": id}, f"Removed case {id}.")


@command.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
async def export(run: Invocation, folder: Path) -> None:
    """Write the cases, the knowledge and the live pipeline to FOLDER, for `replydesk eval FOLDER`."""
    services = await run.services()
    written = list((await services.db.read(cases.stored, run.tenant)).values())
    entries = [replace(entry, id=key) for key, entry in await trials.keyed_entries(services, run.tenant)]
    pipeline = (await services.assistant.live(run.tenant)).version.text
    write_bundle(folder, written, entries, await services.catalog.products(run.tenant), pipeline)
    run.show(
        {"cases": len(written), "entries": len(entries)},
        f"Wrote {len(written):,} cases and {len(entries):,} entries to {folder}.",
    )
