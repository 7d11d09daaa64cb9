"""The reply: written by the chat model from what was found, or else the entry's own text."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Annotated, Any, ClassVar

from pydantic import Field

from pipelines.components.stage import NotNeeded, Record, Seconds, Stage, TopK, stage
from pipelines.generation import tool_use
from pipelines.generation.context import Source, defused, fenced, looked_up, sources_of
from pipelines.generation.draft import Declined, Draft
from pipelines.generation.prompts import built_in, checked_prompt, recent_history, render, variables_of
from pipelines.hits import Hits, Verdict, WebPage
from pipelines.models.chat import Message
from pipelines.reply import Citation, Outcome, Reply
from pipelines.turn import Turn
from pipelines.verbatim import looking_up, verbatim_reply

_NOTHING_FOUND = Verdict("no_answer", 0.0, Hits())
_EXAMPLE_SOURCES = [Source("knowledge", "?", "?", Citation("1", "?"))]


@stage
class Generate(Stage):
    """Has the chat model word the answer. When that cannot be done safely, the entry goes out as it is."""

    name = "generate"
    outputs: ClassVar = {"reply": Reply}

    timeout: Seconds = 300.0
    """Left as it is, only the turn's deadline limits the stage."""
    top_k: TopK = 3
    """How many entries the model reads."""
    verbatim_above: Annotated[float, Field(ge=0, le=1)] = 0.8
    """An FAQ matched with more confidence than this is sent as it is, with no model call."""
    temperature: Annotated[float, Field(ge=0, le=2)] = 0.3
    max_tokens: Annotated[int, Field(ge=16, le=16384)] = 1024
    instructions: Annotated[str, Field(max_length=10_000)] = ""
    """The shop's own words to the model, such as its name and tone. Plain text, put in the system prompt."""
    # Retrieved text and shoppers' words are kept from the system prompt, which models obey.
    system_prompt: (
        Annotated[str, checked_prompt(shared=False, language="English", instructions="")] | None
    ) = None
    """Replaces the built-in Jinja prompt for the system message."""
    prompt: Annotated[str, checked_prompt(context="?", sources=_EXAMPLE_SOURCES)] | None = None
    """Replaces the built-in Jinja prompt that holds the sources and the question."""

    async def work(
        self,
        turn: Turn,
        record: Record,
        query: str = "",
        verdict: Verdict | None = None,
        pages: list[WebPage] | None = None,
    ) -> dict[str, Any]:
        verdict = verdict or _NOTHING_FOUND
        chat = turn.sources.chat
        wanted = turn.sources.index.weights(query or turn.question) if chat else {}
        sources = (
            [*looked_up(turn.results), *sources_of(verdict, pages or (), self.top_k, wanted)] if chat else []
        )
        tools = tool_use.specifications(turn) if chat else []
        if chat is None or turn.small_talk or not (sources or tools) or self._is_sure_faq(turn, verdict):
            record["verbatim"] = True
            return {"reply": verbatim_reply(turn, verdict)}
        if not await self._still_stands(turn, verdict):
            raise NotNeeded("an entry changed during the turn")
        record.update(model=chat.model, sources=[source.citation.id for source in sources])
        draft = Draft(sources, self.instructions, self._streamer(turn))
        try:
            completion = await chat.complete(
                self._messages(turn, query, sources, bool(tools)),
                tools=tools,
                temperature=self.temperature,
                max_tokens=self.max_tokens,
                on_progress=draft.advance if sources else None,
            )
            record["tokens"] = completion.tokens
            if completion.calls:
                return {"reply": looking_up(turn, verdict, tool_use.calls_of(turn, completion.calls))}
            if not sources or (completion.reasoned and not completion.text):
                raise Declined  # it had nothing to answer from, or thought about it and came to no answer
            text = await draft.finish(completion.text)
        except Declined:
            record["declined"] = True
            if verdict.decision == "answer" and not verdict.products:
                verdict = replace(verdict, decision="no_answer")
            return {"reply": verbatim_reply(turn, verdict)}
        reply = Reply(
            outcome=Outcome.ANSWER,
            text=text,
            confidence=verdict.confidence,
            citations=draft.citations(text),
            products=verdict.products if verdict.decision == "answer" else (),
            hits=verdict.hits,
        )
        return {"reply": reply}

    async def run_async(self, turn: Turn, **inputs: Any) -> dict[str, Any]:
        written = await Stage.run_async(self, turn, **inputs)
        return written or {"reply": verbatim_reply(turn, inputs.get("verdict") or _NOTHING_FOUND)}

    async def _still_stands(self, turn: Turn, verdict: Verdict) -> bool:
        entries = [hit.entry for hit in verdict.hits[: self.top_k]]
        return not entries or turn.sources.confirm is None or await turn.sources.confirm(entries)

    def _streamer(self, turn: Turn) -> Callable[[str], Awaitable[None]] | None:
        """An answer that the shopper is already reading is not cut off by the turn's deadline."""
        loop, send = asyncio.get_running_loop(), turn.on_delta
        latest = loop.time() + self.timeout

        async def on_delta(text: str) -> None:
            assert send
            if not (limit := turn.limits[self.name]).expired():
                limit.reschedule(min(loop.time() + turn.patience, latest))
            await send(text)

        return on_delta if send else None

    def _is_sure_faq(self, turn: Turn, verdict: Verdict) -> bool:
        if verdict.decision != "answer" or verdict.products or not verdict.hits or turn.results:
            return False
        return verdict.hits[0].entry.kind == "faq" and verdict.confidence > self.verbatim_above

    def _messages(self, turn: Turn, query: str, sources: list[Source], has_tools: bool) -> list[Message]:
        # With no history to resolve, a rewritten query is only a search aid, and may have lost detail.
        question = query if query and turn.history and not turn.is_part else turn.question
        variables = variables_of(turn, defused(question))
        shop = {"language": variables["language"], "instructions": self.instructions}
        found = {"context": fenced(sources), "sources": sources}
        rules = render(self.system_prompt or built_in("system"), shop)
        return [
            Message(role="system", content=f"{rules}\n- {tool_use.ADVICE}" if has_tools else rules),
            *(Message(role=said.role, content=defused(said.content)) for said in recent_history(turn)),
            Message(role="user", content=render(self.prompt or built_in("answer"), variables | found)),
        ]
