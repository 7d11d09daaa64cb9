"""The numbers and links in a text, in a form in which "seven days", "7 days" and "七天" are the same."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import reduce

from pipelines.index.text import fold

_UNITS = {
    "dollar": r"dollars?|usd|美元|美金",
    "yuan": r"yuan|rmb|cny|元|块",
    "euro": r"euros?|eur|欧元",
    "pound": r"gbp|英镑",
    "percent": r"%|per ?cent",
    "tenths": r"折",
    "minute": r"min(?:ute)?s?|分钟",
    "hour": r"hours?|hrs?|个?小时",
    "day": r"(?:(?:working|business|calendar) )?days?|天|个?(?:工作|自然)日",
    "week": r"weeks?|周|个?星期",
    "month": r"months?|个月",
    "year": r"years?|年",
}
_SIGNS = {"$": "dollar", "¥": "yuan", "€": "euro", "£": "pound", "百分之": "percent"}
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_WORDS = {word: value for value, word in enumerate(f"{_SMALL} sixteen seventeen eighteen nineteen".split())}
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_WORDS |= {word: 20 + 10 * place for place, word in enumerate(_TENS)}
_WORDS |= {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"两": 2}
_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10_000, "hundred": 100, "thousand": 1000}

_ENGLISH = "|".join(sorted((word for word in [*_WORDS, *_SCALES] if word.isascii()), key=len, reverse=True))
_CHINESE = "".join(word for word in [*_WORDS, *_SCALES] if not word.isascii())
_NUMERAL = re.compile(f"{_ENGLISH}|[{_CHINESE}]")
_FIGURE = re.compile(
    rf"(?P<sign>{'|'.join(map(re.escape, _SIGNS))})? ?"
    r"(?:(?P<digits>(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?)(?P<myriad>万)?"
    rf"|(?P<spelled>\b(?:{_ENGLISH})(?:[ -](?:{_ENGLISH}))*\b|[{_CHINESE}]+))"
    rf"(?:[ -]?(?:{'|'.join(f'(?P<{unit}>{words})' for unit, words in _UNITS.items())})(?![a-z]))?"
)
_LINK = re.compile(r"(?:https?://|www\.|(?<![\w.+-])[\w.+-]+@)[\w.~:/?#@!$&*+=%-]+", re.ASCII)
_COUNTED = re.compile("[个件次张台双瓶盒包箱倍岁点号米斤克升]|公[斤里分]|[毫厘]米|毫升")


@dataclass(frozen=True, slots=True)
class Figure:
    value: Decimal | str  # a number, or a link
    unit: str = ""
    written: str = field(default="", compare=False)


class Figures:
    """Those of a context."""

    def __init__(self, context: str) -> None:
        self._known = set(_figures_in(context, idioms_too=True))
        self._values = {figure.value for figure in self._known}

    def absent_from(self, sentence: str) -> list[str]:
        """What the sentence states and the context does not. "30 days" is no ground for "$30"."""
        return [figure.written for figure in _figures_in(sentence) if not self._supports(figure)]

    def _supports(self, figure: Figure) -> bool:
        if not figure.unit:
            return figure.value in self._values
        # In a table or a range, the unit stands apart from the number.
        return figure in self._known or Figure(figure.value) in self._known


def _figures_in(text: str, *, idioms_too: bool = False) -> Iterator[Figure]:
    text = fold(text)
    for link in _LINK.findall(text):
        yield Figure(re.sub(r"^(https?://)?(www\.)?", "", link).rstrip(".:?!/*"), written=link)
    text = _LINK.sub(" ", text)
    for match in _FIGURE.finditer(text):
        unit = _SIGNS.get(match["sign"]) or next((unit for unit in _UNITS if match[unit]), "")
        if match["digits"]:
            value = Decimal(match["digits"].replace(",", "")) * (10_000 if match["myriad"] else 1)
        elif unit or idioms_too or _is_a_count(match):
            value = Decimal(_spelled(match["spelled"]))
        else:
            continue
        if unit == "tenths" and value > 10:
            value /= 10  # 85折 is 8.5折
        yield Figure(value, unit, match[0].strip())


def _is_a_count(match: re.Match[str]) -> bool:
    """Idioms such as "one of our", 一下 and 十分 state no number."""
    spelled = match["spelled"]
    if spelled in ("one", "一"):
        return False
    return spelled.isascii() or bool(_COUNTED.match(match.string, match.end()))


def _spelled(numeral: str) -> int:
    if all(character in _WORDS for character in numeral):  # read digit by digit, as in 八五折
        return reduce(lambda number, digit: 10 * number + _WORDS[digit], numeral, 0)
    groups: list[int] = []
    for word in _NUMERAL.findall(numeral):
        if word in _WORDS:
            groups.append(_WORDS[word])
            continue
        # A scale multiplies all that is smaller and stands just before it: 二十三万, "twenty one hundred".
        scale, multiplier = _SCALES[word], 0
        while groups and groups[-1] < scale:
            multiplier += groups.pop()
        groups.append((multiplier or 1) * scale)
    return sum(groups)
