"""`replydesk import`."""

import asyncio
import logging
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from tqdm import tqdm

from im_service.cli.plumbing import Command, Invocation
from im_service.knowledge.files import ParsedFile, ReadOptions, find_files, parse_files
from pipelines.errors import ReplydeskError
from pipelines.readers.chunks import DEFAULT_SIZE, Chunking
from pipelines.readers.faq import split_tags

if TYPE_CHECKING:
    from im_service.knowledge.importing import Report
    from im_service.services import Services

_log = logging.getLogger(__name__)


@click.command("import", cls=Command)
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--dry-run", is_flag=True, help="Show the entries, and store nothing.")
@click.option(
    "--chunk-size", type=int, default=DEFAULT_SIZE, help="The longest passage, in characters [500]."
)
@click.option("--overlap", type=int, default=0, help="How much of a passage the next may repeat [0].")
@click.option("--tags", default="", help="Given to every entry; separate them with commas.")
async def command(
    run: Invocation, paths: tuple[Path, ...], dry_run: bool, chunk_size: int, overlap: int, tags: str
) -> None:
    """Add files or folders to the knowledge, or replace their last import. Returns once they are embedded."""
    options = ReadOptions(Chunking(chunk_size, overlap), tags=tuple(split_tags(tags)))
    if dry_run:
        _show_entries(run, await _parse(paths, {}, options))
        return
    services = await run.services()
    knowledge = services.knowledge
    files = await _parse(paths, await knowledge.importer.origins(run.tenant), options)
    reports = await knowledge.store(run.tenant, files)
    del files
    await knowledge.documents.sweep(run.tenant)
    is_embedded = await _embed(services, run.tenant)
    totals = {
        name: sum(getattr(report, name) for report in reports)
        for name in ("entries", "added", "changed", "removed")
    }
    value = {**totals, "embedded": is_embedded, "documents": list(map(asdict, reports))}
    run.show(value, "\n".join(map(_describe, reports)))


async def _parse(paths: tuple[Path, ...], known: dict[str, str], options: ReadOptions) -> list[ParsedFile]:
    files, skipped = find_files(paths, known)
    for path in skipped:
        _log.info("Skipped %s, which is of no supported type.", path)
    with tqdm(desc="Reading", total=len(files), unit=" files", delay=1, leave=False) as bar:
        return await asyncio.to_thread(parse_files, files, options, bar.update)


async def _embed(services: "Services", tenant: str) -> bool:
    try:
        embedder = await services.assistant.embedder(tenant)
    except ReplydeskError as error:
        _log.warning(
            "%s The entries are found by keyword, and will be embedded once there is a model.", error
        )
        return False
    if embedder is None:
        return False
    with tqdm(desc="Embedding", unit=" entries", delay=1, leave=False, mininterval=0.5) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        try:
            await services.knowledge.embed(tenant, embedder, show)
        except ReplydeskError as error:
            raise ReplydeskError(
                f"The entries are stored and found by keyword, but not all are embedded: {error} "
                "Import again, or start the server, to finish."
            ) from error
    return True


def _describe(report: "Report") -> str:
    counts = {"added": report.added, "changed": report.changed, "removed": report.removed}
    changes = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count) or "unchanged"
    lines = [
        f"{report.document}: {report.entries:,} {'entry' if report.entries == 1 else 'entries'}, {changes}"
    ]
    for what, titles in (("changed", report.changed_titles), ("removed", report.removed_titles)):
        lines += [f"  {what}: {title}" for title in titles]
        if counts[what] > len(titles):
            lines.append(f"  {what}: {counts[what] - len(titles):,} more")
    return "\n".join(lines + [f"  note: {note}" for note in report.notes])


def _show_entries(run: Invocation, files: list[ParsedFile]) -> None:
    notes = [f"{file.name}: {note}" for file in files for note in file.notes]
    for note in notes:
        _log.warning("%s", note)
    entries: list[dict[str, Any]] = [
        {**draft._asdict(), "document": file.name} for file in files for draft in file.drafts
    ]
    texts = (f"# {entry['title']}\n{entry['text']}" for entry in entries if not run.json)
    run.show({"entries": entries, "notes": notes}, "\n\n".join(texts))
