"""Offering tools to the chat model, and reading its calls."""

import json
from collections.abc import Sequence
from typing import Any

from haystack.tools.tool import Tool

from pipelines.errors import ModelUnavailableError
from pipelines.tools import MOST_CALLS, OfferedTool, ToolCall, checked_call
from pipelines.turn import Turn

ADVICE = "If the sources lack something that a tool can look up, call that tool instead of answering."


def specifications(turn: Turn) -> list[dict[str, Any]]:
    tools = turn.sources.tools if len(turn.results) < MOST_CALLS else ()
    return [{"type": "function", "function": _as_haystack(tool).tool_spec} for tool in tools]


def _as_haystack(tool: OfferedTool) -> Tool:
    schema = {
        "type": "object",
        "properties": {
            name: each.model_dump(exclude={"required"}, exclude_none=True)
            for name, each in tool.parameters.items()
        },
        "required": [name for name, each in tool.parameters.items() if each.required],
    }
    # Calling it only makes the request, which runs beside the conversation.
    return Tool(tool.name, tool.description, schema, function=lambda **given: checked_call(tool, given))


def calls_of(turn: Turn, asked: Sequence[tuple[str, str]]) -> tuple[ToolCall, ...]:
    """The sound ones that have not been made yet."""
    tools, calls = {tool.name: tool for tool in turn.sources.tools}, []
    made = [result.call for result in turn.results]
    for name, arguments in asked:
        try:
            given = json.loads(arguments or "{}")
        except ValueError:
            continue
        call = checked_call(tools[name], given) if name in tools and isinstance(given, dict) else None
        if call and call not in made and len(made) < MOST_CALLS:
            calls.append(call)
            made.append(call)
    if not calls:
        raise ModelUnavailableError("The chat model asked for a tool call that cannot be made.")
    return tuple(calls)
