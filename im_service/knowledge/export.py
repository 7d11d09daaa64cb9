"""Questions and answers as a sheet or list that imports again to the same entries."""

import csv
import io
import json
from collections.abc import Callable, Sequence
from typing import Literal

from im_service.errors import InvalidError
from im_service.knowledge.rows import EntryRow
from pipelines.readers.delimited import as_text_cell
from pipelines.readers.faq import join_items

Format = Literal["csv", "xlsx", "json"]

_LONGEST_EXCEL_CELL = 32_767


def export(rows: Sequence[EntryRow], form: Format) -> bytes:
    return _WRITERS[form](rows)


def _table(rows: Sequence[EntryRow]) -> list[list[str]]:
    table = [["id", "question", "answer", "similar questions", "tags", "enabled"]]
    for row in rows:
        lists = [join_items(row.similar_questions, "\n"), join_items(row.tags, ", ")]
        table.append([row.own_id, row.title, row.text, *lists, "yes" if row.enabled else "no"])
    return table if any(row.own_id for row in rows) else [cells[1:] for cells in table]


def _csv(rows: Sequence[EntryRow]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(as_text_cell, cells) for cells in _table(rows))
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles Chinese


def _xlsx(rows: Sequence[EntryRow]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import Cell, WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("FAQ")

    def as_text(value: str) -> Cell:
        cell = WriteOnlyCell(sheet, value)
        cell.data_type, cell.number_format = "s", "@"
        return cell

    table = _table(rows)
    if any(len(value) > _LONGEST_EXCEL_CELL for cells in table for value in cells):
        raise InvalidError("An entry is too long for a cell in Excel. Export as CSV or JSON.")
    for cells in table:
        sheet.append([as_text(value) for value in cells])
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _json(rows: Sequence[EntryRow]) -> bytes:
    records = [
        ({"id": row.own_id} if row.own_id else {})
        | {"question": row.title, "answer": row.text, "similar_questions": row.similar_questions}
        | {"tags": row.tags, "enabled": row.enabled}
        for row in rows
    ]
    return json.dumps(records, ensure_ascii=False, indent=2).encode()


_WRITERS: dict[Format, Callable[[Sequence[EntryRow]], bytes]] = {"csv": _csv, "xlsx": _xlsx, "json": _json}
