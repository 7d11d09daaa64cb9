"""Turns a follow-up into a question that stands alone."""

from typing import Annotated, Any, ClassVar, Literal

from pipelines.components.stage import Record, Stage, stage
from pipelines.follow_up import resolve
from pipelines.generation.asking import ask_model
from pipelines.generation.prompts import built_in, checked_prompt
from pipelines.turn import Turn

_LONGEST_ADDITION = 300  # characters; a longer reply is an answer or a ramble, not a question


@stage
class Rewrite(Stage):
    """Resolves a follow-up from the history: with the chat model if there is one, otherwise by rule."""

    name = "rewrite"
    outputs: ClassVar = {"query": str, "context": str}

    use_model: Literal["with_history", "always", "never"] | bool = "with_history"
    """When the chat model is asked. `true` is `always`, and `false` is `never`."""
    prompt: Annotated[str, checked_prompt()] | None = None
    """Replaces the built-in Jinja prompt."""

    async def work(self, turn: Turn, record: Record) -> dict[str, Any]:
        wanted = self.use_model in (True, "always") or (self.use_model == "with_history" and turn.history)
        if not wanted or turn.sources.chat is None or turn.small_talk:
            return self._by_rule(turn, record)
        reply = await ask_model(turn, record, self.prompt or built_in("rewrite"), turn.question)
        query = reply.strip('"“”「」')
        if not query or "\n" in query or len(query) > len(turn.question) + _LONGEST_ADDITION:
            record["error"] = "The chat model's reply was not one question."
            return self._by_rule(turn, record)
        record["query"] = query
        return {"query": query, "context": ""}

    async def run_async(self, turn: Turn, **inputs: Any) -> dict[str, Any]:
        return await Stage.run_async(self, turn, **inputs) or self._by_rule(turn, {})

    def _by_rule(self, turn: Turn, record: Record) -> dict[str, Any]:
        query, context = resolve(turn.question, turn.history)
        if context or query != turn.question:
            record.update(query=query, context=context)
        return {"query": query, "context": context}
