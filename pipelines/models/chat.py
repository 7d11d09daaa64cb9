"""Any server that speaks OpenAI's Chat Completions."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

import httpx
from pydantic import BaseModel, TypeAdapter

from pipelines.models.connections import ChatConnection
from pipelines.models.endpoint import Endpoint
from pipelines.models.reasoning import ReasoningFilter

_LONGEST_REPLY = 100_000  # characters; only a server that ignores max_tokens gets here


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True, slots=True)
class Completion:
    text: str  # without reasoning
    tokens: dict[str, int]  # "prompt" and "completion", if the server counts them
    reasoned: bool  # there was reasoning to take out
    calls: Sequence[tuple[str, str]] = ()  # each tool's name, and its arguments as JSON


# Called with the reply so far, and whether that is known not to be reasoning.
Progress = Callable[[str, bool], Awaitable[None]]


class _Function(BaseModel):
    name: str | None = None
    arguments: str | None = None


class _Call(BaseModel):
    index: int | None = None
    function: _Function = _Function()


class _Said(BaseModel):
    content: str | None = None
    tool_calls: list[_Call] | None = None


class _Choice(BaseModel):
    delta: _Said | None = None
    message: _Said | None = None
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Chunk(BaseModel):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None


_CHUNK = TypeAdapter(_Chunk)


class ChatClient:
    def __init__(self, connection: ChatConnection, endpoint: Endpoint) -> None:
        self.model = connection.model
        self._endpoint = endpoint
        self._extra_body = connection.server.thinking_off | connection.extra_body
        # Whether replies begin inside reasoning that has no opening tag. None until one has been seen whole.
        self._begins_in_reasoning: bool | None = None

    async def complete(
        self,
        messages: Sequence[Message],
        *,
        tools: Sequence[dict[str, Any]] = (),
        temperature: float = 0.0,
        max_tokens: int = 512,
        background: bool = False,
        on_progress: Progress | None = None,
    ) -> Completion:
        """The model's whole reply. One that was cut short is an error: its end may have changed its sense."""
        body = {"model": self.model, "messages": messages, "temperature": temperature, "tools": tools or None}
        body |= {"max_tokens": max_tokens, "stream": True, "stream_options": {"include_usage": True}}
        body = {key: value for key, value in (body | self._extra_body).items() if value is not None}
        reply, tokens, length = ReasoningFilter(), {}, 0
        calls: list[_Call] = []
        async with self._endpoint.open(body, background=background) as response:
            async for chunk in self._chunks(response):
                if chunk.usage:
                    tokens = {
                        "prompt": chunk.usage.prompt_tokens,
                        "completion": chunk.usage.completion_tokens,
                    }
                said = self._said_in(chunk)
                piece = said.content or ""
                calls += said.tool_calls or ()
                length += len(piece) + sum(
                    1 + len(call.function.arguments or "") for call in said.tool_calls or ()
                )
                if length > _LONGEST_REPLY:
                    raise self._endpoint.failure("sent too large a reply")
                reply.feed(piece)
                if piece and on_progress and (reply.saw_tag or not self._begins_in_reasoning):
                    await on_progress(reply.visible, reply.saw_tag or self._begins_in_reasoning is False)
        self._begins_in_reasoning = self._begins_in_reasoning or reply.began_unopened
        return Completion(reply.visible.strip(), tokens, reply.saw_tag, _joined(calls))

    def _said_in(self, chunk: _Chunk) -> _Said:
        if chunk.error:
            raise self._endpoint.failure("reported an error in mid-reply")
        if not chunk.choices:
            return _Said()
        choice = chunk.choices[0]
        if choice.finish_reason in ("length", "content_filter"):
            raise self._endpoint.failure(f"cut its reply short ({choice.finish_reason})")
        return choice.delta or choice.message or _Said()

    async def _chunks(self, response: httpx.Response) -> AsyncIterator[_Chunk]:
        if "json" in response.headers.get("content-type", ""):  # some gateways never stream
            yield self._endpoint.parse(await self._endpoint.read(response), _CHUNK)
            return
        finished = False
        async for line in response.aiter_lines():
            data = line[5:].strip() if line.startswith("data:") else ""
            if data == "[DONE]":
                finished = True
            elif data:
                chunk = self._endpoint.parse(data, _CHUNK)
                finished = finished or any(choice.finish_reason for choice in chunk.choices or ())
                yield chunk
        if not finished:
            raise self._endpoint.failure("broke off its reply")


def _joined(pieces: Sequence[_Call]) -> list[tuple[str, str]]:
    """A streamed call begins with its name, and its arguments follow under the same index."""
    calls: list[list[str]] = []
    latest: dict[int | None, list[str]] = {}
    for piece in pieces:
        if piece.function.name:
            latest[piece.index] = [piece.function.name]
            calls.append(latest[piece.index])
        latest.get(piece.index, []).append(piece.function.arguments or "")
    return [(name, "".join(arguments)) for name, *arguments in calls]
