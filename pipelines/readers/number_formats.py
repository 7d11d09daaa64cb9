"""A spreadsheet's number as its format shows it. Dates are year-month-day whatever their format."""

import operator
import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

# Files name these by number alone. The currency of 5 to 8 depends on the computer that opens the file.
BUILT_IN = {
    **{1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 12: "# ?/?", 13: "# ??/??"},
    **dict.fromkeys((5, 6, 37, 38, 41, 42), "#,##0"),
    **dict.fromkeys((7, 8, 39, 40, 43, 44), "#,##0.00"),
    **dict.fromkeys((14, 15, 27, 28, 29, 30, 31, 36, 50, 51, 54, 58), "yyyy-mm-dd"),
    **dict.fromkeys((17, 52, 57), "yyyy-mm"),
    **dict.fromkeys((18, 20, 32, 34, 55), "h:mm"),
    **dict.fromkeys((19, 21, 33, 35, 45, 47, 56), "h:mm:ss"),
    **{16: "d-mmm", 53: "m-d", 22: "yyyy-mm-dd h:mm", 46: "[h]:mm:ss"},
}

_TOKEN = re.compile(
    r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|G/通用格式|AM/PM|A/P|E[+-]0+|.', re.IGNORECASE | re.DOTALL
)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?[\d.]+)\]").fullmatch
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
_SIGN_OR_WORD = re.compile(r"[-−(▲]|[^\W\d]").findall
_DIGITS = ("0", "#", "?")
_EXACT = Context(prec=400, rounding=ROUND_HALF_UP)


class _Section(NamedTuple):
    tokens: list[str]
    condition: tuple[str, Decimal] | None
    clock: str  # the letters of its date and time parts


def shown(stored: str, code: str, *, from_1904: bool = False) -> str:
    if not code and len(stored) < 16 and stored.isdigit():
        return stored
    # Spreadsheets keep 15 digits, and hide the binary noise past them.
    value = Decimal(stored if stored.lstrip("-").isdigit() else f"{float(stored):.15g}")
    sections = _sections(code or "General")
    section, is_signed = _choose(sections, value)
    if section.clock:
        return _moment(value, section.clock, from_1904) or _general(value)
    text = " ".join(_number(abs(value), section.tokens).split())
    if value < 0 and re.search("[1-9]", text) and (is_signed or not _marks_a_loss(text, sections[0])):
        return f"-{text}"  # also where only the colour would tell
    return text


def _marks_a_loss(text: str, positive: _Section) -> bool:
    """By a sign, or by a word that a positive number does not get."""
    return not set(_SIGN_OR_WORD(text)) <= set(_SIGN_OR_WORD(_number(Decimal(1), positive.tokens)))


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[_Section]:
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    sections = []
    for tokens in parts[:3]:
        conditions = [(match[1], Decimal(match[2])) for match in map(_CONDITION, tokens) if match]
        clock = "".join(
            token.lower() for token in tokens if re.fullmatch(r"(?i)[ymdhs]|\[(h+|m+|s+)\]", token)
        )
        has_digits = any(token in _DIGITS for token in tokens)
        is_date = not has_digits or "ss" in clock  # seconds may have a fraction
        sections.append(_Section(tokens, conditions[0] if conditions else None, clock if is_date else ""))
    return [section for section in sections if "@" not in section.tokens] or _sections("General")


def _choose(sections: list[_Section], value: Decimal) -> tuple[_Section, bool]:
    """The section for this value, and whether it leaves the sign to us."""
    if any(section.condition for section in sections):
        for section in sections:
            if not section.condition or _COMPARE.get(section.condition[0], operator.ne)(
                value, section.condition[1]
            ):
                return section, True
        return _sections("General")[0], True
    if value < 0 and len(sections) > 1:
        return sections[1], False
    return sections[2] if value == 0 and len(sections) > 2 else sections[0], True


def _moment(value: Decimal, clock: str, from_1904: bool) -> str:
    if not 0 <= value < 2_950_000:
        return ""
    seconds = round(value * 86400)
    if clock.startswith("["):
        return f"{seconds // 3600}:{seconds // 60 % 60:02}" + (f":{seconds % 60:02}" if "s" in clock else "")
    moment = (datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30)) + timedelta(seconds=seconds)
    has_time = "h" in clock or "s" in clock
    time = f"{moment:%H:%M:%S}" if "s" in clock and moment.second else f"{moment:%H:%M}"
    if "d" not in clock and "y" not in clock and has_time:
        return time
    day = f"{moment:%Y-%m}" if "d" not in clock and "y" in clock else f"{moment:%Y-%m-%d}"
    return f"{day} {time}" if has_time and seconds % 86400 else day


def _general(value: Decimal) -> str:
    return f"{value.normalize(_EXACT):f}"


def _number(value: Decimal, tokens: list[str]) -> str:
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    value *= 100 ** tokens.count("%")
    if any(token[:2].upper() in ("E+", "E-") for token in tokens):
        return _general(value)  # a long number that the sheet abbreviates
    if not places:
        return "".join(
            _general(value) if t.lower() in ("general", "g/通用格式") else _literal(t) for t in tokens
        )
    if "/" in tokens and "?" in tokens:
        whole, part = divmod(Fraction(value).limit_denominator(100), 1)
        return f"{whole or ''} {part}".strip() if part else str(whole)
    point = tokens.index(".") if "." in tokens[: places[-1] + 2] else places[-1] + 1
    whole_places, fraction_places = [i for i in places if i < point], [i for i in places if i > point]
    after = "".join(token[0] for token in tokens[places[-1] + 1 :])
    value /= 1000 ** (len(after) - len(after.lstrip(",")))
    rounded = value.quantize(Decimal(1).scaleb(-len(fraction_places)), context=_EXACT)
    digits, _, decimals = f"{rounded:f}".partition(".")
    digits = digits.lstrip("0").zfill(sum(tokens[index] == "0" for index in whole_places))
    decimals = decimals.rstrip("0").ljust(sum(tokens[index] == "0" for index in fraction_places), "0")
    parts = ["" if token in _DIGITS or token == "," else _literal(token) for token in tokens]
    if whole_places and "," in tokens[whole_places[0] : whole_places[-1]]:
        parts[whole_places[-1]] = f"{int(digits):,}" if digits else ""
    elif whole_places:
        for index in reversed(whole_places[1:]):
            parts[index], digits = digits[-1:], digits[:-1]
        parts[whole_places[0]] = digits
    for index, digit in zip(fraction_places, decimals, strict=False):
        parts[index] = digit
    if tokens[point : point + 1] == ["."]:
        parts[point] = ("" if whole_places else digits) + ("." if decimals else "")
    return "".join(parts)


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in "_*[":
        return ""
    return token[1:-1] if token[0] == '"' else token[1:] if token[0] == "\\" else token
