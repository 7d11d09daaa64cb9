"""`replydesk ask`."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from im_service.cli.asking import pipeline_option, prepared
from im_service.cli.plumbing import Command, Invocation

_CANDIDATES_SHOWN = 5


@click.command("ask", cls=Command)
@click.argument("question")
@pipeline_option
@click.option(
    "--history",
    multiple=True,
    metavar="TEXT",
    help="An earlier message. Repeat it for the shopper and the assistant in turn.",
)
async def command(run: Invocation, question: str, file: Path | None, history: tuple[str, ...]) -> None:
    """Answer QUESTION as a shopper would see it, and show what each stage found."""
    from im_service.assistant.service import Asking
    from im_service.assistant.shown import ShownReply
    from pipelines.turn import Said

    assistant, setup = await prepared(run, question, file)
    said = [Said("assistant" if place % 2 else "user", text) for place, text in enumerate(history)]
    reply = await assistant.run_on(setup, question, Asking(history=said), shows_hits=True)
    sources = [
        f"Source: {', '.join(filter(None, [citation.title, citation.source, citation.location]))}"
        for citation in reply.citations
    ]
    summary = f"Outcome: {reply.outcome}; confidence {reply.confidence:.2f}."
    run.show(
        ShownReply.of(reply).model_dump(mode="json"),
        "\n".join([*_trace_lines(reply.trace), summary, "", reply.text, *sources]),
    )


def _trace_lines(trace: Iterable[dict[str, Any]]) -> Iterator[str]:
    for line in trace:
        details = (
            f"{name}={json.dumps(value, ensure_ascii=False)}"
            for name, value in line.items()
            if name not in ("stage", "ms", "hits", "requests")
        )
        yield f"{line['stage']:<12}{line['ms']:>9.2f} ms  {' '.join(details)}".rstrip()
        for hit in line.get("hits", [])[:_CANDIDATES_SHOWN]:
            yield f"{hit['score']:>21.3f}     #{hit['id']} {hit['title']}"
        for request in line.get("requests", []):
            yield f"  Request: {request['request']} ({request['outcome']})"
            yield from (f"    {text}" for text in _trace_lines(request["trace"]))
