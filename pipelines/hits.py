"""What travels along a pipeline's edges."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, Literal, Self, overload

from pipelines.entry import Entry
from pipelines.product import Product

_TRACED = 5


class ByReference:
    """Haystack deep-copies every input of every component; these values are shared instead."""

    __slots__ = ()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


@dataclass(frozen=True, slots=True)
class Hit:
    entry: Entry
    score: float  # orders one list, and means nothing across questions
    evidence: Mapping[str, float] = field(default_factory=dict)  # absolute measures, such as "cosine"


class Hits(ByReference, Sequence[Hit]):
    """Candidates, best first. Not a tuple, since Haystack would copy a tuple's items one by one."""

    __slots__ = ("_hits",)

    def __init__(self, hits: Iterable[Hit] = ()) -> None:
        self._hits = tuple(hits)

    @overload
    def __getitem__(self, place: int) -> Hit: ...
    @overload
    def __getitem__(self, place: slice) -> "Hits": ...
    def __getitem__(self, place: int | slice) -> "Hit | Hits":
        return Hits(self._hits[place]) if isinstance(place, slice) else self._hits[place]

    def __iter__(self) -> Iterator[Hit]:
        return iter(self._hits)

    def __len__(self) -> int:
        return len(self._hits)

    @classmethod
    def best(cls, hits: Iterable[Hit], top_k: int | None = None) -> Self:
        return cls(sorted(hits, key=attrgetter("score"), reverse=True)[:top_k])

    def for_trace(self) -> list[dict[str, Any]]:
        return [
            {"id": hit.entry.id, "title": hit.entry.title[:80], "score": round(hit.score, 4)}
            for hit in self[:_TRACED]
        ]


@dataclass(frozen=True, slots=True)
class WebPage(ByReference):
    title: str
    url: str
    snippet: str


@dataclass(frozen=True, slots=True)
class Verdict(ByReference):
    """The answer gate's decision. With `products`, the answer is about those and not about `hits[0]`."""

    decision: Literal["answer", "clarify", "no_answer"]
    confidence: float
    hits: Hits
    suggestions: tuple[Entry | Product, ...] = ()
    products: tuple[Product, ...] = ()
