"""The decision to answer, to ask back, or to say that there is no answer."""

import re
from functools import lru_cache
from typing import Any, ClassVar

from pipelines.components.stage import Record, Share, Stage, stage
from pipelines.entry import Entry
from pipelines.hits import Hit, Hits, Verdict
from pipelines.index.catalog import ProductMatch
from pipelines.index.text import fold
from pipelines.index.units import questions_of
from pipelines.judging.confidence import confidence_of
from pipelines.judging.differences import difference
from pipelines.judging.evidence import coverage, evidence_for
from pipelines.turn import Turn
from pipelines.verbatim import citation_of

_CHECKED = 4
_SUGGESTIONS = 3
_RELATED_SIMILARITY, _RELATED_COVERAGE = 0.42, 0.3
_NOT_WORDS = re.compile(r"[\s?!,。、]+|\.(?!\d)")


@stage
class AnswerGate(Stage):
    """Answers only when the evidence makes it likely that the first hit or a product is what was asked."""

    name = "answer_gate"
    outputs: ClassVar = {"verdict": Verdict}
    essential = True

    threshold: Share = 0.45
    """The least confidence that is answered."""
    suggest_above: Share = 0.2
    """Between this and `threshold`, the shopper is asked "did you mean"."""

    async def work(
        self,
        turn: Turn,
        record: Record,
        query: str = "",
        hits: Hits | None = None,
        products: ProductMatch | None = None,
    ) -> dict[str, Any]:
        verdict = self._on_knowledge(turn, record, query or turn.question, hits or Hits())
        if products and products.products and products.confidence > verdict.confidence:
            verdict = self._on_products(products, verdict.hits)
        record.update(decision=verdict.decision, confidence=round(verdict.confidence, 4))
        return {"verdict": verdict}

    def _on_products(self, match: ProductMatch, hits: Hits) -> Verdict:
        if match.confidence >= self.threshold:
            return Verdict("answer", match.confidence, hits, products=match.products)
        if match.confidence >= self.suggest_above:
            return Verdict("clarify", match.confidence, hits, suggestions=match.products[:_SUGGESTIONS])
        return Verdict("no_answer", match.confidence, hits)

    def _on_knowledge(self, turn: Turn, record: Record, query: str, hits: Hits) -> Verdict:
        asked = _bare(query)
        listed = next((hit for hit in hits[: 2 * _CHECKED] if asked in _bare_questions(hit.entry)), None)
        if not listed and (not hits or turn.small_talk):
            return Verdict("no_answer", 0.0, hits)
        checked = {hit.entry.id: difference(query, hit.entry) for hit in hits[:_CHECKED] if hit is not listed}
        if differing := {key: kind for key, kind in checked.items() if kind}:
            record["differs"] = differing
        fitting = [hit for hit in hits if hit.entry.id not in differing and hit is not listed]
        if listed:
            record["listed"] = True
            return Verdict("answer", 1.0, Hits([listed, *fitting]))

        confidence = 0.0
        if fitting and fitting[0].entry.id in checked:
            evidence = evidence_for(turn, query, fitting)
            record.update(
                situation=evidence.situation,
                evidence={name: round(value, 4) for name, value in evidence.measures.items()},
            )
            confidence = confidence_of(evidence)
            if confidence >= self.threshold:
                return Verdict("answer", confidence, Hits(fitting))
        # What differs in a detail is never the answer, but the shopper may have meant it.
        nearest = confidence_of(evidence_for(turn, query, hits)) if hits[0].entry.id in differing else 0.0
        by_title: dict[str, Entry] = {}
        for hit in hits[:_SUGGESTIONS] if max(confidence, nearest) >= self.suggest_above else ():
            if _is_related(turn, query, hit):
                by_title.setdefault(citation_of(hit.entry).title, hit.entry)
        if not by_title:
            return Verdict("no_answer", confidence, hits)
        return Verdict("clarify", confidence, hits, suggestions=tuple(by_title.values()))


def _is_related(turn: Turn, query: str, hit: Hit) -> bool:
    """In a small shop, an entry can lead the others by far and still have nothing to do with the question."""
    if hit.evidence.get("similarity", 0) >= _RELATED_SIMILARITY:
        return True
    return any(
        coverage(turn.sources.index.weights(each), hit.entry) >= _RELATED_COVERAGE
        for each in turn.wordings or [query]
    )


def _bare(text: str) -> str:
    return _NOT_WORDS.sub("", fold(text))


@lru_cache(maxsize=2_000)
def _bare_questions(entry: Entry) -> frozenset[str]:
    """A passage's title is among them, since that is what a shopper sends by choosing a suggestion."""
    return frozenset(map(_bare, questions_of(entry) or [citation_of(entry).title])) - {""}
