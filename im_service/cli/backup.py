"""`replydesk backup`."""

from pathlib import Path

import click

from im_service.cli.plumbing import Command, Invocation
from im_service.errors import InvalidError
from im_service.operating.backups import back_up
from im_service.storage.database import SQLITE_FILE


@click.command("backup", cls=Command)
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
async def command(run: Invocation, file: Path) -> None:
    """Write all tenants' data, keys included, to one ZIP file. The service may keep running."""
    if not (run.settings.database_url or (run.data / SQLITE_FILE).exists()):
        raise InvalidError(f"There is nothing to back up in {run.data}; name the data folder with --data.")
    counts = await back_up(await run.services(), file)
    missing = counts["missing_attachments"]
    text = f"Wrote {counts['rows']:,} rows and {counts['attachments']:,} attachments to {file}."
    run.show(
        {"file": str(file), **counts},
        text + f" {missing:,} attachments were not in their store." * bool(missing),
    )
