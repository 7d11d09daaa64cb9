"""Other wordings of the question, to search with beside it."""

import re
from typing import Annotated, Any, ClassVar

from pydantic import Field

from pipelines.components.stage import Record, Stage, stage
from pipelines.generation.asking import ask_model
from pipelines.generation.prompts import built_in, checked_prompt
from pipelines.turn import Turn

_BULLET = re.compile(r"^\s*(?:[-*•]\s|\(?\d{1,2}[.)、）](?!\d))")


@stage
class MultiQuery(Stage):
    """Asks the chat model for other wordings of the question."""

    name = "multi_query"
    outputs: ClassVar = {"variants": list[str]}

    count: Annotated[int, Field(ge=1, le=10)] = 3
    """How many wordings, besides the question itself."""
    prompt: Annotated[str, checked_prompt(count=3)] | None = None
    """Replaces the built-in Jinja prompt."""

    async def work(self, turn: Turn, record: Record, query: str = "") -> dict[str, Any]:
        query = query or turn.question
        template = self.prompt or built_in("multi_query")
        reply = await ask_model(turn, record, template, query, temperature=0.5, count=self.count)
        lines = dict.fromkeys(_BULLET.sub("", line).strip(' "“”') for line in reply.splitlines())
        variants = [line for line in lines if line and line != query and not line.endswith((":", "："))]
        record["variants"] = variants[: self.count]
        return {"variants": variants[: self.count]}
