"""Putting cases to the pipeline that serves chats."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tqdm import tqdm

from evaluation.cases import Case, holds
from pipelines.errors import ReplydeskError
from pipelines.reply import Outcome, Reply
from pipelines.sources import Sources
from pipelines.verbatim import product_line

if TYPE_CHECKING:
    from pipelines.engine import Engine


@dataclass(frozen=True)
class Result:
    case: Case
    reply: Reply
    ms: float

    @property
    def ranking(self) -> list[str]:
        products = [
            each.id for each in (*self.reply.citations, *self.reply.suggestions) if each.source == "products"
        ]
        return list(dict.fromkeys(products + [hit.entry.id for hit in self.reply.hits]))

    @property
    def answered(self) -> bool:
        """Neither "did you mean" nor the reply to a greeting counts."""
        return self.reply.outcome == Outcome.ANSWER and bool(self.reply.citations)

    @property
    def answered_rightly(self) -> bool:
        if self.case.phrase:
            return self.answered and holds(self.reply.text, self.case.phrase)
        return self.answered and self.reply.citations[0].id in self.case.gains

    @property
    def contexts(self) -> list[str]:
        """What a chat model would have read."""
        cited = {citation.id for citation in self.reply.citations}
        entries = [
            hit.entry for place, hit in enumerate(self.reply.hits) if place < 3 or hit.entry.id in cited
        ]
        products = [product_line(product, "en") for product in self.reply.products]
        return products or [f"{entry.title}\n{entry.text}".strip() for entry in entries]


async def run_cases(engine: "Engine", sources: Sources, cases: Sequence[Case]) -> list[Result]:
    """One at a time, so that each time is that of a question alone."""
    results = []
    for case in tqdm(cases, desc="Asking", unit=" questions", delay=2, disable=None):
        started = time.perf_counter()
        reply = await engine.answer(case.question, sources, history=case.history)
        results.append(Result(case, reply, (time.perf_counter() - started) * 1000))
        for line in reply.trace:
            if "error" in line:
                raise ReplydeskError(
                    f"The stage {line['stage']} failed on case {case.id}, so the scores would not be this "
                    f"pipeline's: {line['error'].rstrip('.')}."
                )
    return results
