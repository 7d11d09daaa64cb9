"""`replydesk token`."""

import click

from im_service.accounts.identity import Role
from im_service.accounts.tokens import WEEK_HOURS, issue
from im_service.cli.plumbing import Command, Invocation
from im_service.errors import InvalidError
from im_service.parsing import LARGEST_ID


@click.command("token", cls=Command)
@click.option(
    "--user-id",
    required=True,
    type=click.IntRange(1, LARGEST_ID),
    metavar="N",
    help="The shop's id for them.",
)
@click.option("--role", type=click.Choice(["user", "admin"]), default="user", show_default=True)
@click.option("--perm", "perms", multiple=True, help="Such as im:view, im:reply or *. May be repeated.")
@click.option(
    "--hours", type=click.FloatRange(0, 10**6), default=WEEK_HOURS, show_default=True, help="Its lifetime."
)
async def command(run: Invocation, user_id: int, role: Role, perms: tuple[str, ...], hours: float) -> None:
    """Print a token such as the shop would issue."""
    if perms and role != "admin":
        raise InvalidError("Only staff have permissions; add --role admin.")
    tenant = await (await run.services()).tenants.get(run.tenant)
    token = issue(tenant, user_id, role, hours=hours, **({"perms": list(perms)} if role == "admin" else {}))
    run.show({"token": token}, token)
