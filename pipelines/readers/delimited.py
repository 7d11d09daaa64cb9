"""CSV and TSV, with whatever separator the spreadsheet chose."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from pipelines.readers import limits
from pipelines.readers.blocks import Block, UnreadableError
from pipelines.readers.columns import faq_columns
from pipelines.readers.headers import Row
from pipelines.readers.html import cell_text
from pipelines.readers.tables import sheet_blocks
from pipelines.readers.text import decode, without_fence

_SEPARATORS = "\t;,|"  # the rarer in ordinary text, the earlier: it wins a tie
_SAMPLE_CHARACTERS = 200_000
_SAMPLE_ROWS = 200
_DECLARED = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
_FORMULA_START = re.compile(r"'*[=+\-@]")
_QUOTED_FORMULA = re.compile(r'="([^"]*)"')


def read_delimited(data: bytes) -> Iterator[Block]:
    return delimited_blocks(decode(data))


def delimited_blocks(text: str) -> Iterator[Block]:
    return sheet_blocks(delimited_rows(text))


def delimited_rows(text: str) -> list[Row]:
    csv.field_size_limit(limits.MAX_FILE_BYTES)
    text = without_fence(text)
    if declared := _DECLARED.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = find_separator(text)
    rows = [
        Row([_cell(field) for field in fields], f"row {number}")
        for number, fields in enumerate(_records(text, separator), 1)
    ]
    _check_widths(rows, separator)
    return rows


def as_text_cell(text: str) -> str:
    """Keep a spreadsheet from running this as a formula. Reading the file takes the mark off again."""
    return f"'{text}" if _FORMULA_START.match(text) else text


def find_separator(text: str) -> str:
    """The one that gives most rows the same number of cells. A line end stands for none: one column."""

    def fit(separator: str) -> tuple[bool, float]:
        lines = io.StringIO(text[:_SAMPLE_CHARACTERS])
        rows = [row for row in islice(_reader(lines, separator), _SAMPLE_ROWS) if "".join(row).strip()]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        named = any(len(row) > 1 and faq_columns(tuple(row)) for row in rows[:10])
        if not widths or (widths.total() * 2 < len(rows) and not named):
            return False, 0
        stray_quotes = sum(any(cell.count('"') % 2 for cell in row) for row in rows)
        return named, (max(widths.values()) - stray_quotes / 2) / len(rows)

    fits = {separator: fit(separator) for separator in _SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    if fits[best] > (False, 0):
        return best
    return "，" if fit("，")[0] else "\0"


def _reader(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _records(text: str, separator: str) -> Iterator[list[str]]:
    """A quote that is never closed would swallow the rows after it, so each such row is checked."""
    quoted = rf' *"(?:[^"]|"")*+" *(?={re.escape(separator)}|\n|$)'
    field = rf"(?:{quoted}|(?! *\")[^{re.escape(separator)}\n]*)"
    well_formed = re.compile(rf"{field}(?:{re.escape(separator)}{field})*+\n?").fullmatch
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for line in io.StringIO(text):
            taken.append(line)
            yield line

    for number, fields in enumerate(_reader(lines(), separator), 1):
        raw = "".join(taken)
        if '"' in raw and not well_formed(raw):
            if separator in "\t\0":  # most programs write these without quoting
                yield from (line.rstrip("\n").split(separator) for line in taken)
                taken.clear()
                continue
            if len(taken) > 1:
                raise UnreadableError(
                    f'has a quotation mark (") in row {number} that is not closed. '
                    "Close or remove it, or save the file again from a spreadsheet."
                )
            fields = [_unquoted(part) for part in re.findall(rf"({quoted}|[^{separator}\n]*)(?:.|\n|$)", raw)]
        taken.clear()
        yield fields


def _unquoted(field: str) -> str:
    inner = re.fullmatch(r' *"((?:[^"]|"")*)" *', field)
    return inner[1].replace('""', '"') if inner else field


def _cell(field: str) -> str:
    if field.startswith("'") and _FORMULA_START.match(field):
        field = field[1:]
    elif field.startswith('="') and (literal := _QUOTED_FORMULA.fullmatch(field)):
        field = literal[1]  # how exports keep a spreadsheet from dropping leading zeros
    return cell_text(field)


def _check_widths(rows: list[Row], separator: str) -> None:
    """An unquoted separator within a cell moves every later value under the wrong name."""
    header = next((row for row in rows[:30] if len(row.cells) > 1 and faq_columns(tuple(row.cells))), None)
    filled = [row for row in rows if len(row.texts()) > 1]
    if header is None:
        if len(filled) < 3 or any(not any(row.cells) for row in rows[:-1] if len(row.cells) < 2):
            return  # too few rows to tell, or several tables
        usual = Counter(len(row.cells) for row in filled).most_common(1)[0][0]
        if len(filled[0].cells) != usual:
            return
        header = filled[0]
    width = len(header.cells)
    for row in rows[rows.index(header) :]:
        if any(row.cells[width:]):
            raise UnreadableError(
                f"has {len(row.cells)} cells in {row.location} but {width} in its header. Put quotation "
                f"marks around text that contains {separator!r}, or save the file again from a spreadsheet."
            )
