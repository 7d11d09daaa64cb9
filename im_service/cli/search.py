"""`replydesk search`."""

from dataclasses import replace
from pathlib import Path

import click

from im_service.assistant.editing import Edit
from im_service.assistant.service import Assistant
from im_service.assistant.setups import Setup
from im_service.cli.asking import pipeline_option, prepared
from im_service.cli.plumbing import Command, Invocation


@click.command("search", cls=Command)
@click.argument("query")
@pipeline_option
async def command(run: Invocation, query: str, file: Path | None) -> None:
    """Show the entries that match QUERY, and whether the first of them would be sent."""
    assistant, setup = await prepared(run, query, file)
    reply = await assistant.run_on(await _without_wording(assistant, setup), query, shows_hits=True)
    hits = [
        {"id": hit.entry.id, "title": hit.entry.title, "text": hit.entry.text, "score": float(hit.score)}
        for hit in reply.hits
    ]
    answerable = reply.outcome == "answer" and bool(reply.citations)
    lines = [
        f"{hit.score:8.3f}  #{hit.entry.id} {hit.entry.title}\n{'':10}{_opening(hit.entry.text)}"
        for hit in reply.hits
    ]
    verdict = f"{'Answerable' if answerable else 'Not answerable'}; confidence {reply.confidence:.2f}."
    run.show(
        {"hits": hits, "confidence": float(reply.confidence), "answerable": answerable},
        "\n".join([*(lines or ["Nothing matches."]), verdict]),
    )


async def _without_wording(assistant: Assistant, setup: Setup) -> Setup:
    """A search shows no reply, so the chat model need not write one."""
    if setup.clients.chat is None or (edit := Edit(setup.version.text, setup.stages)).is_whole_graph:
        return setup
    edit.switch("generate", False)
    edit.switch("web_search", False)
    return replace(setup, engine=await assistant.setups.engines.load(edit.text, "pipeline.yaml"))


def _opening(text: str) -> str:
    return " ".join(text.split())[:100]
