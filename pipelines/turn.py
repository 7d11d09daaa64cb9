"""One question's way through a pipeline."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from pipelines.hits import ByReference
from pipelines.index.probe import Probe
from pipelines.language import Language, language_of
from pipelines.models.embedder import Vectors
from pipelines.models.local import LocalEmbedder
from pipelines.reply import Reply
from pipelines.small_talk import SmallTalk, small_talk_of
from pipelines.sources import Sources
from pipelines.tools import ToolResult


@dataclass(frozen=True, slots=True)
class Said:
    role: Literal["user", "assistant"]
    content: str


@dataclass(kw_only=True, eq=False, repr=False)
class Turn(ByReference):
    """All that a stage may reach. Components hold no tenant's data, so one pipeline serves many."""

    question: str
    sources: Sources
    deadline: float  # on the clock of time.monotonic
    patience: float = 0.0  # how long an answer that is streaming may pause, even past the deadline
    ask: Callable[[str], Awaitable[Reply]]  # runs the same pipeline for one part of the question
    stages: frozenset[str] = frozenset()  # the names of those that are on
    history: Sequence[Said] = ()  # oldest first
    results: Sequence[ToolResult] = ()  # of the calls that an earlier run on this question asked for
    is_part: bool = False  # this turn was started by `ask`
    on_delta: Callable[[str], Awaitable[None]] | None = None
    trace: list[dict[str, Any]] = field(default_factory=list)
    limits: dict[str, asyncio.Timeout] = field(default_factory=dict, init=False)  # by stage
    probe: Probe | None = None  # left by `dense`, for the stages after it
    wordings: Sequence[str] = ()  # left by `keyword`: the question, also with synonyms put in
    _ahead: Awaitable[Vectors] | None = field(default=None, init=False)

    async def embed_ahead(self) -> None:
        """Have a local model work on the question while the stages before `dense` run."""
        if isinstance(self.sources.embedder, LocalEmbedder) and not self.history:
            self._ahead = await self.sources.embedder.begin_query(self.question)

    async def embed(self, texts: Sequence[str]) -> Vectors:
        assert self.sources.embedder
        ahead, self._ahead = self._ahead if list(texts) == [self.question] else None, None
        return await (ahead or self.sources.embedder.embed_queries(texts))

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    @cached_property
    def language(self) -> Language:
        earlier = [said.content for said in reversed(self.history) if said.role == "user"]
        return language_of([self.question, *earlier])

    @cached_property
    def small_talk(self) -> SmallTalk | None:
        return small_talk_of(self.question)
