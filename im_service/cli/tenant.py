"""`replydesk tenant`."""

from typing import Any

import click
import yaml

from im_service.cli.plumbing import Group, Invocation
from im_service.errors import InvalidError


@click.group("tenant", cls=Group)
def command() -> None:
    """Add and configure shops."""


@command.command()
@click.argument("name")
@click.option("--jwt-secret", help="The secret that the shop signs its tokens with [random].")
@click.option("--time-zone", default="", help="Such as Asia/Shanghai [the server's].")
async def add(run: Invocation, name: str, jwt_secret: str | None, time_zone: str) -> None:
    """Add a shop, served under /t/NAME/."""
    run.tenant = "default"  # --tenant may already name the shop that is about to be made
    services = await run.services()
    tenant = await services.tenants.add(name, jwt_secret=jwt_secret, options={"time_zone": time_zone})
    run.show(
        {"name": name, "path": f"/t/{name}", "jwt_secret": tenant.jwt_secret},
        f"Added '{name}', served under /t/{name}/. Its tokens are signed with: {tenant.jwt_secret}",
    )


@command.command("list")
async def list_(run: Invocation) -> None:
    """List the shops."""
    names = await (await run.services()).tenants.names()
    run.show({"tenants": names}, "\n".join(names))


@command.command()
async def show(run: Invocation) -> None:
    """Show the options and the signing secret of the shop chosen with --tenant."""
    tenant = await (await run.services()).tenants.get(run.tenant)
    _show(run, {"name": tenant.name, "jwt_secret": tenant.jwt_secret, **tenant.options.model_dump()})


@command.command("set")
@click.argument("changes", nargs=-1, required=True, metavar="OPTION=VALUE...")
async def set_(run: Invocation, changes: tuple[str, ...]) -> None:
    """Change options of the shop chosen with --tenant, such as guests=true."""
    services = await run.services()
    tenant = await services.tenants.change_options(run.tenant, dict(map(_parse, changes)))
    _show(run, tenant.options.model_dump())


def _parse(change: str) -> tuple[str, Any]:
    name, equals, value = change.partition("=")
    if not equals:
        raise InvalidError(f"Write {change!r} as OPTION=VALUE.")
    try:
        return name, yaml.safe_load(value) if name == "opening_hours" else value
    except yaml.YAMLError as error:
        raise InvalidError("Write opening_hours as {mon: [09:00-18:00], tue: [09:00-18:00]}.") from error


def _show(run: Invocation, values: dict[str, Any]) -> None:
    run.show(values, yaml.safe_dump(values, allow_unicode=True, sort_keys=False).rstrip())
