"""Telling the row that names a table's columns from titles above it and values below it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from pipelines.readers.columns import faq_columns

_MAX_NAME = 80
_VALUE = re.compile(
    r"[-+(]?[$¥￥€£]? ?\d[\d,. ]*(?:%|元|€|\))?"
    r"|\d{2,4}[-/.]\d\d?[-/.]\d{1,4}(?:[ T][\d:]+)?|\d\d?:\d\d(?::\d\d)?"
).fullmatch
_ADDRESS = re.compile(r"https?://|\S+@\S+\.\w").match
QUESTION_ENDS = ("?", "？", "吗", "嗎", "呢")


class Spanned(str):
    """The text of a merged cell, in a column other than its first."""

    __slots__ = ()


@dataclass(slots=True)
class Row:
    cells: list[str]
    location: str = ""
    is_header: bool = False  # the file itself says so
    after_gap: bool = False  # an empty row lies above

    def texts(self) -> list[str]:
        """What the row shows, each merged cell once."""
        return [cell for cell in self.cells if cell and not isinstance(cell, Spanned)]


def is_value(cell: str) -> bool:
    """A number, price, date or time."""
    return _VALUE(cell) is not None


def find_header(rows: Sequence[Row]) -> int | None:
    """The position of the header among a table's first rows, if it has one."""
    for position, row in enumerate(rows):
        if row.is_header or (len(row.texts()) > 1 and faq_columns(tuple(row.cells))):
            return position
    widths = sorted(len(row.texts()) for row in rows)
    usual = widths[len(widths) * 2 // 3]
    for position, (row, below) in enumerate(pairwise(rows)):
        if not _is_preamble(row, below, usual) and not _opens_details(rows, position, usual):
            return position if usual > 1 and names_columns(row, rows[position + 1 :]) else None
    return None


def names_columns(row: Row, below: Sequence[Row]) -> bool:
    texts = row.texts()
    if any(len(text) > _MAX_NAME or _ADDRESS(text) for text in texts) or are_questions([row, *below]):
        return False
    if is_label(texts[0]) and not all(map(is_label, texts)):
        return False
    values = [text for text in texts if is_value(text)]
    return not values or _is_scale(values, row, below)


def are_questions(rows: Sequence[Row]) -> bool:
    """Whether these are questions with their answers, and no header."""
    asked = [len(texts := row.texts()) == 2 and texts[0].endswith(QUESTION_ENDS) for row in rows]
    return asked[0] and sum(asked) >= 0.6 * len(rows)


def is_label(text: str) -> bool:
    return text.endswith((":", "："))


def continues_header(upper: Row, row: Row, below: Sequence[Row]) -> bool:
    """Whether `row` holds the names under a row of group names, or the units under a row of names."""
    texts = row.texts()
    if not below or not texts:
        return False
    if row.is_header or all(text.startswith(("(", "（", "[")) for text in texts):
        return True
    if upper.is_header and not any(isinstance(cell, Spanned) for cell in upper.cells):
        return False
    grouped = [not cell or isinstance(cell, Spanned) for cell in upper.cells]
    named_here = [bool(cell) and not isinstance(cell, Spanned) for cell in row.cells]
    if not any(gap and named for gap, named in zip(grouped[1:], named_here[1:], strict=True)):
        return not row.cells[0] and bool(below[0].cells[0]) and heads_values(row, below)
    merged = any(isinstance(cell, Spanned) for cell in upper.cells)
    return names_columns(row, below) and (merged or heads_values(row, below))


def heads_values(row: Row, below: Sequence[Row]) -> bool:
    """Whether `row` is all words while some column below it is all numbers."""
    if not below or any(map(is_value, row.cells)):
        return False
    columns = zip(row.cells, *(other.cells for other in below[:3]), strict=True)
    return any(name and all(map(is_value, cells)) for name, *cells in columns)


def _is_preamble(row: Row, below: Row, usual: int) -> bool:
    texts = row.texts()
    if len(texts) == 1:
        # Over two columns, an empty corner leaves a header one cell too.
        corner = usual == 2 and not row.cells[0] and len(below.texts()) == 2 and heads_values(row, [below])
        return usual > 1 and not corner
    spread = sum(map(bool, row.cells)) >= usual or (len(texts) > 1 and not all(row.cells[: len(texts)]))
    return len(texts) <= usual / 2 and not (spread and not is_label(texts[0]) and not below.after_gap)


def _opens_details(rows: Sequence[Row], position: int, usual: int) -> bool:
    """Lines such as "Exported, 2024-01-02" that an empty row parts from a table."""
    gap = next((index for index, row in enumerate(rows[:8]) if index > position and row.after_gap), None)
    if gap is None or gap + 1 >= len(rows) or any(len(row.texts()) > 2 for row in rows[position:gap]):
        return False
    if len(rows[gap].texts()) < usual or not names_columns(rows[gap], rows[gap + 1 :]):
        return False
    return usual > 2 or heads_values(rows[gap], rows[gap + 1 :])


def _is_scale(values: list[str], row: Row, below: Sequence[Row]) -> bool:
    """Years, dates, sizes or weights that rise along the row name columns, though they are numbers."""
    if row.cells[0] in values:
        return False
    numbers = [[int(part) for part in re.findall(r"\d+", value)] for value in values]
    rising = all(left < right for left, right in pairwise(numbers))
    dated = all(1990 <= parts[0] <= 2100 for parts in numbers)
    if len(values) > 1 and dated and len(set(values)) == len(values):
        return True
    if dated:
        column = row.cells.index(values[0])
        return values[0].isdigit() and not any(len(other.cells[column]) == 4 for other in below[:3])
    return not row.cells[0] or (rising and len(values) >= 3 and len(values) == len(row.texts()) - 1)
