"""Telling the gaps between a PDF table's cells from the spaces between words."""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

_BULLET = re.compile(r"[•·▪●○■◆◦–*\ue000-\uf8ff-]|(?:\d{1,2}|[a-z])[.)、]|[(（]\w{1,2}[)）]").fullmatch

# In heights of a line.
_WIDE = 0.7
_WIDEST_SPACE = 2.5  # of justified text
_ALIGNED = 0.02
_NEARBY = 8

_FEW_WORDS = 8  # a line with more and no wide gap is a sentence


class Word(NamedTuple):
    text: str
    left: float
    right: float
    top: float
    bottom: float
    start: int  # in the page's text


Line = list[Word]

_LEFT = attrgetter("left")


class Rule(NamedTuple):
    """An upright line that is drawn on the page."""

    x: float
    top: float
    bottom: float


def cells_of(lines: list[Line], rules: list[Rule]) -> Iterator[list[Word]]:
    """Each line in pieces: cut at rules, at wide gaps, and at narrow ones where a column begins."""
    rules = sorted(rules)
    cuts = [{*_wide_gaps(lines, number), *_ruled_gaps(line, rules)} for number, line in enumerate(lines)]
    starts = sorted((line[cut] for line, own in zip(lines, cuts, strict=True) for cut in own), key=_LEFT)
    for line, own in zip(lines, cuts, strict=True):
        if starts and (own or len(line) <= _FEW_WORDS):
            own.update(cut for cut in range(1, len(line)) if _starts_a_column(line[cut], starts))
        yield from (line[start:end] for start, end in pairwise([0, *sorted(own), len(line)]))


def _ruled_gaps(line: Line, rules: list[Rule]) -> Iterator[int]:
    for cut in range(1, len(line) if rules else 0):
        before, after = line[cut - 1], line[cut]
        between = rules[bisect(rules, (before.right,)) : bisect(rules, (after.left,))]
        slack = 0.3 * _height(after)
        if any(rule.top < after.top + slack and rule.bottom > after.bottom - slack for rule in between):
            yield cut


def _wide_gaps(lines: list[Line], number: int) -> list[int]:
    line = lines[number]
    height = max(_height(line[0]), _height(line[-1]))
    gaps = {
        cut: gap
        for cut in range(1, len(line))
        if (gap := line[cut].left - line[cut - 1].right) > _WIDE * height
    }
    if gaps.get(1, 9e9) < 3 * height and _BULLET(line[0].text):
        del gaps[1]
    neighbours = lines[max(number - 1, 0) : number] + lines[number + 1 : number + 2]
    if gaps and any(_are_justified(line, other, list(gaps)) for other in neighbours):
        return [cut for cut, gap in gaps.items() if gap > _WIDEST_SPACE * height]
    return list(gaps)


def _are_justified(line: Line, other: Line, cuts: list[int]) -> bool:
    """Both end at one margin, and the other's words run across a gap that a table would keep clear."""
    height = _height(line[0])
    if abs(line[-1].right - other[-1].right) > 0.3 * height or abs(line[0].top - other[0].top) > 2 * height:
        return False
    clear = [(a.right, b.left) for a, b in pairwise(other) if b.left - a.right > _WIDE * height]
    clear.append((-9e9, other[0].left))
    shared = (
        (min(right, line[cut].left) - max(left, line[cut - 1].right) for left, right in clear) for cut in cuts
    )
    is_prose = len(line) >= 5 and not line[-1].text[-1].isdigit()
    return is_prose and not all(max(widths) > 0.3 * height for widths in shared)


def _starts_a_column(word: Word, starts: list[Word]) -> bool:
    """The longest text of a column may come as near to the next column as one word to another."""
    height = _height(word)
    low, high = (bisect(starts, word.left + side * _ALIGNED * height, key=_LEFT) for side in (-1, 1))
    alike = (start for start in starts[low:high] if abs(_height(start) - height) < 0.15 * height)
    distances = [abs(start.top - word.top) / height for start in alike]
    return sum(distance < _NEARBY for distance in distances) >= 2 or min(distances, default=9) < 2


def _height(word: Word) -> float:
    return word.bottom - word.top
