"""Questions with their expected answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from pipelines.entry import Entry
from pipelines.index.text import fold
from pipelines.product import Product
from pipelines.turn import Said


@dataclass(frozen=True)
class Case:
    id: str
    question: str
    history: Sequence[Said] = ()
    gains: Mapping[str, int] = field(default_factory=dict)  # of the right entries
    phrase: str = ""  # if given, the answer is right only if it holds this

    @property
    def is_answerable(self) -> bool:
        return bool(self.gains or self.phrase)


def holds(text: str, phrase: str) -> bool:
    return _plain(phrase) in _plain(text)


@lru_cache(maxsize=50_000)
def _plain(text: str) -> str:
    return "".join(fold(text).split())


@dataclass(frozen=True)
class LabelledSet:
    name: str
    entries: Sequence[Entry]
    products: Sequence[Product]
    cases: Sequence[Case]
