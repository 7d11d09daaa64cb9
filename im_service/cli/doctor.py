"""`replydesk doctor`."""

from dataclasses import asdict

import click

from im_service.cli.plumbing import Command, Invocation
from im_service.operating.doctor import examine


@click.command("doctor", cls=Command)
async def command(run: Invocation) -> None:
    """Try every configured part, for all tenants, and say what to mend. Exits 1 if anything is amiss."""
    findings = await examine(await run.services())
    lines = [f"{'ok  ' if each.ok else 'MEND'}  {each.part}: {each.detail}" for each in findings]
    is_well = all(each.ok for each in findings)
    run.show({"ok": is_well, "findings": list(map(asdict, findings))}, "\n".join(lines))
    if not is_well:
        raise click.exceptions.Exit(1)
