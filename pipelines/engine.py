"""Running a loaded pipeline on one question."""

import dataclasses
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import networkx

from pipelines.hits import Hits, Verdict
from pipelines.loading import PipelineDocument
from pipelines.loading.graph import MOST_COMPONENTS
from pipelines.reply import Reply
from pipelines.sources import Sources
from pipelines.tools import ToolResult
from pipelines.turn import Said, Turn
from pipelines.verbatim import verbatim_reply

# Far beyond any real question; the rest of a pasted essay would only cost time.
MOST_CHARACTERS = 2_000


class Engine:
    """Holds nothing of a tenant or a turn, so it serves any number of them at once."""

    def __init__(self, document: PipelineDocument) -> None:
        self.document = document
        self._pipeline = document.pipeline
        self._stages = frozenset(document.stages)
        # Haystack copies each output that it is asked for, so it is asked only for verdicts and replies.
        outputs = self._pipeline.outputs(include_components_with_connected_outputs=True)
        self._deciders = [
            name
            for name in reversed(list(networkx.topological_sort(self._pipeline.graph)))
            if any(port["type"] in (Reply, Verdict) for port in outputs.get(name, {}).values())
        ]
        self._turn_takers = [name for name, ports in self._pipeline.inputs().items() if "turn" in ports]
        self._variants = {key: Engine(variant) for key, variant in document.variants.items()}

    def variant(self, *, channel: str, scope: str) -> "Engine":
        """The scope's own pipeline, or else that of the kind of channel, or else this one."""
        return self._variants.get(("scopes", scope)) or self._variants.get(("channels", channel)) or self

    async def answer(
        self,
        question: str,
        sources: Sources,
        *,
        history: Sequence[Said] = (),
        results: Sequence[ToolResult] = (),
        on_delta: Callable[[str], Awaitable[None]] | None = None,
    ) -> Reply:
        async def ask(part: str) -> Reply:
            fresh: dict[str, Any] = {"is_part": True, "on_delta": None, "trace": [], "probe": None}
            return await self._run(dataclasses.replace(turn, question=part, **fresh))

        turn = Turn(
            question=question.strip()[:MOST_CHARACTERS].encode(errors="replace").decode(),
            sources=sources,
            deadline=time.monotonic() + self.document.deadline,
            patience=self.document.deadline,
            results=results,
            ask=ask,
            stages=self._stages,
            history=history,
            on_delta=on_delta,
        )
        return await self._run(turn)

    async def _run(self, turn: Turn) -> Reply:
        if "dense" in self._stages:
            await turn.embed_ahead()
        outputs = await self._pipeline.run_async(
            {name: {"turn": turn} for name in self._turn_takers},
            include_outputs_from=set(self._deciders),
            concurrency_limit=MOST_COMPONENTS,
        )
        values = [value for name in self._deciders for value in outputs.get(name, {}).values()]
        reply = next((value for value in values if isinstance(value, Reply)), None)
        if reply is None:
            verdicts = (value for value in values if isinstance(value, Verdict))
            reply = verbatim_reply(turn, next(verdicts, Verdict("no_answer", 0.0, Hits())))
        return dataclasses.replace(reply, trace=tuple(turn.trace))
