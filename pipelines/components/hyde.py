"""A made-up answer, to search with: it lies nearer to the real one than the question does."""

from typing import Annotated, Any, ClassVar

from pipelines.components.stage import Record, Stage, stage
from pipelines.generation.asking import ask_model
from pipelines.generation.prompts import built_in, checked_prompt
from pipelines.turn import Turn


@stage
class Hyde(Stage):
    """Asks the chat model for a likely answer. It serves dense retrieval, and is never shown."""

    name = "hyde"
    outputs: ClassVar = {"hypothesis": str}

    prompt: Annotated[str, checked_prompt()] | None = None
    """Replaces the built-in Jinja prompt."""

    async def work(self, turn: Turn, record: Record, query: str = "") -> dict[str, Any]:
        hypothesis = await ask_model(turn, record, self.prompt or built_in("hyde"), query or turn.question)
        record["hypothesis"] = hypothesis
        return {"hypothesis": hypothesis}
