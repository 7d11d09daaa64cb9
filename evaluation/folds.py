"""Test cases for a shop that has written none: its own similar questions, left out in turn."""

import dataclasses
import random
from collections.abc import Sequence
from dataclasses import dataclass

from evaluation.cases import Case
from evaluation.scratch import filled
from pipelines.entry import Entry
from pipelines.sources import Sources

_FOLDS = 5
_MOST_CASES = 200  # a fold
_ABSENT = 10  # one entry in so many is missing from each fold, so that some questions have no answer


@dataclass(frozen=True)
class Fold:
    sources: Sources
    cases: Sequence[Case]


async def left_out_in_turn(models: Sources, entries: Sequence[Entry]) -> list[Fold]:
    folds = []
    for turn in range(min(_FOLDS, max((len(entry.similar_questions) for entry in entries), default=0))):
        kept, cases = [], []
        for place, entry in enumerate(entries):
            questions, is_absent = (
                list(entry.similar_questions),
                place % _ABSENT == turn and len(entries) >= _ABSENT,
            )
            if turn < len(questions):
                cases.append(
                    Case(f"{entry.id}/{turn}", questions.pop(turn), gains={} if is_absent else {entry.id: 1})
                )
                if is_absent:
                    continue
            kept.append(dataclasses.replace(entry, similar_questions=tuple(questions)))
        folds.append(
            Fold(await filled(models, kept), random.Random(turn).sample(cases, min(len(cases), _MOST_CASES)))
        )
    return folds
