"""`replydesk secret`."""

import sys
from dataclasses import asdict

import click

from im_service.assistant import secrets
from im_service.cli.plumbing import Group, Invocation


@click.group("secret", cls=Group)
def command() -> None:
    """Manage the keys of outside services. A pipeline refers to one by its name."""


@command.command("set")
@click.argument("name")
@click.option("--url", required=True, help="The connection's address: the only one that gets the key.")
async def set_(run: Invocation, name: str, url: str) -> None:
    """Store a key, typed at the prompt or piped in, so that it stays out of the shell's history."""
    services = await run.services()
    value = click.prompt("Key", hide_input=True, err=True) if sys.stdin.isatty() else sys.stdin.read()
    await services.db.write(secrets.store, run.tenant, secrets.checked_key(name, url, value))
    run.show({"name": name, "url": url}, f"Stored '{name}' for {url}.")


@command.command("list")
async def list_(run: Invocation) -> None:
    """List the keys' names and addresses."""
    stored = await (await run.services()).db.read(secrets.listed, run.tenant)
    lines = [f"{secret.name}  {secret.url}" for secret in stored]
    run.show({"secrets": [asdict(secret) for secret in stored]}, "\n".join(lines) or "No keys are stored.")


@command.command()
@click.argument("name")
async def remove(run: Invocation, name: str) -> None:
    """Remove a key, for all its addresses. Connections that need it stop being used."""
    await (await run.services()).db.write(secrets.remove, run.tenant, name)
    run.show({"name": name}, f"Removed '{name}'.")
