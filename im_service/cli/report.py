"""`replydesk report`."""

from collections.abc import Iterator

import click

from evaluation.feedback import Group
from im_service.cli.plumbing import Command, Invocation
from im_service.quality.report import quality_report


@click.command("report", cls=Command)
@click.option("--days", type=click.IntRange(1, 3660), default=30, show_default=True)
async def command(run: Invocation, days: int) -> None:
    """Show feedback and the judge's scores, the worst entries, and why shoppers asked for a person."""
    services = await run.services()
    report = await services.db.read(quality_report, await services.tenants.get(run.tenant), days)
    tables = {"Day": report.by_day, "Channel": report.by_channel, "Pipeline version": report.by_version}
    tables |= {"Entry": report.by_entry, "Worst entries": report.worst_entries}
    lines = [line for title, groups in tables.items() if groups for line in _table(title, groups)]
    if report.hand_off_causes:
        lines += ["Hand-offs", *(f"{count:>6}  {cause}" for cause, count in report.hand_off_causes.items())]
    run.show(
        report.model_dump(), "\n".join(lines).rstrip() or f"There is no feedback from the last {days} days."
    )


def _table(title: str, groups: list[Group]) -> Iterator[str]:
    yield f"    up  down  judged  faithful  relevant  {title}"
    for each in groups:
        grades = ("-" if grade is None else f"{grade:.2f}" for grade in (each.faithfulness, each.relevance))
        yield "{:>6}{:>6}{:>8}{:>10}{:>10}  {}".format(each.up, each.down, each.judged, *grades, each.name)
    yield ""
