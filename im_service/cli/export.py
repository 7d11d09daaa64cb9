"""`replydesk export`."""

from pathlib import Path
from typing import get_args

import click

from im_service.cli.plumbing import Command, Invocation
from im_service.errors import InvalidError
from im_service.knowledge.export import Format, export


@click.command("export", cls=Command)
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--document", help="Only the entries of this document.")
async def command(run: Invocation, file: Path, document: str | None) -> None:
    """Write the questions and answers to a .csv, .xlsx or .json file. Passages stay in their own files."""
    form = next((form for form in get_args(Format) if file.suffix.lower() == f".{form}"), None)
    if form is None:
        raise InvalidError("The file's name must end in .csv, .xlsx or .json.")
    rows = await (await run.services()).knowledge.entries.questions(run.tenant, document)
    file.write_bytes(export(rows, form))  # noqa: ASYNC240
    run.show({"file": str(file), "entries": len(rows)}, f"Wrote {len(rows):,} entries to {file}.")
