"""Tools as a pipeline sees them. It only asks for a call; whoever runs it comes back with the result."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, Protocol

import re2
from pydantic import AfterValidator, BaseModel, Field

from pipelines.entry import Entry
from pipelines.models.connections import Connection

TAG = "tool:"  # an entry tagged tool:order_status is answered by that tool
MOST_CALLS = 8  # for one question

Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$")]
_TYPES: dict[str, tuple[type, ...]] = {"string": (str, int), "number": (int, float), "boolean": (bool,)}


def _compiles(pattern: str) -> str:
    try:
        re2.compile(pattern)
    except re2.error as error:
        raise ValueError("this is no regular expression") from error
    return pattern


class Parameter(BaseModel, extra="forbid", frozen=True, use_attribute_docstrings=True):
    type: Literal["string", "number", "boolean"] = "string"
    description: str = ""
    required: bool = True
    pattern: Annotated[str, Field(max_length=200), AfterValidator(_compiles)] | None = None
    """What a value looks like. With no chat model, it is also how the value is found in the question."""

    def admits(self, value: object) -> bool:
        return type(value) in _TYPES[self.type] and (
            not self.pattern or bool(re2.fullmatch(self.pattern, str(value)))
        )


class HttpToolSettings(Connection):
    description: str = Field(min_length=1, max_length=1000)
    """What the chat model is told that the tool does."""
    parameters: dict[Name, Parameter] = Field(default_factory=dict, max_length=20)
    requires_login: bool = True
    """Whether only shoppers whom the shop knows may use it."""


class OfferedTool(Protocol):
    name: str
    description: str
    parameters: dict[str, Parameter]


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True, slots=True)
class ToolResult:
    call: ToolCall
    text: str


def checked_call(tool: OfferedTool, given: dict[str, Any]) -> ToolCall | None:
    """With the declared arguments only, so that a model cannot add a user's id. None if they do not fit."""
    arguments = {name: given[name] for name in tool.parameters if given.get(name) is not None}
    for name, parameter in tool.parameters.items():
        if not (parameter.admits(arguments[name]) if name in arguments else not parameter.required):
            return None
    return ToolCall(tool.name, arguments)


def is_answered_by(entry: Entry, tool_name: str) -> bool:
    return TAG + tool_name in entry.tags


def call_from(question: str, tool: OfferedTool) -> ToolCall | None:
    """The call that an entry triggers, if the question holds what the tool needs."""
    patterns = {name: each.pattern for name, each in tool.parameters.items() if each.pattern}
    return checked_call(
        tool, {name: m[0] for name, each in patterns.items() if (m := re2.search(each, question))}
    )
