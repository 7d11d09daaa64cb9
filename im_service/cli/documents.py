"""`replydesk documents`."""

from dataclasses import asdict

import click

from im_service.cli.plumbing import Group, Invocation
from im_service.clock import rfc3339


@click.group("documents", cls=Group)
def command() -> None:
    """List, disable or remove imported documents."""


@command.command("list")
async def list_(run: Invocation) -> None:
    """List the documents, with the number of entries in each."""
    services = await run.services()
    zone = (await services.tenants.get(run.tenant)).zone
    documents = await services.knowledge.documents.all(run.tenant)
    listed = [asdict(found) | {"imported_at": rfc3339(found.imported_at, zone)} for found in documents]
    lines = [
        f"{found.entries:>7,}  {found.name}{'' if found.enabled else '  (disabled)'}" for found in documents
    ]
    run.show({"documents": listed}, "\n".join(lines) or "There are none; `replydesk import` adds some.")


@command.command()
@click.argument("name")
async def disable(run: Invocation, name: str) -> None:
    """Keep a document, but answer nothing from it."""
    await (await run.services()).knowledge.documents.set_enabled(run.tenant, name, False)
    run.show({"name": name, "enabled": False}, f"Disabled {name}.")


@command.command()
@click.argument("name")
async def enable(run: Invocation, name: str) -> None:
    """Answer from a disabled document again."""
    await (await run.services()).knowledge.documents.set_enabled(run.tenant, name, True)
    run.show({"name": name, "enabled": True}, f"Enabled {name}.")


@command.command()
@click.argument("name")
async def remove(run: Invocation, name: str) -> None:
    """Delete a document, with its entries and what staff added to them."""
    documents = (await run.services()).knowledge.documents
    await documents.remove(run.tenant, name)
    await documents.sweep(run.tenant)
    run.show({"removed": name}, f"Removed {name}.")
