"""Questions with their expected answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pipelines.entry import Entry
from pipelines.product import Product
from pipelines.turn import Said


@dataclass(frozen=True)
class Case:
    id: str
    question: str
    history: Sequence[Said] = ()
    gains: Mapping[str, int] = field(default_factory=dict)  # of the right entries; none if unanswerable


@dataclass(frozen=True)
class LabelledSet:
    name: str
    entries: Sequence[Entry]
    products: Sequence[Product]
    cases: Sequence[Case]
