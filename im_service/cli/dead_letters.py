"""`replydesk dead-letters`."""

import click

from im_service.cli.plumbing import Group, Invocation
from im_service.hub import dead_letters

_ids = click.argument("ids", nargs=-1, required=True, type=click.IntRange(1, 2**53))


@click.group("dead-letters", cls=Group)
def command() -> None:
    """List and replay the turns, tool calls and deliveries that failed."""


@command.command("list")
@click.option("--count", default=100, type=click.IntRange(1, 10**6), help="How many of the newest [100].")
async def list_(run: Invocation, count: int) -> None:
    """List them, newest first."""
    services = await run.services()
    letters, total = await services.db.read(
        dead_letters.page, await services.tenants.get(run.tenant), 0, count
    )
    lines = [
        f"{each.id:>6}  {each.created_at[:19]}  {each.kind:<9}{each.text[:40]!r}  {each.error}"
        for each in letters
    ]
    run.show(
        {"dead_letters": [each.model_dump() for each in letters], "total": total},
        "\n".join(lines) or "There are none.",
    )


@command.command()
@_ids
async def replay(run: Invocation, ids: tuple[int, ...]) -> None:
    """Have the server try them again, oldest first."""
    for letter_id in sorted(ids):
        await (await run.services()).desk.run(run.tenant, dead_letters.replay, letter_id)
    run.show({"replayed": sorted(ids)}, f"Queued {len(ids)} again.")


@command.command()
@_ids
async def discard(run: Invocation, ids: tuple[int, ...]) -> None:
    """Delete them."""
    for letter_id in ids:
        await (await run.services()).desk.run(run.tenant, dead_letters.discard, letter_id)
    run.show({"discarded": list(ids)}, f"Discarded {len(ids)}.")
