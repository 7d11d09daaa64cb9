"""The numbers and model codes in a text."""

import re
from dataclasses import dataclass

from pipelines.index.text import STOP_WORDS

VARIANT_WORDS = "pro|max|plus|mini|ultra|lite|air|se|ti|ul"

_NOT_A_SERIES = STOP_WORDS | frozenset(
    """above add after all almost around before below between buy every first get got just last least next
    no not only order ordered over paid past pay per since top under until up use within x""".split()  # noqa: SIM905
)
_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"两": 2}
_POWERS = {"十": 10, "百": 100, "千": 1000, "万": 10_000}
_WORDS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_IN_WORDS = {word: value for value, word in enumerate(_WORDS, start=1)} | {"fourteen": 14, "thirty": 30}
_TIMES = {
    **dict.fromkeys(["分钟", "minute"], "minute"),
    **dict.fromkeys(["小时", "hour"], "hour"),
    **dict.fromkeys(["天", "day"], "day"),
    **dict.fromkeys(["周", "星期", "week"], "week"),
    **dict.fromkeys(["月", "month"], "month"),
    **dict.fromkeys(["年", "year"], "year"),
}
_TIME = "|".join(_TIMES)
_UNIT = "毫[安升米]|厘米|公斤|英寸|[期米升寸瓦元折代岁]"
_CHINESE_NUMBER = re.compile(
    rf"(?<![\d周期])[一二两三四五六七八九十][零一二两三四五六七八九十百千万]*(?=个?(?:{_TIME})|{_UNIT})"
    r"|[二两三四五六七八九十][零一二两三四五六七八九十百千万]*(?=[件块人斤台套])"
)
_ENGLISH_NUMBER = re.compile(
    rf"\bone(?=[- ](?:{_TIME}|person))|\b(?:{'|'.join(word for word in _IN_WORDS if word != 'one')})\b"
)
_MARK = re.compile(
    r"(?<![a-z\d])(?:(?P<series>[a-z]+)(?P<gap>[-‐‑–_ ]?))?(?P<number>\d+(?:\.\d+)?)"
    rf"(?:[- 个]?(?P<time>{_TIME})s?(?![a-z])|(?P<tail>[a-z][a-z\d]*)?"
    rf"(?P<variant>(?: ?(?:{VARIANT_WORDS})(?![a-z\d])|[-‐‑–_](?:{VARIANT_WORDS}|[a-z])(?![a-z\d]))*))"
    rf"(?:{_UNIT}| ?(?:watts?|lit(?:re|er)s?|inch(?:es)?|met(?:re|er)s?)\b)?"
)
_VARIANT = re.compile(f"(?:{VARIANT_WORDS})+")
_LIST_NUMBER = re.compile(r"^\W*(?:q|问题?)?\s*\d{1,3}\s*[.、)）:：](?!\d)")
_LONGEST_NUMBER = 7  # anything longer is a phone or order number, and no part of the question's subject


@dataclass(frozen=True, slots=True)
class Mark:
    """X200 Pro, iPhone 15, 65W or 3 days."""

    number: str
    series: str = ""  # the letters or the word before the number
    is_code: bool = False  # the series is part of the name, and not just the word before
    variant: str = ""
    time: str = ""
    written: str = ""

    def matches(self, other: "Mark") -> bool:
        return (
            (self.number, self.variant) == (other.number, other.variant)
            and not (self.is_code and other.is_code and self.series != other.series)
            and not (self.time and other.time and self.time != other.time)
        )


def marks_in(spelled: str) -> list[Mark]:
    """Takes folded, spelled-out text."""
    found = _MARK.finditer(_LIST_NUMBER.sub("", with_digits(spelled)))
    return [_mark(each) for each in found if len(each["number"]) <= _LONGEST_NUMBER]


def with_digits(spelled: str) -> str:
    spelled = _ENGLISH_NUMBER.sub(lambda found: str(_IN_WORDS[found[0]]), spelled)
    return spelled if spelled.isascii() else _CHINESE_NUMBER.sub(lambda found: str(_value(found[0])), spelled)


def _mark(found: re.Match[str]) -> Mark:
    series, tail, is_spaced = found["series"] or "", found["tail"] or "", found["gap"] == " "
    is_letter = len(series) == 1 and series not in "ai"
    if found["time"] or (is_spaced and series in _NOT_A_SERIES and not is_letter):
        series = ""
    is_code = bool(series) and (not is_spaced or len(series) <= 2)
    # After a bare number, letters are a unit, which has many spellings: 65W, 65 watts, 65瓦.
    variant = tail if is_code or _VARIANT.fullmatch(tail) else ""
    return Mark(
        number=found["number"].rstrip("0").rstrip(".") if "." in found["number"] else found["number"],
        series=series,
        is_code=is_code,
        variant=variant + re.sub(r"[\W_]", "", found["variant"] or ""),
        time=_TIMES.get(found["time"], ""),
        written=found.string[found.start("series" if series else "number") : found.end()],
    )


def _value(numeral: str) -> int:
    total = digit = 0
    for character in numeral:
        if character in _DIGITS:
            digit = digit * 10 + _DIGITS[character]
        elif character == "万":
            total, digit = (total + digit) * _POWERS[character], 0
        else:
            total, digit = total + (digit or 1) * _POWERS[character], 0
    return total + digit
