"""How the stages before retrieval put a question to the chat model."""

from typing import Any

from pipelines.components.stage import NotNeeded, Record
from pipelines.errors import ModelUnavailableError
from pipelines.generation.prompts import render, variables_of
from pipelines.turn import Turn


async def ask_model(
    turn: Turn, record: Record, template: str, question: str, *, temperature: float = 0.0, **variables: Any
) -> str:
    if turn.small_talk:
        raise NotNeeded("small talk")
    if turn.sources.chat is None:
        raise NotNeeded("no chat model")
    prompt = render(template, variables_of(turn, question) | variables)
    completion = await turn.sources.chat.complete(
        [{"role": "user", "content": prompt}], temperature=temperature
    )
    record["tokens"] = completion.tokens
    if not completion.text:
        raise ModelUnavailableError("The chat model said nothing.")
    return completion.text
