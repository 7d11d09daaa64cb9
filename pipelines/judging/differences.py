"""Whether an entry is about something else than the question, however alike the two read."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from pipelines.entry import Entry
from pipelines.index.text import fold, spelled_out
from pipelines.index.units import questions_of
from pipelines.judging.marks import Mark, marks_in
from pipelines.judging.wording import Wording, wording_of

Difference = Literal["negation", "number", "model code"]

# "Why has it not shipped?" may well be answered by "When do you ship?", so a negation only counts
# between texts that are otherwise alike.
_ALIKE = 0.5
_ALMOST_THE_SAME = 0.8


def difference(question: str, entry: Entry) -> Difference | None:
    asked = wording_of(question)
    own = [wording_of(text) for text in questions_of(entry) or [entry.title.rpartition(" > ")[2]]]
    if mark := _missing_mark(asked.marks, own, entry):
        return "model code" if mark.is_code else "number"
    return "negation" if _is_opposite(asked, own) else None


def _missing_mark(asked: Sequence[Mark], own: Sequence[Wording], entry: Entry) -> Mark | None:
    if not asked:
        return None
    named = [mark for wording in own for mark in wording.marks]
    mentioned = named + _marks_in_text(entry)
    if entry.kind == "passage":
        named = mentioned
    # An entry whose title names nothing is about every model and amount, unless it lists others of a series.
    unasked = [mark for mark in own[0].marks if not any(map(mark.matches, asked))]
    for mark in asked:
        if any(map(mark.matches, named)):
            continue
        if unasked and (entry.kind == "faq" or any(other.time and mark.time for other in unasked)):
            return mark
        for marks in (named, mentioned):
            if mark.series and any(other.series == mark.series for other in marks):
                if not any(map(mark.matches, marks)):
                    return mark
                break
    return None


@lru_cache(maxsize=1_000)
def _marks_in_text(entry: Entry) -> list[Mark]:
    return marks_in(spelled_out(fold(f"{entry.title}\n{entry.text}")))


def _is_opposite(asked: Wording, own: Sequence[Wording]) -> bool:
    if not asked.denied and not any(wording.denied for wording in own):
        return False
    nearest = max(own, key=lambda wording: (asked.likeness(wording), wording.denied == asked.denied))
    disputed: set[str] = set()
    if asked.likeness(nearest) >= _ALMOST_THE_SAME and len(asked.denied) != len(nearest.denied):
        disputed |= asked.denied ^ nearest.denied
    # Two texts that each deny something are mostly one complaint in other words.
    if asked.likeness(title := own[0]) > _ALIKE and bool(asked.denied) != bool(title.denied):
        disputed |= (asked.denied | title.denied) & asked.terms & title.terms
    # A shop may list both forms under one entry.
    return any(
        not any(term in each.terms and (term in each.denied) == (term in asked.denied) for each in own)
        for term in disputed
    )
