"""`replydesk channel`."""

import click
import yaml

from im_service.channels.registry import kinds
from im_service.cli.plumbing import Command, Group, Invocation


@click.group("channel", cls=Group)
def command() -> None:
    """Add and remove outside channels."""


@command.group()
def add() -> None:
    """Add a channel. It prints the path for the other side's events and, just this once, any secret."""


def _adding(kind: str) -> Command:
    async def add_one(run: Invocation, **options: str | None) -> None:
        given = {name: value for name, value in options.items() if value is not None}
        channel = await (await run.services()).channels.add(run.tenant, kind, given, is_trusted=True)
        shown = channel.model_dump(exclude={"settings"})
        run.show(shown, yaml.safe_dump(shown, sort_keys=False).rstrip())

    options: list[click.Parameter] = [
        click.Option(
            [f"--{name.replace('_', '-')}"],
            required=field.is_required(),
            help=field.description,
            envvar=f"REPLYDESK_CHANNEL_{name.upper()}",  # so that a key need not be in the shell's history
        )
        for name, field in kinds()[kind].Settings.model_fields.items()
    ]
    return Command(kind, params=options, callback=add_one, help=kinds()[kind].__doc__)


for _kind in kinds():
    add.add_command(_adding(_kind))


@command.command("list")
async def list_(run: Invocation) -> None:
    """List the channels, without their secrets."""
    channels = await (await run.services()).channels.all(run.tenant)
    lines = [f"{channel.id:>4}  {channel.kind:<10}{channel.path}" for channel in channels]
    run.show(
        {"channels": [channel.model_dump() for channel in channels]}, "\n".join(lines) or "There are none."
    )


@command.command()
@click.argument("id", type=click.IntRange(1, 2**53))
async def remove(run: Invocation, id: int) -> None:
    """Remove a channel. Its conversations stay."""
    await (await run.services()).channels.remove(run.tenant, id)
    run.show({"removed": id}, f"Removed channel {id}.")
