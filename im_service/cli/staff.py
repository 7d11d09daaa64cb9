"""`replydesk staff`."""

import sys
from dataclasses import asdict

import click

from im_service.accounts.staff_accounts import Account, StaffAccounts, link_path
from im_service.accounts.tokens import ACCOUNT_ROLES
from im_service.cli.plumbing import Group, Invocation
from im_service.desk import presence
from im_service.tenants import path_prefix


@click.group("staff", cls=Group)
def command() -> None:
    """Manage built-in staff accounts, for a shop that issues no tokens of its own."""


@command.command()
@click.argument("username")
@click.option(
    "--role", type=click.Choice(list(ACCOUNT_ROLES)), help="[admin for the first account, then agent]"
)
@click.option(
    "--password-stdin", is_flag=True, help="Read a password from standard input, and print no link."
)
async def add(run: Invocation, username: str, role: str | None, password_stdin: bool) -> None:
    """Add an account, and print a one-time link at which its owner chooses a password."""
    accounts = await _accounts(run)
    password = sys.stdin.readline().rstrip("\r\n") if password_stdin else None
    account = await accounts.add(username, role or ("agent" if await accounts.all() else "admin"), password)
    if password_stdin:
        run.show(asdict(account), f"Added {account.username} as {account.role}.")
    else:
        await _show_link(run, accounts, account)


@command.command()
@click.argument("username")
async def link(run: Invocation, username: str) -> None:
    """Print a new one-time link, such as for a forgotten password."""
    accounts = await _accounts(run)
    await _show_link(run, accounts, await accounts.find(username=username))


@command.command("list")
async def list_(run: Invocation) -> None:
    """List the accounts."""
    accounts = await (await _accounts(run)).all()
    run.show(
        {"accounts": [asdict(each) for each in accounts]},
        "\n".join(f"{each.username}\t{each.role}" for each in accounts),
    )


@command.command()
@click.argument("username")
async def remove(run: Invocation, username: str) -> None:
    """Remove an account. Its sessions go back to the queue."""
    services, accounts = await run.services(), await _accounts(run)
    account = await accounts.find(username=username)
    await accounts.remove(account)
    await services.desk.run(run.tenant, presence.dismiss, account.admin_id)
    run.show({"removed": account.username}, f"Removed {account.username}.")


async def _accounts(run: Invocation) -> StaffAccounts:
    services = await run.services()
    return StaffAccounts(services.db, await services.tenants.get(run.tenant))


async def _show_link(run: Invocation, accounts: StaffAccounts, account: Account) -> None:
    origin = (run.settings.public_url or "http://localhost:8080").rstrip("/")
    url = origin + path_prefix(run.tenant) + link_path(await accounts.make_link_code(account))
    run.show(
        asdict(account) | {"link": url},
        f"{account.username} ({account.role}) can sign in once, within a day, at:\n{url}",
    )
