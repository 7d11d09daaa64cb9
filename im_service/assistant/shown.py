"""A reply as commands and the console show it."""

from typing import Any, Self

from pydantic import BaseModel

from pipelines.reply import Citation, Outcome, Reply


class ShownReply(BaseModel):
    outcome: Outcome
    answer: str
    citations: list[Citation]
    trace: list[dict[str, Any]]

    @classmethod
    def of(cls, reply: Reply) -> Self:
        return cls(
            outcome=reply.outcome, answer=reply.text, citations=list(reply.citations), trace=list(reply.trace)
        )
