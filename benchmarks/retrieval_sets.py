"""The labelled sets, and which of their questions may be tuned on."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path

from evaluation.beir import read_beir
from evaluation.cases import LabelledSet

OWN_DATA = Path(__file__).parent / "data"


@dataclass(frozen=True)
class KnownSet:
    name: str
    is_faq: bool = False
    is_own: bool = False
    scored: int = 200  # the size of the seeded sample that is kept for scoring

    def folder(self, public_data: Path) -> Path:
        return (OWN_DATA if self.is_own else public_data) / self.name

    def read(self, public_data: Path, sample: int | None = None) -> LabelledSet:
        return read_beir(self.folder(public_data), faq=self.is_faq, sample=sample)

    def for_tuning(self, public_data: Path) -> LabelledSet:
        whole = self.read(public_data)
        kept_back = {(case.id, bool(case.gains)) for case in self.read(public_data, self.scored).cases}
        cases = [case for case in whole.cases if (case.id, bool(case.gains)) not in kept_back]
        return dataclasses.replace(whole, cases=cases)


SETS = [
    KnownSet("en-hint3-curekart", is_faq=True),
    KnownSet("en-banking77", is_faq=True),
    KnownSet("zh-cmrc2018"),
    KnownSet("en-scifact"),
    KnownSet("en-mtrag-multiturn"),
    KnownSet("zh-shop", is_own=True, scored=176),
    KnownSet("en-shop", is_own=True, scored=72),
]


def with_similar_questions(labelled: LabelledSet, count: int) -> LabelledSet:
    entries = [
        dataclasses.replace(entry, similar_questions=entry.similar_questions[:count])
        for entry in labelled.entries
    ]
    return dataclasses.replace(labelled, name=f"{labelled.name}/{count}", entries=entries)
