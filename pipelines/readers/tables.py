"""A grid of cells, from any format, to records that each carry their column names."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from pipelines.readers import limits
from pipelines.readers.blocks import CAPTION_LEVEL, Block, Heading, Paragraph, Record
from pipelines.readers.columns import faq_columns
from pipelines.readers.headers import (
    Row,
    Spanned,
    are_questions,
    continues_header,
    find_header,
    heads_values,
    is_label,
    is_value,
    names_columns,
)

_LOOKAHEAD = 30
_MAX_CAPTION = 80
_MAX_SMALL_TABLE = 300
_SECTION_LEVEL = CAPTION_LEVEL + 1


def sheet_blocks(rows: list[Row]) -> Iterator[Block]:
    """A sheet may hold several tables, under or beside each other."""
    for part in _side_by_side(_tidy(rows)):
        for table in _stacked(part):
            yield from _table(_tidy(table))
    yield Heading(CAPTION_LEVEL, "")


def table_blocks(rows: list[Row]) -> Iterator[Block]:
    """A table within a document, where it may also be a form or a list of properties."""
    rows = _tidy(rows)
    if _reads_best_whole(rows):
        yield Paragraph("\n".join(map(_line, rows)), rows[0].location)
    else:
        yield from sheet_blocks(rows)


def _tidy(rows: list[Row]) -> list[Row]:
    """Drop empty rows, and give the others one width, from the first column in use to the last."""
    kept: list[Row] = []
    gap = False
    for row in rows:
        if any(row.cells):
            row.after_gap = row.after_gap or gap
            kept.append(row)
        gap = not any(row.cells)
    width = max((len(row.cells) for row in kept), default=0)
    limits.check_cells(width * len(kept))
    for row in kept:
        row.cells += [""] * (width - len(row.cells))
    used = [column for column in range(width) if any(row.cells[column] for row in kept)]
    if used and (used[0] > 0 or used[-1] < width - 1):
        for row in kept:
            row.cells = row.cells[used[0] : used[-1] + 1]
    return kept


def _side_by_side(rows: list[Row]) -> list[list[Row]]:
    """An empty column parts two tables, unless their rows line up: then it may be mere spacing."""
    width = len(rows[0].cells) if rows else 0
    runs = groupby(range(width), lambda column: any(row.cells[column] for row in rows))
    spans = [slice(columns[0], columns[-1] + 1) for used, run in runs if used and (columns := list(run))]
    if len(spans) < 2 or any(span.stop - span.start < 2 for span in spans):
        return [rows] if rows else []
    extents = {tuple(any(row.cells[span]) for row in rows) for span in spans}
    same_header = len({tuple(rows[0].cells[span]) for span in spans}) == 1
    if len({(filled.index(True), filled[::-1].index(True)) for filled in extents}) == 1 and not same_header:
        return [rows]
    return [
        _tidy([Row(row.cells[span], row.location, row.is_header, row.after_gap) for row in rows])
        for span in spans
    ]


def _stacked(rows: list[Row]) -> Iterator[list[Row]]:
    """An empty row or a title begins another table only if a new header follows."""
    start = 0
    for position in range(2, len(rows) - 1):
        row = rows[position]
        if position - start < 2 or not (row.after_gap or isinstance(row.cells[-1], Spanned)):
            continue
        above = rows[max(start, position - 3) : position]
        if len(above[-1].texts()) > 1 and _opens_table(above, rows[position : position + 8]):
            yield rows[start:position]
            start = position
    yield rows[start:]


def _opens_table(above: Sequence[Row], rows: Sequence[Row]) -> bool:
    first = next((index for index, row in enumerate(rows[:3]) if len(row.texts()) > 1), None)
    if first is None or first + 1 == len(rows) or not (first or rows[0].after_gap):
        return False
    header, below = rows[first], rows[first + 1 :]
    if faq_columns(tuple(header.cells)):
        return True
    if not names_columns(header, below):
        return False
    shape = _shape(header)
    reshaped = shape == _shape(below[0]) and all(shape != _shape(row) for row in above)
    wider = any(
        cell and not any(row.cells[column] for row in above) for column, cell in enumerate(header.cells)
    )
    return heads_values(header, below) or (reshaped and bool(first or wider) and len(above) > 1)


def _shape(row: Row) -> list[bool]:
    return [bool(cell) and not isinstance(cell, Spanned) for cell in row.cells]


def _table(rows: list[Row]) -> Iterator[Block]:
    top = find_header(rows[:_LOOKAHEAD])
    if top is None:
        yield from _without_header(rows)
        return
    # An exporter's comments say nothing that a shopper should be told.
    if preamble := [row for row in rows[:top] if not _line(row).startswith("# ")]:
        yield from _preamble(preamble)
    end = top + 1
    while end < min(len(rows), top + 4) and not faq_columns(tuple(rows[end - 1].cells)):
        if not continues_header(rows[end - 1], rows[end], rows[end + 1 : end + 5]):
            break
        end += 1
    header, body = rows[top:end], rows[end:]
    names = _names(header)
    is_faq = faq_columns(names) is not None
    repeated = [row.cells for row in header]
    for row in body:
        if row.cells in repeated:
            continue
        if Spanned not in map(type, row.cells):
            yield Record(names, row.cells, row.location)
        elif len(row.texts()) == 1 and (all(row.cells) or is_faq):
            yield _caption(row, _SECTION_LEVEL)
        else:
            yield _merged_record(names, row)
    unfilled = any(name and not any(row.cells[column] for row in body) for column, name in enumerate(names))
    if unfilled and not is_faq:
        # No row shows these names, and a blank form has nothing else.
        yield Heading(_SECTION_LEVEL, "")
        yield Paragraph(" | ".join(dict.fromkeys(filter(None, names))), header[0].location)


def _preamble(rows: list[Row]) -> Iterator[Block]:
    title = _caption(rows[0], CAPTION_LEVEL)
    yield title
    yield from (Paragraph(_line(row), title.location) for row in rows[1:])


def _caption(row: Row, level: int) -> Heading | Paragraph:
    text = _line(row)
    if len(row.texts()) == 1 and len(text) <= _MAX_CAPTION and "\n" not in text:
        return Heading(level, text, row.location)
    return Paragraph(text, row.location)


def _names(header: list[Row]) -> tuple[str, ...]:
    levels = [list(row.cells) for row in header]
    for groups, lower in pairwise(levels):
        # Without merged cells, as in CSV, a group's name stands over its first column only.
        for column in range(1, len(groups)):
            if not groups[column] and lower[column] and lower[column - 1]:
                groups[column] = groups[column - 1]
    columns = (dict.fromkeys(filter(None, cells)) for cells in zip(*levels, strict=True))
    return tuple(" ".join(" / ".join(parts).split()).rstrip(":：").replace(" / (", " (") for parts in columns)


def _merged_record(names: tuple[str, ...], row: Row) -> Record:
    """A value that spans columns is given once, under all their names."""
    if faq_columns(names):
        return Record(names, ["" if isinstance(cell, Spanned) else cell for cell in row.cells], row.location)
    labels: list[list[str]] = []
    values = []
    for name, cell in zip(names, row.cells, strict=True):
        if isinstance(cell, Spanned) and labels:
            labels[-1].append(name)
        else:
            labels.append([name])
            values.append(str(cell))
    return Record(
        tuple(", ".join(dict.fromkeys(filter(None, parts))) for parts in labels), values, row.location
    )


def _without_header(rows: list[Row]) -> Iterator[Block]:
    asked = are_questions(rows[:_LOOKAHEAD])
    for row in rows:
        texts = row.texts()
        if asked and len(texts) == 2:
            yield Record(("question", "answer"), texts, row.location)
        elif len(texts) > 2 and not is_label(texts[0]):
            yield Record(("",) * len(texts), texts, row.location)
        elif texts:
            yield Paragraph(_line(row), row.location)


def _reads_best_whole(rows: list[Row]) -> bool:
    """Two short columns may be a header over values or names beside values. Kept whole, both read right."""
    if not rows or rows[0].is_header or len(rows[0].cells) != 2 or are_questions(rows):
        return False
    if faq_columns(tuple(rows[0].cells)) or (rows[1:] and all(is_value(row.cells[1]) for row in rows[1:])):
        return False
    return sum(len(_line(row)) + 1 for row in rows) <= _MAX_SMALL_TABLE


def _line(row: Row) -> str:
    parts = []
    for text in row.texts():
        parts += [text, " " if is_label(text) else " | "]
    return "".join(parts[:-1])
