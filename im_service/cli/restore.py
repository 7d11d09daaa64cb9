"""`replydesk restore`."""

from pathlib import Path

import click

from im_service.cli.plumbing import Command, Invocation
from im_service.operating.backups import restore
from im_service.storage.database import sole_use


@click.command("restore", cls=Command)
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
async def command(run: Invocation, file: Path) -> None:
    """Restore a backup into a new data folder, or into the empty database that the settings name."""
    with sole_use(run.settings.database_url, run.data):
        counts = await restore(run.settings, file)
    run.show(counts, f"Restored {counts['rows']:,} rows and {counts['attachments']:,} attachments.")
