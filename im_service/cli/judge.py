"""`replydesk judge`."""

import click
from tqdm import tqdm

from im_service.cli.plumbing import Command, Invocation
from im_service.clock import now_ms
from im_service.quality.judging import judge_backlog


@click.command("judge", cls=Command)
@click.option("--days", type=click.IntRange(1, 3660), default=7, show_default=True)
async def command(run: Invocation, days: int) -> None:
    """Have the chat model grade the answers that it has not graded yet. It can be stopped and run again."""
    with tqdm(desc="Judging", unit=" answers", delay=1, leave=False) as bar:
        counts = await judge_backlog(
            await run.services(), run.tenant, now_ms() - days * 86_400_000, bar.update
        )
    run.show(
        counts, "Judged {judged}; {failed} failed, and {skipped} had no sources to judge by.".format(**counts)
    )
