"""Shoppers' thumbs and the judge's scores, summed by day, entry, channel and pipeline version."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from pydantic import BaseModel

_WORST = 10
_POOR_GRADE = 2


@dataclass(frozen=True, slots=True)
class Opinion:
    day: str
    entry: str  # the title of the one that was cited first, or empty
    channel: str
    version: str
    rating: int | None
    faithfulness: float | None
    relevance: float | None


class Group(BaseModel):
    name: str
    up: int
    down: int
    judged: int
    poor: int  # judged 2 or less on either count
    faithfulness: float | None
    relevance: float | None


class QualityReport(BaseModel):
    by_day: list[Group]
    by_entry: list[Group]
    by_channel: list[Group]
    by_version: list[Group]
    worst_entries: list[Group]
    hand_off_causes: dict[str, int]


def summarise(opinions: Sequence[Opinion], hand_off_causes: Iterable[str]) -> QualityReport:
    def by(name_of: Callable[[Opinion], str]) -> list[Group]:
        grouped: dict[str, list[Opinion]] = defaultdict(list)
        for opinion in filter(name_of, opinions):
            grouped[name_of(opinion)].append(opinion)
        return [_group(name, grouped[name]) for name in sorted(grouped, key=lambda name: name.zfill(10))]

    entries = by(lambda opinion: opinion.entry)
    faulted = [group for group in entries if group.down or group.poor]
    return QualityReport(
        by_day=by(lambda opinion: opinion.day),
        by_entry=entries,
        by_channel=by(lambda opinion: opinion.channel),
        by_version=by(lambda opinion: opinion.version),
        worst_entries=sorted(faulted, key=lambda group: (-group.down - group.poor, group.up))[:_WORST],
        hand_off_causes=dict(Counter(hand_off_causes).most_common()),
    )


def _group(name: str, opinions: Sequence[Opinion]) -> Group:
    grades = [
        (o.faithfulness, o.relevance)
        for o in opinions
        if o.faithfulness is not None and o.relevance is not None
    ]
    faithfulness, relevance = [round(fmean(each), 2) for each in zip(*grades, strict=True)] or (None, None)
    ratings = Counter(opinion.rating for opinion in opinions)
    poor = sum(min(pair) <= _POOR_GRADE for pair in grades)
    return Group(
        name=name,
        up=ratings[1],
        down=ratings[-1],
        judged=len(grades),
        poor=poor,
        faithfulness=faithfulness,
        relevance=relevance,
    )
